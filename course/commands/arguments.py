"""Arguments that several commands share, and functions that find the workspace and the answer."""

import os
from pathlib import Path
from typing import Annotated

import typer

from grader.labs import Lab
from nightrun.core.types import HarnessError

from ..store.history import same_text
from ..workspace import Workspace
from .terminal import notify

Day = Annotated[str, typer.Argument(metavar="DAY", help="The day's number.", show_default=False)]
DayOrChallenge = Annotated[
    str, typer.Argument(metavar="DAY", help="A day's number, or a challenge's name.", show_default=False)
]
Reference = Annotated[
    bool, typer.Option("--reference", help="Use the course's reference answer instead of yours.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
Language = Annotated[
    str | None,
    typer.Option(
        "--lang",
        metavar="LANG",
        help="The language of the lessons, such as en for English. The workspace remembers it. Default: the "
        "workspace's language, or en in a new workspace.",
    ),
]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The address of the model's server. Requires --model.")
]
KeyEnv = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The environment variable that contains the API key. Requires --model."
    ),
]
MaxUsd = Annotated[
    float | None,
    typer.Option(metavar="DOLLARS", help="The spending limit, in US dollars. Requires --model. Default: 20."),
]


def current_workspace(alternative: str = "") -> Workspace:
    """Return the workspace that contains the current folder, or raise an error.

    `alternative` is added to the error message. It says how to use the command without a workspace.
    """
    if workspace := Workspace.find(Path.cwd()):
        return workspace
    below = Workspace.find(Path("workspace"))
    advice = (
        "Run `cd workspace` first"
        if below
        else "Go into your workspace, or create one with `course init DIR`"
    )
    raise HarnessError(f"{Path.cwd()} is not inside a workspace. {advice}. {alternative}".rstrip())


def stored_answer(workspace: Workspace, lab: Lab) -> str:
    """Return the current answer from the answer file. Warn if the saved notebook has a different answer."""
    source = workspace.answer(lab)
    history, cell = workspace.work(lab).answer, workspace.saved_cell(lab)
    if (number := history.number_of(cell)) and not same_text(cell, source):
        used, other = (
            os.path.relpath(path) for path in (workspace.answer_file(lab), workspace.notebook(lab))
        )
        advice = (
            f"To use the notebook's answer, run the answer cell, or run `course history {lab.key} --restore "
            f"{number}`."
        )
        notify([f"Using the answer in {used}. The answer saved in {other} is different. {advice}"])
    return source
