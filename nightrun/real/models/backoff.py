"""Retries a failed request, by running Day 7's supervisor around that single request.

In the course, the supervisor runs around the whole loop, so a rate limit loses the window and the unfinished
feature. Here a rate limit only causes a wait. The SDKs' own retries are off, and this module handles every
TransientError.
"""

import math
import re
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from ...core.types import Outcome, Stop, TransientError
from ...disk.events import read_outline
from ...loop.attempts import Backoff, Night
from ...loop.run import Run
from ...supervisor import supervise
from ..config import Config

T = TypeVar("T")

AT_FIRST = 3  # retries until something has worked: the cause is likely a mistake, and the user still there
ALL_NIGHT = sys.maxsize  # retries
_NAMED = 60  # seconds. A service that asks for so long a wait knows the key, so there is no mistake
_GLANCE = 5  # seconds between looks at the clock
_NUMBERED = re.compile(r"\w*\d\w*")  # times and request ids differ from one fault to the next


def retries_of(config: Config) -> int:
    return ALL_NIGHT if config.retries is None else config.retries


def sleep_by_the_clock(seconds: float) -> None:
    """Wait until `seconds` have passed on the wall clock.

    `time.sleep` does not count the time while a laptop sleeps, but a provider's limit does.
    """
    until = time.time() + seconds
    while seconds > 0:
        time.sleep(nap := min(seconds, _GLANCE))
        seconds = min(seconds - nap, until - time.time())


def _outlasts_a_run(run: Run, reason: str) -> bool:
    """Return whether an earlier run had this same fault after its last step.

    If it did, the fault is not a new mistake in the settings of the resumed run.
    """
    reasons: list[str] = []
    after_a_step = False
    for event in read_outline(run.home):
        if event["kind"] == "step":
            reasons, after_a_step = [], True
        elif event["kind"] == "start":
            after_a_step = False
        elif event["kind"] == "fault" and after_a_step:
            reasons.append(_NUMBERED.sub("", event["reason"]))
    return _NUMBERED.sub("", reason) in reasons


class GaveUp(Stop):
    """The fault is fatal, or continued after all the retries."""

    def __init__(self, reason: str) -> None:
        super().__init__(Outcome.CRASHED, reason)


class _Request(Night):
    """One request, as the `Night` that the supervisor attempts."""

    def __init__(self, run: Run, request: Callable[[], None], backoff: "RequestBackoff") -> None:
        super().__init__(run, request)
        self._backoff = backoff
        self._allowance = min(backoff.within, run.seconds_left())
        self._waits = 0

    def is_dirty(self) -> bool:
        return False  # a request leaves nothing to roll back

    def seconds_left(self) -> float:
        return min(super().seconds_left(), self._allowance)

    def sleep(self, seconds: float) -> None:
        self._waits += 1
        self._backoff.has_worked |= self.named_wait() >= _NAMED
        if self._waits > AT_FIRST and not self._backoff.has_worked:
            if not _outlasts_a_run(self._run, self.reason):
                raise GaveUp(self.reason)
            self._backoff.has_worked = True
        self._allowance -= seconds
        super().sleep(seconds)

    def named_wait(self) -> float:
        return self.fault.retry_after if isinstance(self.fault, TransientError) else 0


class RequestBackoff:
    """Sends a request again after a temporary fault, with longer and longer waits."""

    def __init__(self, retries: int, longest: float = Backoff.longest, within: float = math.inf) -> None:
        """Set up the waits. `within` limits the seconds spent retrying a request that is optional."""
        # `first` is a whole number, since a float cannot be doubled for as long as an outage can last.
        self._waits = Backoff(retries, first=2, longest=longest)
        self.within = within
        self.has_worked = False

    def attempt(self, run: Run, request: Callable[[], T]) -> T:
        """Return what `request` returns. Raises Stop if it cannot succeed within the retries and the time."""
        answers: list[T] = []
        night = _Request(run, lambda: answers.append(request()), self)
        outcome = supervise(night, self._waits)
        if answers:
            return answers[0]
        if outcome is Outcome.CRASHED or self.within < run.seconds_left():
            raise GaveUp(night.reason)
        if night.reason and not night.fault:  # the request itself stopped the night, and has said why
            raise Stop(outcome, night.reason)
        if night.named_wait() > max(run.seconds_left(), _NAMED):
            hours = night.named_wait() / 3600
            raise Stop(
                outcome,
                f"The provider's limit lasts for another {hours:,.1f} h, which is longer than this run has "
                f"left. {night.reason}",
            )
        raise Stop(outcome, f"The time is used up. {night.reason}".strip())
