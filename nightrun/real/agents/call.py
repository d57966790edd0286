"""One call of an agent: starting it, following what it spends, and stopping it at the limit."""

import contextlib
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...core.types import Stop
from ...morning.timeline import count, dollars, duration
from ...sandbox.roles import Role, programs_in
from ...tools.keys import Keys
from ...tools.runner import CommandResult, Runner, Watcher
from ..agent_access import agent_role
from ..config import Config
from ..models.budget import Budget
from ..models.prices import Usage
from ..paths import remove
from .faults import Fault, Kind, fault_of_exit
from .named import RECIPES, NamedAgent, named_agent
from .reader import Reader

RETRYING_SECONDS = 600  # some programs retry a request for ever, and then the harness should do the waiting
_GLANCE = 0.2  # seconds between looks at the session files
_KEPT = 4000  # characters of a named agent's output, and of its last message
_SHORTEST_SECRET = 8  # characters. A shorter value may also be a word in the source code


@dataclass(frozen=True)
class Call:
    exit_code: int | None  # None if it was stopped
    output: str
    message: str  # its last message, or else its output
    fault: Fault | None
    is_free: bool = False  # whether it is known to have cost nothing
    reached_model: bool = False  # whether it is known to have got a reply
    over_budget: bool = False

    @property
    def ending(self) -> str:
        return "was stopped" if self.exit_code is None else f"exited with {self.exit_code}"


@dataclass(frozen=True)
class Task:
    """The inputs of one call."""

    runner: Runner
    prompt: str
    seconds: float
    budget: Budget
    record: Callable[[Usage], None]  # adds to the budget
    watcher: Watcher = lambda _: None  # gets the lines to show
    variables: Mapping[str, str] = field(default_factory=dict)


class Caller(ABC):
    """Runs either a named agent or the user's own command."""

    title: str  # how a message begins that is about it
    program: str  # shell text that names the programs which it needs
    role: Role
    access_advice: str  # how to give it a key or a login
    notice: str  # what to tell the user at the start

    @abstractmethod
    def call(self, task: Task) -> Call:
        """Run the program once, and end all that it started."""


def caller_for(config: Config, tell: Callable[[str], None]) -> Caller:
    """Return the caller for `agent` or `agent_cmd`. Raises HarnessError for bad input."""
    return NamedCaller(named_agent(config), config, tell) if config.agent else CommandCaller(config)


class CommandCaller(Caller):
    """Runs `agent_cmd`. Nothing is known of a call but its exit code and its output."""

    title = "The agent command"

    def __init__(self, config: Config) -> None:
        self.program = config.agent_cmd
        self.role = agent_role(config.agent_cmd, config.key_env, config.base_url)
        self.access_advice = (
            "The agent command receives a key only if you name it. Add --key-env MY_API_KEY, or write the "
            "command as `MY_API_KEY=$MY_API_KEY my-agent`. In the sandbox, the command cannot see your "
            "login."
        )
        self.notice = (
            "nightrun cannot see what your --agent-cmd program spends, so it cannot limit that cost. "
            f"The run stops after {count(config.max_steps, 'call')} of the program (`max_steps`) or after "
            f"{duration(config.max_hours * 3600)} (`max_hours`), whichever comes first."
        )
        if known := RECIPES.keys() & {Path(word).name for word in programs_in(config.agent_cmd)}:
            better = (
                f" If you use --agent {min(known)} instead, nightrun gives the agent its key or login, and "
                "counts its cost."
            )
            self.access_advice += better
            self.notice += better

    def call(self, task: Task) -> Call:
        with ExitStack() as lifetime:
            job = task.runner.job(lifetime)
            result = job.run(self.program, task.seconds, task.prompt, task.variables, task.watcher)
        fault = fault_of_exit(result.exit_code, result.output)
        is_free = fault is not None and fault.kind is Kind.LIMIT
        return Call(result.exit_code, result.output, result.output, fault, is_free)


class _EndCall(Exception):
    """Raised by the watcher. Leaving the job's lifetime then ends the program."""


class NamedCaller(Caller):
    """Runs a named agent, and reads its JSON."""

    def __init__(self, agent: NamedAgent, config: Config, tell: Callable[[str], None]) -> None:
        self.title = self.program = name = agent.recipe.name
        self.role = agent.role
        self.access_advice = agent.access_advice
        if agent.uses_login:
            self.notice = (
                f"{name} uses the login from `nightrun login`. The spending limit is "
                f"{dollars(config.max_usd)}. Tokens are counted at the provider's API prices, even if a "
                "subscription pays for them."
            )
        elif agent.key_variable:
            self.notice = (
                f"{name} uses the key in {agent.key_variable}. The spending limit is "
                f"{dollars(config.max_usd)}."
            )
        else:
            self.notice = f"{name} has no key and no login. {agent.access_advice}"
        self._agent = agent
        self._tell = tell
        self._told: set[str] = set()

    def call(self, task: Task) -> Call:
        agent, runner, keys = self._agent, task.runner, task.runner.keys
        used: list[Usage] = []

        def on_usage(model: str, usage: Usage) -> None:
            used.append(usage)
            task.record(usage)
            if usage.usd is None:
                self._tell_once(task.budget.no_price_notice(model or f"the model of {self.title}"))

        reader = agent.recipe.reader(agent.folder.path, agent.model, on_usage)
        following = _Following(reader, task.budget, task.watcher)
        command, exit_code = agent.command(task.budget.usd_left), None
        with agent.folder.in_use():
            self._withhold_secrets(keys)
            try:
                with contextlib.suppress(_EndCall), ExitStack() as lifetime:
                    job = runner.job(lifetime)
                    given = {**agent.variables, **task.variables}
                    exit_code = job.run(command, task.seconds, task.prompt, given, following.take).exit_code
            finally:  # a call that Ctrl-C ends was paid for too
                self._withhold_secrets(keys)  # the program may have renewed its login
                following.show(reader.finish(exit_code))
                for path in runner.work.glob(agent.recipe.leftovers) if agent.recipe.leftovers else ():
                    remove(path)

        result = CommandResult(exit_code, keys.redact(following.output)[-_KEPT:].strip())
        fault = _fault_of(reader, result, following.over_budget, keys)
        if not used and not fault and not following.over_budget:
            self._tell_once(
                f"{self.title} reported no usage for a call, so that call is not counted in the spending "
                "limit."
            )
        message = keys.redact(reader.message).strip()[-_KEPT:] or result.output
        was_refused = fault is not None and fault.kind is not Kind.UNEXPLAINED
        is_free = was_refused and not used and (exit_code is not None or reader.waits_in_vain)
        return Call(exit_code, result.output, message, fault, is_free, bool(used), following.over_budget)

    def _withhold_secrets(self, keys: Keys) -> None:
        secrets = self._agent.folder.tokens()
        if len(key := os.environ.get(self._agent.key_variable, "")) >= _SHORTEST_SECRET:
            secrets.append(key)
        keys.values[:] = sorted({*keys.values, *secrets}, key=len, reverse=True)

    def _tell_once(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self._tell(notice)


class _Following:
    """Passes a call's output to its reader as it arrives, and ends a call that should not continue."""

    def __init__(self, reader: Reader, budget: Budget, watcher: Watcher) -> None:
        self.output = ""  # the end of what was shown
        self.over_budget = False
        self._reader = reader
        self._budget = budget
        self._watcher = watcher
        self._next_glance = 0.0
        self._last_well = time.monotonic()  # when it was last seen without a fault

    def take(self, chunk: bytes) -> None:
        self.show(self._reader.take(chunk))
        if time.monotonic() >= self._next_glance:
            self._next_glance = time.monotonic() + _GLANCE
            self._reader.read_sessions()
        if self._reader.has_result:
            return
        try:
            self._budget.require()
        except Stop:
            self.over_budget = True
        if not self._reader.fault:
            self._last_well = time.monotonic()
        retries_too_long = time.monotonic() - self._last_well > RETRYING_SECONDS
        if self.over_budget or self._reader.waits_in_vain or retries_too_long:
            raise _EndCall

    def show(self, text: str) -> None:
        self.output = (self.output + text)[-2 * _KEPT :]  # more than is kept, since the cut may split a key
        self._watcher(text.encode(errors="replace"))


def _fault_of(reader: Reader, result: CommandResult, over_budget: bool, keys: Keys) -> Fault | None:
    """Return the fault that the program reported. If it reported nothing, use its exit code."""
    if over_budget:
        return None
    if reader.fault:
        return replace(reader.fault, words=keys.redact(reader.fault.words) or result.output)
    return None if reader.has_result else fault_of_exit(result.exit_code, result.output)
