"""Which keys and hosts an agent gets. As with a model, a provider's usual key goes only to that provider."""

import os
import re
from dataclasses import dataclass

from ..core.types import HarnessError
from ..sandbox.hosts import Host, host_of
from ..sandbox.roles import MODEL, Role, programs_in
from .providers.endpoints import SERVICES, Service

_MODEL_PREFIX = re.compile(r"""(?:--model|-m)[\s=]+["']?(\w+)/""")
_VARIABLE = re.compile(r"\$\{?([A-Z_]+)")
_HANDED_ON = re.compile(r"""(?:\b[A-Z_]+=|--[\w-]*key[\s=]+(?:\w+=)?)"?\$\{?(\w+)""")


@dataclass(frozen=True)
class Provider:
    """A model's service, with the additional variables and hosts that agents need."""

    service: Service | None = None  # None for a provider that nightrun does not know
    url_variables: tuple[str, ...] = ()  # those that send a program to another address
    more_keys: tuple[str, ...] = ()
    more_hosts: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        """The variables that may hold its key, the usual one first."""
        return (*self.service.key_variables, *self.more_keys) if self.service else ()

    @property
    def hosts(self) -> list[Host]:
        own = [host_of(self.service.url)] if self.service else []
        return [*own, *(Host(name, 443) for name in self.more_hosts)]

    def other_url(self, base_url: str) -> str:
        """Return `base_url`, or else the address in one of its variables, or ""."""
        return next(filter(None, [base_url, *map(os.environ.get, self.url_variables)]), "")

    def owns(self, url: str) -> bool:
        """Return whether `url` leads to the provider itself. An empty one means its usual address."""
        return not url or bool(self.service and self.service.is_at(url))


PROVIDERS = {
    "anthropic": Provider(
        SERVICES["anthropic"], ("ANTHROPIC_BASE_URL",), ("CLAUDE_CODE_OAUTH_TOKEN",), ("platform.claude.com",)
    ),
    "openai": Provider(
        SERVICES["openai"],
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("CODEX_API_KEY",),
        ("auth.openai.com", "chatgpt.com"),
    ),
    "gemini": Provider(SERVICES["gemini"], ("GOOGLE_GEMINI_BASE_URL",)),
    **{name: Provider(SERVICES[name]) for name in ("deepseek", "mistral", "openrouter")},
}


def hosts_of(url: str) -> list[Host]:
    """Return the host of a base URL, or none for "". Raises HarnessError."""
    try:
        return [host_of(url)] if url else []
    except ValueError:
        raise HarnessError("The base URL is not valid. It must look like http://localhost:8080/v1.") from None


def agent_role(command: str, key_env: str = "", base_url: str = "") -> Role:
    """Return the role of `--agent-cmd`. It gets only the keys that the user has named.

    A key is named by `key_env`, or in the command, as in `MY_API_KEY=$MY_API_KEY my-agent`. A known
    provider's key, or `--model PROVIDER/NAME`, also brings that provider's hosts and its address variables.
    """
    named = {key_env, *_VARIABLE.findall(command)}
    names = [name for name in _HANDED_ON.findall(command) if name.endswith("API_KEY")]
    if key_env:
        names.append(key_env)
    hosts = hosts_of(base_url)
    for name, provider in PROVIDERS.items():
        if named.intersection(provider.keys) or name in _MODEL_PREFIX.findall(command):
            url = provider.other_url("")
            names += [key for key in provider.keys if key in named or provider.owns(url)]
            names += provider.url_variables
            hosts += [*provider.hosts, *hosts_of(url)]
    return Role(MODEL.home, tuple(dict.fromkeys(names)), tuple(hosts), tuple(programs_in(command)))
