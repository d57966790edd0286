"""Who runs in a sandbox. A role decides which home a command has, and what it gets beyond the usual."""

import itertools
import os
import re
from dataclasses import dataclass

from .hosts import Host, hosts_in
from .mounts import Mount


@dataclass(frozen=True)
class Role:
    home: str  # the name of its private home folder, which lasts between nights
    pass_env: tuple[str, ...] = ()  # variables that only this role gets
    hosts: tuple[Host, ...] = ()  # hosts that only this role reaches
    programs: tuple[str, ...] = ()  # those with a full path are shown to this role, wherever they lie
    mounts: tuple[Mount, ...] = ()  # folders that only this role sees, such as the one with an agent's login


CHECKS = Role("checks")  # apart from the agent's, so that nothing which the agent installs can pass a check
MODEL = Role("agent")


@dataclass(frozen=True)
class Provider:
    keys: tuple[str, ...]  # the variables that may hold its key, the usual one first
    hosts: tuple[str, ...]
    url_variables: tuple[str, ...] = ()  # those that send a program to another address


PROVIDERS = {
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        ("api.anthropic.com", "platform.claude.com"),
        ("ANTHROPIC_BASE_URL",),
    ),
    "openai": Provider(
        ("OPENAI_API_KEY", "CODEX_API_KEY"),
        ("api.openai.com", "auth.openai.com", "chatgpt.com"),
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    ),
    "gemini": Provider(
        ("GEMINI_API_KEY",), ("generativelanguage.googleapis.com",), ("GOOGLE_GEMINI_BASE_URL",)
    ),
    "deepseek": Provider(("DEEPSEEK_API_KEY",), ("api.deepseek.com",)),
    "mistral": Provider(("MISTRAL_API_KEY",), ("api.mistral.ai",)),
    "openrouter": Provider(("OPENROUTER_API_KEY",), ("openrouter.ai",)),
}

# After one of these, the next word that is no option is a program too.
_RUNS_THE_NEXT_WORD = re.compile(
    r"\.|(ba|da|z)?sh|python[\d.]*|\$\{?PYTHON\}?|node|deno|bun|ruby|perl|npx|bunx|uvx?|pipx|run"
    r"|env|exec|nice|time|timeout|stdbuf|if|then|else|do|while|until|!|\{"
)
_NO_PROGRAM = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?")
_MODEL_PREFIX = re.compile(r"""(?:--model|-m)[\s=]+["']?(\w+)/""")
_VARIABLE = re.compile(r"\$\{?([A-Z_]+)")
_HANDED_ON = re.compile(r"""(?:\b[A-Z_]+=|--[\w-]*key[\s=]+(?:\w+=)?)"?\$\{?(\w+)""")


def agent_role(command: str, key_env: str = "", base_url: str = "") -> Role:
    """Return the role of `--agent-cmd`. It gets only the keys that the user has named.

    A key is named by `key_env`, or in the command, as in `MY_API_KEY=$MY_API_KEY my-agent`. A known
    provider's key, or `--model PROVIDER/NAME`, also brings that provider's hosts and its address variables.
    """
    named = {key_env, *_VARIABLE.findall(command)}
    prefixes = _MODEL_PREFIX.findall(command)
    providers = [
        each for name, each in PROVIDERS.items() if name in prefixes or named.intersection(each.keys)
    ]
    names = [name for provider in providers for name in (*provider.keys, *provider.url_variables)]
    names += [name for name in _HANDED_ON.findall(command) if name.endswith("API_KEY")]
    if key_env:
        names.append(key_env)
    addresses = [os.environ.get(name, "") for provider in providers for name in provider.url_variables]
    hosts = [Host(name, 443) for provider in providers for name in provider.hosts]
    hosts += hosts_in(" ".join([base_url, *addresses]))
    return Role(MODEL.home, tuple(dict.fromkeys(names)), tuple(hosts), tuple(programs_in(command)))


def programs_in(script: str) -> list[str]:
    """Return the programs and scripts that shell text starts. It is a rough reading, and runs nothing."""
    words = re.findall(r"""[;&|()`\n]|#.*|[<>]+|(?:[^\s;&|()`<>'"]|'[^']*'|"[^"]*")+""", script)
    programs, expecting = [], True
    for before, written in itertools.pairwise(["", *words]):
        word = re.sub("['\"]", "", written)
        if written in ";&|()`\n":
            expecting = True
        elif written.startswith(("#", "<", ">")) or before.startswith(("<", ">")):
            continue
        elif expecting and before == "-c":  # a script in quotes
            programs += programs_in(written[1:-1])
            expecting = False
        elif expecting and (word == "." or not _NO_PROGRAM.fullmatch(word)):
            programs.append(word)
            expecting = bool(_RUNS_THE_NEXT_WORD.fullmatch(word.rpartition("/")[2]))
    return programs
