"""Classifies the failures of an agent's call by whether waiting can help."""

import re
import time
from dataclasses import dataclass
from enum import Enum, auto

from ..providers.chat import PromptTooLong
from ..providers.failures import classify
from ..providers.resets import seconds_to_reset

_LAST_LINES = 3
_NOT_STARTED = (126, 127)  # the shell's codes for a program that it cannot find or run
_NO_ACCESS = re.compile(
    r"failed to authenticate|not logged in|(log|sign) ?in again|please (log|sign) ?in"
    r"|(invalid|incorrect) (x-)?api.key|api key (is )?(missing|not valid)|401 unauthorized"
    r"|credit balance is too low|insufficient_quota",
    re.IGNORECASE,
)


class Kind(Enum):
    LIMIT = auto()  # a usage or rate limit. Whoever meets one has a key or a login that works
    OUTAGE = auto()  # the provider is down, or cannot be reached
    UNEXPLAINED = auto()
    NO_ACCESS = auto()  # the key or the login was refused, or there is no credit
    LASTING = auto()  # an unknown model, a refusal, a safety stop, or a program that cannot start


@dataclass(frozen=True)
class Fault:
    kind: Kind
    words: str  # the program's own
    seconds: float = 0  # until the limit ends, or 0 if no end is named

    @property
    def passes(self) -> bool:
        """Whether the fault is known to be temporary."""
        return self.kind in (Kind.LIMIT, Kind.OUTAGE)

    @property
    def lasts(self) -> bool:
        """Whether the fault is known to continue until a human acts."""
        return self.kind in (Kind.NO_ACCESS, Kind.LASTING)


def limit(words: str) -> Fault:
    return Fault(Kind.LIMIT, words, seconds_to_reset(words, time.time()))


def fault_in_words(words: str, otherwise: Kind = Kind.UNEXPLAINED) -> Fault:
    """Return the fault behind an error message that came with no code."""
    if (named := limit(words)).seconds:
        return named
    return Fault(Kind.NO_ACCESS if _NO_ACCESS.search(words) else otherwise, words)


def fault_of_status(status: int, words: str) -> Fault | None:
    """Return the fault that a provider's HTTP status indicates.

    Return None if the conversation became too long for the model's window. That call counts as a normal step.
    """
    if isinstance(classify(status, words, {}), PromptTooLong):
        return None
    if status in (401, 402):
        return Fault(Kind.NO_ACCESS, words)
    if status in (403, 404):
        return Fault(Kind.LASTING, words)
    if status == 429:
        return fault_in_words(words, Kind.LIMIT)
    # Any other 4xx may come from something in that one conversation.
    return fault_in_words(words, Kind.OUTAGE if status == 408 or status >= 500 else Kind.UNEXPLAINED)


def fault_of_exit(exit_code: int | None, output: str) -> Fault | None:
    """Return the fault of a call about which only its exit code and its last lines are known."""
    if exit_code == 0:
        return None
    words = "\n".join([line for line in output.splitlines() if line.strip()][-_LAST_LINES:])
    if exit_code is None:  # a call that ran out of time was printing its work, and no verdict on itself
        return Fault(Kind.UNEXPLAINED, words)
    return Fault(Kind.LASTING, words) if exit_code in _NOT_STARTED else fault_in_words(words)
