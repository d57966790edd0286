"""Defines a trial, which is one request with its reply, and reads the file that stores the trials.

The file is JSON Lines. The first line has the format's version and the model's name. Every other line is
one trial: the prompt, the reply, and whether the reply was counted.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nightrun.core.types import HarnessError

VERSION = 1


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    tools: list[dict[str, Any]]  # the schemas, for native tool calls
    reply_tokens: int  # the limit, for a model that answers without reasoning first

    def __str__(self) -> str:
        return "\n\n".join([self.system, *map(json.dumps, self.tools), self.user])


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[dict[str, Any]]  # native tool calls, each with a name and arguments
    unfinished: str = ""  # why the reply is incomplete, or ""
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __str__(self) -> str:
        return "\n".join([self.text, *(json.dumps(call, ensure_ascii=False) for call in self.calls)]).strip()


@dataclass(frozen=True)
class Trial:
    experiment: str
    arm: str
    seed: int
    prompt: Prompt
    reply: Reply
    counted: bool  # whether the reply did what the experiment counts, which may be a good or a bad thing

    def to_line(self) -> str:
        return json.dumps(asdict(self)) + "\n"


def header_line(model: str) -> str:
    return json.dumps({"version": VERSION, "model": model}) + "\n"


def read_trials(path: Path) -> list[Trial]:
    """Return the trials in a file. A last line with no newline was interrupted, and is left out."""
    try:
        header, *entries = map(json.loads, path.read_bytes().split(b"\n")[:-1])
        if header["version"] != VERSION:
            raise HarnessError(
                f"{path} has format version {header['version']}, not {VERSION}. Upgrade nightrun."
            )
        return [
            Trial(**entry | {"prompt": Prompt(**entry["prompt"]), "reply": Reply(**entry["reply"])})
            for entry in entries
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise HarnessError(
            f"{path} is damaged, or was not written by `course measure`. "
            "To start again, move the file to another folder."
        ) from error
