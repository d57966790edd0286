"""Asking again, in one layer: Day 7's supervisor around a single request.

Around the whole loop, as in the course, a rate limit would cost the window and the half-built feature.
Here it costs only the wait. The SDKs' own retries are off, and no TransientError gets past this module.
"""

from collections.abc import Callable
from typing import TypeVar

from ...core.types import Outcome, Stop
from ...loop.attempts import Backoff, Night
from ...loop.run import Run
from ...supervisor import supervise

T = TypeVar("T")

AT_FIRST = 3  # retries until something has worked: the cause is likely a mistake, and the user still there


class _Request(Night):
    def is_dirty(self) -> bool:
        return False  # a request leaves nothing to roll back


class GaveUp(Stop):
    """The fault is fatal, or outlasted the retries."""

    def __init__(self, reason: str) -> None:
        super().__init__(Outcome.CRASHED, reason)


class Patience:
    def __init__(self, retries: int) -> None:
        self._retries = retries
        self.has_worked = False

    def attempt(self, run: Run, request: Callable[[], T]) -> T:
        answers: list[T] = []
        night = _Request(run, lambda: answers.append(request()))
        retries = self._retries if self.has_worked else min(self._retries, AT_FIRST)
        outcome = supervise(night, Backoff(retries=retries))
        if answers:
            return answers[0]
        if outcome is Outcome.CRASHED:
            raise GaveUp(night.reason)
        raise Stop(outcome, f"The time is used up. {night.reason}".strip())
