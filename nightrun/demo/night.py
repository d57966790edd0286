"""A whole night on notekeeper, for testing the complete harness."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..core.types import ModelError, TransientError
from ..loop.run import Run, Settings
from ..loop.slots import Slots
from ..night import HARNESS
from .faults import SkippingClock, with_faults
from .initializer import initialize
from .scenario import TASK_WITH_TRIAL, notekeeper_run

FAULTS: Mapping[int, ModelError] = {
    9: TransientError("429: too many requests", retry_after=20),
    10: TransientError("503: the server is overloaded"),
    50: TransientError("The reply was cut off."),
}


def whole_night(
    home: Path,
    slots: Slots = HARNESS,
    settings: Settings | None = None,
    faults: Mapping[int, ModelError] = FAULTS,
) -> Run:
    """Return a night with injected faults, ready to launch. If `home` has a night, launching resumes it."""
    run = notekeeper_run(home, slots, settings or Settings(), TASK_WITH_TRIAL, initialize)
    clock = SkippingClock()
    return replace(run, model=with_faults(run.model, faults), now=clock.now, sleep=clock.sleep)
