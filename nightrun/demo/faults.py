"""The fault injector, which makes chosen calls to a model fail, and a clock that skips waits."""

import itertools
import time
from collections.abc import Mapping

from ..core.types import AskModel, ModelError


def with_faults(model: AskModel, faults: Mapping[int, ModelError]) -> AskModel:
    """Wrap `model` so that call number n raises `faults[n]`, if there is one. The first call is number 1."""
    calls = itertools.count(1)

    def ask(context: str) -> str:
        if fault := faults.get(next(calls)):
            raise fault
        return model(context)

    return ask


class SkippingClock:
    """A clock that follows real time, except that `sleep` moves it forward without waiting."""

    def __init__(self) -> None:
        self.skipped = 0.0

    def now(self) -> float:
        return time.monotonic() + self.skipped

    def sleep(self, seconds: float) -> None:
        self.skipped += seconds
