"""`course solution`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from grader.answers import reference_cell
from grader.labs import find_lab

from ..workspace import Workspace
from .arguments import DayOrChallenge
from .terminal import err


def command(
    day: DayOrChallenge,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Print the answer without asking for confirmation.")
    ] = False,
) -> None:
    """Print the reference answer, ready to paste into the answer cell.

    If you have not passed the day, the command asks for confirmation first.
    """
    lab = find_lab(day)
    workspace = None if yes else Workspace.find(Path.cwd())
    if not yes and (workspace is None or workspace.progress(lab).passed is None):
        # The question goes to standard error, so that `course solution 1 > answer.py` gets only code.
        err.print(f"You have not passed {lab.label} yet. Show the reference answer? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            err.print(f"\nThe answer was not shown. Try `course hint {day}`, or add --yes.")
            raise typer.Exit(1)
    print(reference_cell(lab).rstrip("\n"))
