"""`nightrun login`."""

import os
import subprocess
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..real.agent_access import PROVIDERS
from ..real.agents.folder import AgentFolder
from ..real.agents.named import RECIPES, installed_recipe
from ..real.paths import remove
from .terminal import out

_WITH_LOGIN = ", ".join(name for name, recipe in RECIPES.items() if recipe.login)


def login(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help=f"The coding agent. It is one of: {_WITH_LOGIN}.")
    ],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- AGENT_OPTIONS]",
            help="Options for the agent's own login command. Put `--` before them, as in `-- --device-auth`.",
        ),
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Delete the saved login, so that later runs use an API key.")
    ] = False,
) -> None:
    """Save a login, so that a coding agent can use your subscription.

    The login is saved in a folder that only this agent can see during a run.
    nightrun does not read or change the login that you normally use for the agent.
    """
    recipe = RECIPES[name] if forget and name in RECIPES else installed_recipe(name)
    if not recipe.login:
        raise HarnessError(f"{name} has no login command. Set your provider's key, such as OPENAI_API_KEY.")
    folder = AgentFolder(recipe)
    with folder.in_use(alone=True):
        if forget:
            had_login = folder.has_login
            remove(folder.path)
            out.print(f"Deleted the login of {name}." if had_login else f"{name} has no saved login.")
            return
        if recipe.login_help:
            out.print(recipe.login_help)
        # A program that finds a key may skip the login.
        keys = {key for provider in PROVIDERS.values() for key in provider.keys}
        variables = {key: value for key, value in os.environ.items() if key not in keys}
        variables |= {**recipe.variables, **folder.variables(confined=False)}
        done = subprocess.run([*recipe.login, *(arguments or ())], cwd=folder.top, env=variables)
    if done.returncode or not folder.has_login:
        problem = f"exited with {done.returncode}" if done.returncode else f"saved no login in {folder.path}"
        raise HarnessError(f"{name} {problem}. Try again, or use an API key instead.")
    out.print(f"{name} is logged in. `nightrun run --agent {name}` now uses this login, in every repository.")
