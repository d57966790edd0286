"""`nightrun.toml`: the settings that a user edits. Every one has a default that suits a real model."""

import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..core.types import HarnessError
from ..decoding import read_text
from ..loop.run import Settings

CONFIG_FILE = "nightrun.toml"
VERSION = 1
SMALLEST_CONTEXT = 2000

Count = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class ToolFormat(StrEnum):
    NATIVE = "native"  # the provider's JSON tool calls
    XML = "xml"
    PLAIN = "plain"  # the course's own `@tool argument` lines


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int = VERSION
    task: Annotated[str, Field(min_length=1)] = "Build the features in feature_list.json, one at a time."

    model: str = ""
    base_url: str = ""
    agent_cmd: str = ""
    tool_format: ToolFormat = ToolFormat.NATIVE
    judge: str = ""
    judge_base_url: str = ""

    max_steps: Count = 300
    max_hours: Amount = 8
    max_usd: Amount = 20
    max_tokens: Count | None = None  # None: only tokens with no known price are limited
    step_timeout: Amount = 1800
    command_timeout: Amount = 300
    retries: Annotated[int, Field(ge=0)] | None = None  # None: an outage is waited out all night

    context_limit: Annotated[int, Field(ge=SMALLEST_CONTEXT)] = 64_000
    reply_tokens: Count = 32_000  # thinking counts against it
    window_steps: Count = 40
    max_failures: Count = 3
    max_edits: Count = 30
    patience: Count = 40

    suite: str = ""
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
    """Divide the limit so that the opening and the five entries that compaction keeps always fit."""
    return {"context_limit": limit, "opening_budget": limit // 4, "observation_limit": limit // 9}


def read_config(repo: Path, **options: Any) -> Config:
    """Read the repository's settings, if it has any. Each of `options` that is not None overrides one."""
    path = repo / CONFIG_FILE
    try:
        written = tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(f"{path} is not valid TOML: {error}. Fix it, or remove the file.") from error
    if isinstance(version := written.get("version"), int) and version > VERSION:
        raise HarnessError(f"{path} has version {version}, and this nightrun reads {VERSION}. Upgrade.")
    given = {name: value for name, value in options.items() if value is not None}
    if given.keys() & {"model", "agent_cmd"}:
        # The file's server belongs to the file's model: another provider's key must not be sent there.
        same = given.get("model", "").partition(":")[0] == str(written.get("model")).partition(":")[0]
        written |= {"model": "", "agent_cmd": ""} | ({} if same else {"base_url": ""})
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
