"""Saves the options of a night as shell words, so that the report can show the complete next command.

A key is never saved. It is replaced by the name of a variable, which the shell expands again.
"""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from ...disk.events import Event
from ...disk.writing import write_atomically
from ...loop.run import Run
from ...tools.keys import Keys

OPTIONS_FILE = "options"  # in the run's folder

_SECRET_NAME = r"(?:[a-z0-9]+[_-])*(?:api_?key|key|token|secret|password)(?:[_-][a-z0-9]+)*"
# Keys that were typed into an option, and that no variable holds.
_TYPED = re.compile(
    rf"""(?:(?<!\w)(?P<name>{_SECRET_NAME})(?:=|:\ ?)|--{_SECRET_NAME}\ +|\bBearer\ +)
         ["']?(?P<value>[^\s"'&;|$`<>]{{8,}})
        |://[^/\s:@]*:(?P<password>[^/\s@$]+)@
        |(?:hooks\.slack\.com/services|/api/webhooks)/(?P<hook>[\w/-]+)
        |(?<![\w/-])(?P<bare>sk-[\w-]{{16,}})""",
    re.IGNORECASE | re.VERBOSE,
)


def remember_options(run: Run, options: Mapping[str, object], keys: Keys) -> None:
    """Save the options once the run has begun. They are settings by name, with None for one not given."""

    def write(event: Event) -> None:
        if event["kind"] == "start":
            write_atomically(run.home / OPTIONS_FILE, as_words(options, keys))

    run.log.listeners.append(write)


def read_options(home: Path) -> str | None:
    """Return the saved options, or None for a night that saved none."""
    path = home / OPTIONS_FILE
    return path.read_bytes().decode(errors="replace") if path.is_file() else None


def confinement_of(home: Path) -> bool | None:
    """Return whether the last night was given `--confine` or `--no-confine`, or None if neither."""
    words = shlex.split(read_options(home) or "")
    if "--confine" in words:
        return True
    return False if "--no-confine" in words else None


def as_words(options: Mapping[str, object], keys: Keys) -> str:
    """Return the options as they would be typed, with a variable in place of each secret."""
    words, secrets = [], _secrets([value for value in options.values() if isinstance(value, str)], keys)
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
            words.append(f"--{flag} {_quoted(text, secrets)}")
    return " ".join(words)


def _secrets(texts: list[str], keys: Keys) -> dict[str, str]:
    """Return the shell text that replaces each key.

    For a key that was typed in directly, that text makes the command fail until the user sets the variable.
    """
    secrets = {value: f'"${name}"' for name, value in os.environ.items() if value in keys.values}
    for found in (found for text in texts for found in _TYPED.finditer(text)):
        value = found["value"] or found["password"] or found["hook"] or found["bare"]
        if value not in secrets and not os.path.exists(os.path.expanduser(value)):
            name = found["name"] or ""
            name = name if re.fullmatch("[A-Z][A-Z0-9_]*", name) else f"SECRET_{len(secrets) + 1}"
            secrets[value] = f'"${{{name}:?}}"'
    return secrets


def _quoted(text: str, secrets: Mapping[str, str]) -> str:
    if not secrets or not text:
        return shlex.quote(text)
    longest_first = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
    pieces = re.split(f"({longest_first})", text)
    return "".join(secrets.get(piece) or shlex.quote(piece) for piece in pieces if piece)
