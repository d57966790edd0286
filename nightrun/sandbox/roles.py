"""Who runs in a sandbox. A role decides which home a command has, and what it gets beyond the usual."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .hosts import Host, hosts_in


@dataclass(frozen=True)
class Role:
    home: str  # the name of its private home folder, which lasts between nights
    pass_env: tuple[str, ...] = ()  # variables that only this role gets
    hosts: tuple[Host, ...] = ()  # hosts that only this role reaches
    command: str = ""  # the programs and scripts that this command names are shown to it


CHECKS = Role("checks")  # apart from the agent's, so that nothing which the agent installs can pass a check
MODEL = Role("agent")


@dataclass(frozen=True)
class _Provider:
    words: tuple[str, ...]  # any of these in the agent command selects it
    variables: tuple[str, ...]
    hosts: tuple[str, ...]


_PROVIDERS = (
    _Provider(
        ("claude", "claude-code", "anthropic"),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"),
        ("api.anthropic.com", "platform.claude.com"),
    ),
    _Provider(
        ("codex", "openai"),
        ("OPENAI_API_KEY", "CODEX_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("api.openai.com", "auth.openai.com", "chatgpt.com"),
    ),
    _Provider(
        ("gemini", "gemini-cli"),
        ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
        ("generativelanguage.googleapis.com",),
    ),
    _Provider(("deepseek",), ("DEEPSEEK_API_KEY",), ("api.deepseek.com",)),
    _Provider(("mistral",), ("MISTRAL_API_KEY",), ("api.mistral.ai",)),
    _Provider(("openrouter",), ("OPENROUTER_API_KEY",), ("openrouter.ai",)),
)


def agent_role(command: str, key_env: str = "", base_url: str = "") -> Role:
    """Return the role of an agent command, with its own key and its provider's hosts.

    The provider is known from a word in the command, such as `claude` or `openrouter/...`. The agent also
    gets `key_env`, each `$NAME` in the command, `base_url`, and each web address in the command.
    """
    words = {Path(word).name.partition("@")[0] for word in command_words(command)}
    prefixes = set(re.findall(r"""(?:--model|-m)[\s=]+["']?(\w+)/""", command))
    words = prefixes or words  # in `openrouter/anthropic/claude`, the first name is the provider
    providers = [provider for provider in _PROVIDERS if words.intersection(provider.words)]
    names = [name for provider in providers for name in provider.variables]
    addresses = [os.environ.get(name, "") for name in names if "BASE" in name]
    names += re.findall(r"\$\{?([A-Za-z_]\w*)", command)
    if key_env:
        names.append(key_env)
    hosts = [Host(name, 443) for provider in providers for name in provider.hosts]
    hosts += hosts_in(" ".join([*addresses, base_url, command]))
    return Role(MODEL.home, tuple(dict.fromkeys(names)), tuple(hosts), command)


def command_words(script: str) -> list[str]:
    """Split shell text into words, roughly. It is used to find programs, and never to run them."""
    return re.findall(r"""[^\s;&|()<>'"`=]+""", re.sub(r"(?m)^\s*#(?!!).*", "", script))
