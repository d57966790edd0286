"""The `course nbgrader` command."""

import shlex
from pathlib import Path
from typing import Annotated

import nbformat
import typer

from grader.classroom.nbgrader_course import seed_of, write_course
from grader.classroom.seeds import grading_seed
from grader.translation import ENGLISH, load_translation

from ..building.build import source_notebook
from .grade import Challenges, Days, NoSandbox, Seed, chosen_labs
from .terminal import count, notify, out


def command(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="The folder for the nbgrader course. It is created if it does not exist."
        ),
    ],
    days: Days = None,
    seed: Seed = None,
    challenges: Challenges = None,
    no_sandbox: NoSandbox = False,
    language: Annotated[
        str,
        typer.Option(
            "--lang",
            metavar="LANG",
            help="The language of the notebooks and the marking guides. "
            "Students can submit notebooks in any of the course's languages.",
        ),
    ] = ENGLISH,
) -> None:
    """Write a course folder for nbgrader.

    The course has one assignment for each day, unless you use --day or --challenge. The command never
    overwrites a file.
    """
    labs, translation = chosen_labs(days, challenges), load_translation(language)
    notebooks = {lab: f"{nbformat.writes(source_notebook(lab, translation))}\n" for lab in labs}  # type: ignore[no-untyped-call]
    stored = seed_of(folder)
    seed, notices = grading_seed(stored if seed is None else seed)  # an existing file keeps its seed
    notify(notices)
    kept = write_course(folder, notebooks, translation, seed, sandbox=not no_sandbox)
    notify(
        f"{path} differs from the new version, and was not changed. "
        "To get the new version, delete the file and run this command again."
        for path in kept
    )
    if folder / "nbgrader_config.py" in kept:
        notify(
            [
                "Until you replace nbgrader_config.py, nbgrader uses the seed in that file, "
                "and may run students' code without the sandbox."
            ]
        )
    out.print(f"{folder} is an nbgrader course with {count(len(labs), 'assignment')}. Next:", style="bold")
    out.print(f"  cd {shlex.quote(str(folder))}\n  nbgrader generate_assignment {labs[0].name}")
