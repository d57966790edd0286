"""`nightrun.toml`: the settings that a user edits. Every one has a default that suits a real model."""

import re
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from ..core.types import HarnessError
from ..decoding import pasting_advice, read_text
from ..loop.run import Settings

CONFIG_FILE = "nightrun.toml"
VERSION = 1
SMALLEST_CONTEXT = 2000
MOST_BYTES = 100_000
LARGEST_NUMBER = 10**19  # just above TOML's own largest integer
LONGEST_TIMEOUT = 1e6  # seconds. The system's timers overflow at about twice that
_WORKERS = ("model", "agent", "agent_cmd")

# A key such as a.b.c, with fifty parts or more. The parser's memory grows with the square of their number.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


def _top_folder(text: str) -> str:
    name = text.removeprefix("./").removesuffix("/")
    if name in ("", ".", "..", ".git") or "/" in name or not name.isprintable():
        raise ValueError("name a folder at the top of the repository, such as checks")
    return name


TopFolder = Annotated[str, AfterValidator(_top_folder)]
Count = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Timeout = Annotated[Amount, AfterValidator(lambda seconds: min(seconds, LONGEST_TIMEOUT))]


class ToolFormat(StrEnum):
    NATIVE = "native"  # the provider's JSON tool calls
    XML = "xml"
    PLAIN = "plain"  # the course's own `@tool argument` lines


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int = VERSION
    task: Annotated[str, Field(min_length=1)] = "Build each feature as it is assigned to you."

    model: str = ""
    base_url: str = ""
    key_env: str = ""
    agent: str = ""  # NAME, or NAME:MODEL
    agent_cmd: str = ""
    tool_format: ToolFormat = ToolFormat.NATIVE
    judge: str = ""
    judge_base_url: str = ""
    judge_key_env: str = ""

    max_steps: Count = 300
    max_hours: Amount = 8
    max_usd: Amount = 20
    max_tokens: Count | None = None  # None: only tokens with no known price are limited
    step_timeout: Timeout = 1800
    command_timeout: Timeout = 300
    retries: Annotated[int, Field(ge=0)] | None = None  # None: an outage is waited out all night

    context_limit: Annotated[int, Field(ge=SMALLEST_CONTEXT)] = 160_000
    reply_tokens: Count = 32_000  # thinking counts against it
    window_steps: Count = 40
    max_failures: Count = 3
    max_edits: Count = 30
    patience: Count = 40

    suite: str = ""
    suite_leaves_out: tuple[TopFolder, ...] = ()
    regression_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 30
    max_file_mb: Amount = 50  # where GitHub begins to warn
    protected: tuple[str, ...] | None = None  # None: the committed tests, and what runs them
    smoke: str = ""
    alert: str = ""

    confine: bool = True
    pass_env: tuple[str, ...] = ()
    allow_hosts: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()

    def require_one_worker(self) -> None:
        """Raise HarnessError unless exactly one of a model, a named agent and an agent command is set."""
        if sum(bool(getattr(self, name).strip()) for name in _WORKERS) != 1:
            raise HarnessError(
                "Say who does the work: give one of --agent NAME, --model PROVIDER:NAME and --agent-cmd CMD. "
                "To choose an agent's model, write --agent NAME:MODEL."
            )

    def settings(self) -> Settings:
        """Return the part of the settings that the course's loop reads."""
        return Settings(
            windows=self.max_steps + 1,  # never the first to run out
            steps=self.window_steps,
            max_steps=self.max_steps,
            max_seconds=self.max_hours * 3600,
            command_seconds=min(self.command_timeout, self.step_timeout),
            max_failures=self.max_failures,
            max_edits=self.max_edits,
            patience=self.patience,
            **context_sizes(self.context_limit),
        )


def context_sizes(limit: int) -> dict[str, int]:
    """Divide the limit so that the opening and the newest step always fit."""
    return {
        "context_limit": limit,
        "opening_budget": limit // 4,
        "observation_limit": limit // 9,
        "results_limit": limit * 3 // 8,
    }


def read_config(repo: Path, **options: Any) -> Config:
    """Read the repository's settings, if it has any. Each of `options` that is not None overrides one."""
    path = repo / CONFIG_FILE
    written = _parse(path) if path.exists() else {}
    if isinstance(version := written.get("version"), int) and version > VERSION:
        raise HarnessError(f"{path} has version {version}, and this nightrun reads {VERSION}. Upgrade.")
    return check_config(written, path, **options)


def check_config(written: dict[str, Any], path: Path | None = None, **options: Any) -> Config:
    """Return the settings that are `written` in the file at `path`, with the options in their place."""
    given = {name: value for name, value in options.items() if value is not None}
    written = _without_overridden(written, given)
    try:
        return Config.model_validate(written | given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        where = f"--{name.replace('_', '-')}" if name in given else f"{path}, `{name}`"
        if first["type"] == "extra_forbidden":
            known = ", ".join(Config.model_fields)
            raise HarnessError(f"{where}: there is no such setting. Choose from: {known}.") from error
        raise HarnessError(f"{where}: {first['msg']}.") from error


def _without_overridden(written: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Return the file's settings, without those that belong to one which an option replaces.

    The file's server belongs to the file's provider, and the file's key to that server.
    """
    dropped: set[str] = set()
    if given.keys() & set(_WORKERS):
        dropped |= set(_WORKERS)
    for worker in (*_WORKERS, "judge"):
        prefix = "judge_" if worker == "judge" else ""
        url, key = f"{prefix}base_url", f"{prefix}key_env"
        if worker in given and _provider_in(worker, given) != _provider_in(worker, written):
            dropped |= {url, key}
        if url in given and given[url] != written.get(url):
            dropped.add(key)
    return {name: value for name, value in written.items() if name not in dropped}


def _provider_in(worker: str, settings: dict[str, Any]) -> str:
    """Return the part of a worker's setting that decides which provider is asked."""
    value = str(settings.get(worker))
    if worker == "agent" and "/" in value:  # as in aider:openai/NAME
        return value.partition("/")[0]
    return value if worker == "agent_cmd" else value.partition(":")[0]


def _parse(path: Path) -> dict[str, Any]:
    """Return the file's settings. Raises HarnessError if it is not TOML, or is past a limit."""
    text = read_text(path, MOST_BYTES)
    too_deep = f"{path} is nested too deeply: each setting is one `name = value`, with at most one list."
    too_large = f"is larger than {LARGEST_NUMBER:.0e}, which is the limit for a number."
    if _DEEP_KEY.search(text):
        raise HarnessError(too_deep)
    try:
        written = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        advice = (line and pasting_advice(text, int(line[1]))) or "Fix it, or remove the file."
        raise HarnessError(f"{path} is not valid TOML: {error}. {advice}") from error
    except RecursionError:
        raise HarnessError(too_deep) from None
    except ValueError:  # Python refuses to convert thousands of digits
        raise HarnessError(f"A value in {path} {too_large}") from None
    for name, value in written.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, int | float) and item > LARGEST_NUMBER:
                raise HarnessError(f"{path}, `{name}`: it {too_large}")
            if isinstance(item, str) and "\0" in item:
                raise HarnessError(
                    f"{path}, `{name}`: it holds a NUL character, which no command or path can."
                )
    return written
