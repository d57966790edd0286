"""The arguments that several commands take, and finding the workspace that they act on."""

import os
from pathlib import Path
from typing import Annotated

import typer

from grader.answers import is_hollow
from grader.attempts import read_answer
from grader.labs import Lab
from grader.problems import AnswerError
from nightrun.core.types import HarnessError

from ..workspace import Workspace
from .terminal import notify

Day = Annotated[int, typer.Argument(metavar="DAY", help="The day's number.", show_default=False)]
DayOrChallenge = Annotated[
    str, typer.Argument(metavar="DAY", help="A day's number, or a challenge's name.", show_default=False)
]
Reference = Annotated[bool, typer.Option("--reference", help="Use the reference answer. Needs no workspace.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


def current_workspace(otherwise: str = "") -> Workspace:
    """The workspace around the current folder. `otherwise` tells how the command can do without one."""
    if workspace := Workspace.find(Path.cwd()):
        return workspace
    below = Workspace.find(Path("workspace"))
    advice = "Run `cd workspace` first" if below else "Go into yours, or make one with `course init DIR`"
    raise HarnessError(f"{Path.cwd()} is not inside a workspace. {advice}. {otherwise}".rstrip())


def stored_answer(workspace: Workspace, lab: Lab) -> str:
    """The answer in the lab's file. Says so if the saved notebook holds a different one."""
    source, notebook = workspace.answer(lab), workspace.notebook(lab)
    try:
        cell = read_answer(lab, notebook)
    except AnswerError:
        return source  # no notebook, or no answer in it, so there is nothing to mix up
    if cell.strip() != source.strip():
        used, other = (os.path.relpath(path) for path in (workspace.answer_file(lab), notebook))
        advice = (
            "Its cell is still hollow: paste your answer there before you run it."
            if is_hollow(lab, cell)
            else "To use the notebook's, run its answer cell first."
        )
        notify([f"Using the answer in {used}. The one saved in {other} differs. {advice}"])
    return source
