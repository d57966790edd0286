"""`course init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from grader.labs import all_challenges, all_labs
from grader.translation import load_translation

from ..store.progress import FOLDER
from ..workspace import Workspace
from .arguments import Language
from .terminal import count, out


def command(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="The folder of the workspace. It is created if it does not exist."
        ),
    ],
    language: Language = None,
) -> None:
    """Create a workspace with the notebook and the lab of every day and challenge.

    In an existing workspace, this command keeps all of your work. It restores any frozen files that you
    changed, and updates the workspace to the installed version of the course.
    """
    workspace = Workspace(folder.resolve())
    existed = (workspace.root / FOLDER).is_dir()
    for notice in workspace.update(None if language is None else load_translation(language)):
        out.print(notice, style="yellow")
    if existed:
        out.print(f"{workspace.root} is up to date, and your work is kept.")
    else:
        days, challenges = count(len(all_labs()), "day"), count(len(all_challenges()), "challenge")
        out.print(f"Created a workspace in {workspace.root}, with {days} and {challenges}.")
    out.print(f"Open it with: course start {shlex.quote(str(folder))}")
