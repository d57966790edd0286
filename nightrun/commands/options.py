"""What `init`, `run` and `compare` share."""

from pathlib import Path
from typing import Annotated

import typer

from ..real.agents.named import RECIPES
from ..real.providers.endpoints import SERVICES
from .terminal import err, one_line

Repo = Annotated[Path, typer.Argument(metavar="[DIR]", help="The top folder of your git repository.")]
Agent = Annotated[
    str | None,
    typer.Option(metavar="NAME[:MODEL]", help=f"A coding agent. NAME is one of: {', '.join(RECIPES)}."),
]
AgentCmd = Annotated[
    str | None,
    typer.Option(metavar="CMD", help="Any other coding agent. It reads its prompt on standard input."),
]
Model = Annotated[
    str | None, typer.Option(metavar="PROVIDER:NAME", help=f"PROVIDER is one of: {', '.join(SERVICES)}.")
]
BaseUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Another server's address, such as llama.cpp's or a gateway's."),
]
KeyEnv = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The variable whose value is sent to --base-url as the key."),
]
MaxSteps = Annotated[int | None, typer.Option(metavar="N", help="Stop after this many steps.")]
MaxUsd = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="Stop after spending this much. The default is 20.")
]
StepTimeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="The limit for one agent call, request or command.")
]
Confine = Annotated[
    bool | None,
    typer.Option(
        "--confine/--no-confine",
        help="Every command runs in a sandbox. Turn that off only inside a container.",
    ),
]


def tell(notice: str) -> None:
    err.print(one_line(notice, 600), style="yellow")
