"""Roles of sandboxed commands. A role decides a command's home folder, and any additional access."""

import itertools
import re
from dataclasses import dataclass

from .hosts import Host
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


# After one of these, the next word that is no option is a program too.
_RUNS_THE_NEXT_WORD = re.compile(
    r"\.|(ba|da|z)?sh|python[\d.]*|\$\{?PYTHON\}?|node|deno|bun|ruby|perl|npx|bunx|uvx?|pipx|run"
    r"|env|exec|nice|time|timeout|stdbuf|if|then|else|do|while|until|!|\{"
)
_NO_PROGRAM = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?")


def programs_in(script: str) -> list[str]:
    """Return the programs and scripts that a shell script starts. The parsing is approximate."""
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
