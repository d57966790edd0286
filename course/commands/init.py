"""`course init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from grader.labs import all_challenges, all_labs

from ..store.progress import FOLDER
from ..workspace import Workspace
from .terminal import count, out


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The workspace's folder.")]) -> None:
    """Make a workspace with every day's notebook and lab.

    Run again, it keeps all of your work, restores changed frozen files and brings in a newer course.
    """
    workspace = Workspace(folder.resolve())
    existed = (workspace.root / FOLDER).is_dir()
    for notice in workspace.update():
        out.print(notice, style="yellow")
    if existed:
        out.print(f"{workspace.root} is up to date, and your work is kept.")
    else:
        days, challenges = count(len(all_labs()), "day"), count(len(all_challenges()), "challenge")
        out.print(f"Made a workspace of {days} in {workspace.root}, with {challenges}.")
    out.print(f"Open it with: course start {shlex.quote(str(folder))}")
