"""The arguments and options that several commands share.

An option that overrides a setting takes its help text from that setting's description in `Config`.
"""

from pathlib import Path
from typing import Annotated

import typer

from ..real.agents.named import RECIPES
from ..real.config import Config
from ..real.providers.endpoints import SERVICES
from .terminal import err, one_line


def help_for(setting: str) -> str:
    """Return the help text for the option that overrides a setting, with the default if there is one."""
    field = Config.model_fields[setting]
    if field.default is True:
        return f"{field.description} Default: on."
    if field.default:
        return f"{field.description} Default: `{field.default}`."
    return str(field.description)


Repo = Annotated[Path, typer.Argument(metavar="[DIR]", help="The top folder of your git repository.")]
FeatureId = Annotated[
    str, typer.Argument(metavar="ID", help="The id of the feature, as `nightrun status` shows it.")
]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Your reason. The agent reads it in the next run.")]
Agent = Annotated[
    str | None,
    typer.Option(metavar="NAME[:MODEL]", help=f"{help_for('agent')} NAME is one of: {', '.join(RECIPES)}."),
]
AgentCmd = Annotated[str | None, typer.Option(metavar="CMD", help=help_for("agent_cmd"))]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="PROVIDER:NAME", help=f"{help_for('model')} PROVIDER is one of: {', '.join(SERVICES)}."
    ),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help=help_for("base_url"))]
KeyEnv = Annotated[str | None, typer.Option(metavar="NAME", help=help_for("key_env"))]
MaxUsd = Annotated[
    float | None,
    typer.Option(
        metavar="DOLLARS",
        help="The whole command stops after it has spent this many US dollars. "
        f"Default: `{Config().max_usd:g}`.",
    ),
]
StepTimeout = Annotated[float | None, typer.Option(metavar="SECONDS", help=help_for("step_timeout"))]
Confine = Annotated[bool | None, typer.Option("--confine/--no-confine", help=help_for("confine"))]
ConfineLikeLastRun = Annotated[
    bool | None,
    typer.Option(
        "--confine/--no-confine",
        help="Whether the checks run in the sandbox. Default: the same as in your last `nightrun run` "
        "command. If that command had no --confine or --no-confine, the setting in nightrun.toml applies.",
    ),
]


def tell(notice: str) -> None:
    """Print a notice in yellow on standard error."""
    err.print(one_line(notice, 600), style="yellow")
