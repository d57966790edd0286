"""The arguments that several commands take, and finding the workspace that they act on."""

import os
from pathlib import Path
from typing import Annotated

import typer

from grader.labs import Lab
from nightrun.core.types import HarnessError

from ..store.history import same_text
from ..workspace import Workspace
from .terminal import notify

Day = Annotated[int, typer.Argument(metavar="DAY", help="The day's number.", show_default=False)]
DayOrChallenge = Annotated[
    str, typer.Argument(metavar="DAY", help="A day's number, or a challenge's name.", show_default=False)
]
Reference = Annotated[bool, typer.Option("--reference", help="Use the reference answer. Needs no workspace.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="With --model: the server.")]
KeyEnv = Annotated[
    str | None, typer.Option(metavar="NAME", help="With --model: the variable that holds the server's key.")
]
MaxUsd = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="With --model: the most to spend. Default: 20.")
]


def current_workspace(otherwise: str = "") -> Workspace:
    """The workspace around the current folder. `otherwise` tells how the command can do without one."""
    if workspace := Workspace.find(Path.cwd()):
        return workspace
    below = Workspace.find(Path("workspace"))
    advice = "Run `cd workspace` first" if below else "Go into yours, or make one with `course init DIR`"
    raise HarnessError(f"{Path.cwd()} is not inside a workspace. {advice}. {otherwise}".rstrip())


def stored_answer(workspace: Workspace, lab: Lab) -> str:
    """The current answer, which is in the lab's file. Says so if the saved notebook holds a different one."""
    source = workspace.answer(lab)
    history, cell = workspace.work(lab).answer, workspace.saved_cell(lab)
    if (number := history.number_of(cell)) and not same_text(cell, source):
        used, other = (
            os.path.relpath(path) for path in (workspace.answer_file(lab), workspace.notebook(lab))
        )
        advice = f"To use that one, run its cell, or `course history {lab.key} --restore {number}`."
        notify([f"Using the answer in {used}. The one saved in {other} differs. {advice}"])
    return source
