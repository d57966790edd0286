"""The whole harness, with every slot filled, and a night on notekeeper to try it on."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from . import checklist, claims, fitting, guard, handover, opening, resume, stall, startup, state, tools
from .core.types import ModelError, TransientError
from .faults import SkippingClock, with_faults
from .initializer import initialize
from .run import Run, Settings
from .scenario import TASK_WITH_TRIAL, notekeeper_run
from .slots import Slots

HARNESS = Slots(
    state=opening.open_from_disk,
    init=startup.start_up,
    checklist=checklist.assign,
    gate=claims.check_claim,
    stall=stall.intervene,
    compaction=fitting.compact_when_full,
    guard=guard.refuse,
    supervise=resume.supervised,
    tools=tools.TOOLS,
    load=resume.load,
    save=state.save,
    inspect=checklist.refuse_edits,
    commit=handover.commit,
)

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
    """A night on notekeeper with injected faults, ready to launch or, if `home` holds one, to resume."""
    run = notekeeper_run(home, slots, settings or Settings(), TASK_WITH_TRIAL, initialize)
    clock = SkippingClock()
    return replace(run, model=with_faults(run.model, faults), now=clock.now, sleep=clock.sleep)
