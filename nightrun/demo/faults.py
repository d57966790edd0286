"""Faults on demand, wrapped around a model from outside, and a clock that does not make us wait."""

import itertools
import time
from collections.abc import Mapping

from ..core.types import AskModel, ModelError


def with_faults(model: AskModel, faults: Mapping[int, ModelError]) -> AskModel:
    """`model`, except that the calls numbered in `faults` (from 1) raise. The model never finds out."""
    calls = itertools.count(1)

    def ask(context: str) -> str:
        if fault := faults.get(next(calls)):
            raise fault
        return model(context)

    return ask


class SkippingClock:
    """Real time, except that a sleep moves the hands forward at once."""

    def __init__(self) -> None:
        self.skipped = 0.0

    def now(self) -> float:
        return time.monotonic() + self.skipped

    def sleep(self, seconds: float) -> None:
        self.skipped += seconds
