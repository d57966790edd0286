"""`course nbgrader`."""

import shlex
from pathlib import Path
from typing import Annotated

import nbformat
import typer

from grader.checks import DEFAULT_SEED
from grader.classroom.nbgrader_course import write_course

from ..notebook.build import source_notebook
from .grade import Challenges, Days, Seed, chosen_labs
from .terminal import count, notify, out


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The course's folder. Made if need be.")],
    days: Days = None,
    seed: Seed = DEFAULT_SEED,
    challenges: Challenges = None,
) -> None:
    """Write a course for stock nbgrader, with an assignment for each day. No file is overwritten."""
    labs = chosen_labs(days, challenges)
    notebooks = {lab: f"{nbformat.writes(source_notebook(lab))}\n" for lab in labs}  # type: ignore[no-untyped-call]
    kept = write_course(folder, notebooks, seed)
    notify(
        f"{path} differs and was left as it is. To get a new one, remove it and run this again."
        for path in kept
    )
    out.print(f"{folder} is an nbgrader course with {count(len(labs), 'assignment')}. Next:", style="bold")
    out.print(f"  cd {shlex.quote(str(folder))}\n  nbgrader generate_assignment {labs[0].name}")
