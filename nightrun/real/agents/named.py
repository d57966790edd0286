"""The agents that `--agent` knows, and which key or login each one is given."""

import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from ...core.types import HarnessError
from ...sandbox.hosts import Host
from ...sandbox.roles import MODEL, Role
from ..agent_access import PROVIDERS, Provider, hosts_of
from ..config import Config
from .aider import AIDER
from .claude import CLAUDE
from .codex import CODEX
from .folder import AgentFolder
from .gemini import GEMINI
from .opencode import OPENCODE
from .recipe import Options, Recipe

RECIPES = {recipe.name: recipe for recipe in (CLAUDE, CODEX, GEMINI, OPENCODE, AIDER)}

_NO_KEY = "none"  # for a server that needs no key, since the programs insist on one
_OTHER_NAMES = {"google": "gemini"}  # opencode's


@dataclass(frozen=True)
class NamedAgent:
    recipe: Recipe
    model: str  # "" for the program's own choice
    folder: AgentFolder
    role: Role
    variables: Mapping[str, str]  # with its key, if it uses one
    key_variable: str  # the user's variable that the key came from, or ""
    uses_login: bool
    base_url: str
    confined: bool
    access_advice: str  # how to give it a key or a login

    def command(self, usd_left: float) -> str:
        command = self.recipe.command(Options(usd_left, self.base_url, self.confined))
        return f"{command} --model {shlex.quote(self.model)}" if self.model else command


def installed_recipe(name: str) -> Recipe:
    """Return a program's recipe. Raises HarnessError if there is none, or if the program is missing."""
    if name not in RECIPES:
        raise HarnessError(
            f"{name!r} is not an agent that nightrun knows. Choose from: {', '.join(RECIPES)}. "
            "For any other program, use --agent-cmd."
        )
    if not shutil.which(name):
        raise HarnessError(f"{name} is not on PATH. Install it, for example with `{RECIPES[name].install}`.")
    return RECIPES[name]


def named_agent(config: Config) -> NamedAgent:
    """Return the agent that the setting `agent` names, as `NAME` or `NAME:MODEL`.

    The agent uses the first of these that exists: `key_env`, its login, its provider's usual key. The login
    and the usual key are sent only to the provider's own address.
    """
    name, _, model = config.agent.strip().partition(":")
    recipe = installed_recipe(name)
    if not recipe.provider and not model and (config.key_env or config.base_url):
        raise HarnessError(
            "When you use --key-env or --base-url, you must also name the model, as in --agent "
            f"{name}:openai/MODEL."
        )
    provider = PROVIDERS.get(_provider_of(recipe, model), Provider())
    base_url = provider.other_url(config.base_url)
    if base_url and not provider.url_variables:
        raise HarnessError(f"A base URL cannot be set for that provider. Use --agent {name}:openai/MODEL.")
    elsewhere = not provider.owns(base_url)
    hosts = hosts_of(base_url) if elsewhere else [*hosts_of(base_url), *provider.hosts]
    uses_login = AgentFolder(recipe).has_login and not config.key_env and not elsewhere
    folder = AgentFolder(recipe, uses_login)

    variables = {**recipe.variables, **folder.variables(config.confine)}
    key_variable = config.key_env
    if config.key_env:
        if not os.environ.get(config.key_env):
            raise HarnessError(
                "--key-env needs the name of an environment variable that is set, such as MY_API_KEY."
            )
        is_understood = config.key_env in provider.keys or not provider.keys
        variables[config.key_env if is_understood else provider.keys[0]] = os.environ[config.key_env]
    elif elsewhere:
        variables |= dict.fromkeys(provider.keys[:1], _NO_KEY)
    elif not uses_login or (model and not recipe.provider):  # opencode's login may be for another provider
        keys = {key: os.environ[key] for key in provider.keys if os.environ.get(key)}
        variables |= keys
        key_variable = next(iter(keys), "")

    if base_url:
        variables |= dict.fromkeys(provider.url_variables, base_url)
    if uses_login:
        hosts += [Host(host, 443) for host in recipe.login_hosts]

    role = Role(MODEL.home, hosts=tuple(hosts), mounts=folder.mounts())
    advice = _access_advice(recipe, provider, key_variable, uses_login)
    if elsewhere and not key_variable:
        advice = f"{hosts[0].name} is not the provider's own address. If it needs a key, add --key-env NAME."
    return NamedAgent(
        recipe, model, folder, role, variables, key_variable, uses_login, base_url, config.confine, advice
    )


def _provider_of(recipe: Recipe, model: str) -> str:
    """Return the program's provider, or else its model's, or else the first whose key is set."""
    if recipe.provider:
        return recipe.provider
    if not model:
        return next((name for name, each in PROVIDERS.items() if os.environ.get(each.keys[0])), "")
    prefix, slash, _ = model.partition("/")
    if not slash:
        raise HarnessError(
            f"Put the provider before the model's name, as in --agent {recipe.name}:openai/{model}."
        )
    return _OTHER_NAMES.get(prefix, prefix)


def _access_advice(recipe: Recipe, provider: Provider, key_variable: str, uses_login: bool) -> str:
    log_in = f"run `nightrun login {recipe.name}`"
    if uses_login:
        return f"To log in again, {log_in}."
    if key_variable:
        about_key = f"Check the key in {key_variable}, and the account's credit"
    elif provider.keys:
        about_key = f"Set {provider.keys[0]}, or name another variable with --key-env"
    else:
        about_key = "Set your provider's usual key variable, or name the variable with --key-env"
    return f"{about_key}. For a subscription, {log_in}." if recipe.login else f"{about_key}."
