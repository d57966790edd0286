"""The words that every part of the harness shares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

AskModel = Callable[[str], str]
"""A model takes one string and returns one string. It knows only what the input string contains."""

# Markers: the phrases by which a context carries evidence.
DONE = "DONE"  # "F01 DONE": the feature is finished
OPEN = "OPEN"  # "F01 OPEN": it is not
WORK_ON = "Work on"  # "Work on F07": an assignment
RULE = "RULE:"  # starts a line that states a rule
TRY_FIRST = "Try the service before you change it."
SERVICE_UP = "the service is up"

# What a step can claim in place of one feature's id.
ALL = "all"
NOTHING = "-"


@dataclass(frozen=True)
class Feature:
    """One entry of the checklist."""

    id: str
    description: str
    passes: bool = False
    check: str = ""  # a shell command, for a product that has no checks of its own


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_VERIFIED = "not verified"  # no check ran, so nobody knows


class Cause(StrEnum):
    """Why a verdict is what it is, where code has to act on that. A reason is only ever for reading."""

    NO_CHECK = "no check"  # the feature has none, and its work broke no other feature


@dataclass(frozen=True)
class VerifyResult:
    verdict: Verdict
    reason: str = ""
    log_tail: str = ""
    cause: Cause | None = field(default=None, repr=False)  # only the gate for a real repository sets this


class Outcome(StrEnum):
    DONE = "done"
    STALLED = "stalled"
    BUDGET = "budget"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Action:
    """One tool call in a reply: `@tool argument`, then any fenced blocks."""

    tool: str
    argument: str = ""
    blocks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """One reply of the model, and its results."""

    number: int  # starts at 1, and does not restart in a new window
    feature: str  # the id of the feature that the model says it finished, or the constant ALL or NOTHING
    output: str = ""  # what the tools answered
    actions: tuple[Action, ...] = ()  # the tool calls that were carried out


@dataclass(frozen=True)
class RunState:
    """The record of progress."""

    task: str
    features: tuple[Feature, ...]
    windows: int = 0
    steps: int = 0
    green_point: str = ""  # the id of the newest verified commit
    last_progress: int = 0  # the step of the last pass or intervention
    edits: Mapping[str, int] = field(default_factory=dict)  # writes to each file since that step
    failures: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # open id -> reasons, oldest first
    set_aside: Mapping[str, str] = field(default_factory=dict)  # id -> why it needs a person
    outcome: Outcome | None = None  # None while a run is going, and after one was killed


class Stop(Exception):
    """The run is over. Raised by an operation, it passes through the loop."""

    def __init__(self, outcome: Outcome, reason: str = "") -> None:
        super().__init__(outcome, reason)
        self.outcome = outcome
        self.reason = reason

    def __str__(self) -> str:
        return self.reason or self.outcome


class HarnessError(Exception):
    """Input that the user has to fix. The message says what is wrong, where, and how to fix it."""


class ModelError(Exception):
    """The model gave no usable reply."""


class FatalError(ModelError):
    """Asking again cannot help: a bad key, no credit."""


class TransientError(ModelError):
    """Asking again may help: a rate limit, an overloaded server, a cut-off reply."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds that the server asked for, or 0


class CheckFailed(Exception):
    """The product is at fault. The message says what was expected and what happened."""


class CannotCheck(Exception):
    """The check could not run, so we do not know whether the product works."""


class Service(Protocol):
    """The product, as something that the gate can start and test."""

    def start(self) -> None:
        """Start the code on disk, and wait until it answers. Can raise the same errors as `check`."""

    def check(self, feature: Feature) -> None:
        """Test one feature end to end. Return if it works, else raise CheckFailed or CannotCheck."""

    def log_tail(self) -> str:
        """Return the last lines of the service's log, or "" after the service has stopped."""

    def stop(self) -> None:
        """Stop the service. This is safe at any time, even after a failed start."""


class Product(Service, Protocol):
    """What the agent is building."""

    def loads(self) -> VerifyResult:
        """Whether the code can be imported at all."""

    def smoke_test(self) -> VerifyResult:
        """Whether the service that `init.sh` started answers."""

    def fingerprint(self) -> str:
        """A digest of the product's code: equal digests mean equal code."""
