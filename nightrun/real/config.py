"""Reads and validates `nightrun.toml`. Every setting has a default that suits a real model.

The description of each setting is shown in the manual's table of settings, and in `--help`.
"""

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
MAX_FILE_BYTES = 100_000
LARGEST_NUMBER = 10**19  # just above TOML's own largest integer
LONGEST_TIMEOUT = 1e6  # seconds. The system's timers overflow at about twice this value
_WORKERS = ("model", "agent", "agent_cmd")

# Matches a key such as a.b.c that has fifty parts or more. The TOML parser's memory use grows with the
# square of the number of parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


def _top_folder(text: str) -> str:
    """Return the name of a top-level folder. Raises ValueError for any other path."""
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
    """The settings of one run."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int = Field(
        default=VERSION,
        description="The version of this file's format.",
    )
    task: Annotated[str, Field(min_length=1)] = Field(
        default="Build each feature as it is assigned to you.",
        description="The overall task. It is the first text that the agent reads in every context.",
    )

    model: str = Field(
        default="",
        description="The model that does the work, written as `PROVIDER:NAME`.",
    )
    base_url: str = Field(
        default="",
        description="The address of another server, such as a gateway or llama.cpp. Requests go to that "
        "server instead of the provider.",
    )
    key_env: str = Field(
        default="",
        description="The name of the environment variable that contains the API key for the server or the "
        "agent.",
    )
    agent: str = Field(
        default="",
        description="A coding agent that does the work instead of a model, written as `NAME` or "
        "`NAME:MODEL`.",
    )
    agent_cmd: str = Field(
        default="",
        description="A shell command that does the work instead of a model. It reads its prompt from "
        "standard input.",
    )
    tool_format: ToolFormat = Field(
        default=ToolFormat.NATIVE,
        description="The format in which a model calls tools: `native`, `xml` or `plain`.",
    )
    judge: str = Field(
        default="",
        description="A second model that reviews the changes for each feature, written as `PROVIDER:NAME`.",
    )
    judge_base_url: str = Field(
        default="",
        description="The address of another server for the judge. This setting works like `base_url`.",
    )
    judge_key_env: str = Field(
        default="",
        description="The name of the environment variable that contains the API key for the judge's server.",
    )

    max_steps: Count = Field(
        default=300,
        description="The run stops after this many steps. A step is one reply from a model, or one call of "
        "a coding agent.",
    )
    max_hours: Amount = Field(
        default=8,
        description="The run stops after this many hours. It may end later than that, because nightrun "
        "first finishes any checks in progress, and then runs the final checks in a fresh clone.",
    )
    max_usd: Amount = Field(
        default=20,
        description="The run stops after it has spent this many US dollars. The judge's cost is included.",
    )
    max_tokens: Count | None = Field(
        default=None,
        description="The run stops after it has sent and received this many tokens, including cached "
        "tokens. By default, a model with a known price has no token limit, and a model with an unknown "
        "price has a limit of 5,000,000.",
    )
    step_timeout: Timeout = Field(
        default=1800,
        description="The timeout, in seconds, for one call of a coding agent or one request to a model. "
        "This value is also the upper limit for the setting `command_timeout`.",
    )
    command_timeout: Timeout = Field(
        default=300,
        description="The timeout, in seconds, for one check, for `init.sh`, or for one command that a "
        "model runs.",
    )
    retries: Annotated[int, Field(ge=0)] | None = Field(
        default=None,
        description="How many times in a row nightrun waits and tries again during a usage limit or an "
        "outage. If this is not set, nightrun keeps trying until `max_hours` is reached.",
    )

    context_limit: Annotated[int, Field(ge=SMALLEST_CONTEXT)] = Field(
        default=160_000,
        description="The maximum size of the context, in characters. The system prompt and a model's "
        "reasoning are not counted.",
    )
    reply_tokens: Count = Field(
        default=32_000,
        description="The maximum length of one reply from a model, in tokens. The model's reasoning is "
        "counted too, so allow enough tokens for it.",
    )
    window_steps: Count = Field(
        default=40,
        description="A model starts a new context window after this many steps. `init.sh` also runs again "
        "in the agent's worktree after this many steps.",
    )
    max_failures: Count = Field(
        default=3,
        description="A feature is set aside after its checks have failed this many times in the same way.",
    )
    max_edits: Count = Field(
        default=30,
        description="A feature is set aside if it still does not pass after a model has changed the same "
        "file this many times.",
    )
    patience: Count = Field(
        default=40,
        description="A feature is set aside if it still does not pass after this many steps.",
    )

    suite: str = Field(
        default="",
        description="The command that runs your project's own tests or linters. A feature passes only if "
        "this command also passes.",
    )
    suite_leaves_out: tuple[TopFolder, ...] = Field(
        default=(),
        description="Top-level folders that nightrun hides while the suite runs. `nightrun init` sets this "
        'to `["checks"]`.',
    )
    regression_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = Field(
        default=30,
        description="How many seconds nightrun may spend on the checks of earlier features after each "
        "claim. With 0, those checks run only when nightrun tests all features in a fresh clone.",
    )
    max_file_mb: Amount = Field(
        default=50,  # GitHub warns about files above this size
        description="The size of the largest file that the agent may add or change, in millions of bytes.",
    )
    protected: tuple[str, ...] | None = Field(
        default=None,
        description="Patterns for the files that the agent may not change. If this is not set, your "
        "committed tests and the settings of your test runner are protected.",
    )
    smoke: str = Field(
        default="",
        description="A quick test command that runs after `init.sh` when a context window starts. "
        "A feature passes only if this test also passes, unless the test was already failing "
        "when the night started.",
    )
    alert: str = Field(
        default="",
        description="A shell command that notifies you if a run ends before every feature passes. The "
        "command gets a message on standard input that says why the run ended.",
    )

    confine: bool = Field(
        default=True,
        description="Whether every command runs in the sandbox. Turn the sandbox off only inside a "
        "container.",
    )
    pass_env: tuple[str, ...] = Field(
        default=(),
        description="The names of additional environment variables that nightrun gives to commands. This "
        "setting applies with or without the sandbox.",
    )
    allow_hosts: tuple[str, ...] = Field(
        default=(),
        description="Additional hosts that commands in the sandbox may connect to, each written as `NAME` "
        "or `NAME:PORT`. For example, `localhost:5432` allows a database on your own machine.",
    )
    readable: tuple[str, ...] = Field(
        default=(),
        description="Additional files and folders that commands in the sandbox may read.",
    )
    writable: tuple[str, ...] = Field(
        default=(),
        description="Additional files and folders that commands in the sandbox may read and change.",
    )

    def require_one_worker(self) -> None:
        """Raise HarnessError unless exactly one of a model, a named agent and an agent command is set."""
        if sum(bool(getattr(self, name).strip()) for name in _WORKERS) != 1:
            raise HarnessError(
                "Say who does the work: give exactly one of --agent NAME, --model PROVIDER:NAME and "
                "--agent-cmd CMD. To choose an agent's model, write --agent NAME:MODEL."
            )

    def settings(self) -> Settings:
        """Return the part of the settings that the course's loop reads."""
        return Settings(
            windows=self.max_steps + 1,  # so that the limit on steps is always reached first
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
    """Divide the context limit into parts, so that the opening and the newest step always fit."""
    return {
        "context_limit": limit,
        "opening_budget": limit // 4,
        "observation_limit": limit // 9,
        "results_limit": limit * 3 // 8,
    }


def read_config(repo: Path, **options: Any) -> Config:
    """Read the repository's settings, if it has any. An option that is not None overrides its setting."""
    path = repo / CONFIG_FILE
    written = _parse(path) if path.exists() else {}
    if isinstance(version := written.get("version"), int) and version > VERSION:
        raise HarnessError(
            f"{path} has version {version}, but this nightrun reads only version {VERSION}. Upgrade nightrun."
        )
    return check_config(written, path, **options)


def check_config(written: dict[str, Any], path: Path | None = None, **options: Any) -> Config:
    """Validate the settings `written` in the file at `path`, after the options have overridden them."""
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
    """Return the file's settings, without the settings that depend on an overridden setting.

    For example, an option that names another provider also drops the file's server and key. An option
    that names another server drops the file's key. So a key is never sent to the wrong server.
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
    """Return the part of a worker's setting that decides which provider is used."""
    value = str(settings.get(worker))
    if worker == "agent" and "/" in value:  # as in aider:openai/NAME
        return value.partition("/")[0]
    return value if worker == "agent_cmd" else value.partition(":")[0]


def _parse(path: Path) -> dict[str, Any]:
    """Return the file's settings. Raises HarnessError if the file is not TOML, or exceeds a limit."""
    text = read_text(path, MAX_FILE_BYTES)
    too_deep = f"{path} is nested too deeply. Write each setting as `name = value`, with no nested lists."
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
                raise HarnessError(f"{path}, `{name}`: the value {too_large}")
            if isinstance(item, str) and "\0" in item:
                raise HarnessError(
                    f"{path}, `{name}`: the value contains a NUL character. Remove that character."
                )
    return written
