"""Ending a run as stalled. Whatever does so calls `halt`, which leaves word for a person."""

from typing import NoReturn

from ..core.types import Outcome, Stop
from ..disk.events import InterventionEvent
from ..disk.notes import read_optional
from ..disk.state import write_atomically
from .run import Run

ALERT_FILE = "ALERT.txt"


def halt(run: Run, reason: str) -> NoReturn:
    lines = [reason, *(f"{feature}: {why}" for feature, why in run.state.set_aside.items())]
    alert, path = "\n".join(lines) + "\n", run.home / ALERT_FILE
    if read_optional(path) != alert:  # a resume with nothing mended has no news
        write_atomically(path, alert)
        run.log.add(
            InterventionEvent(
                kind="intervention", step=run.state.steps, action="halt and alert", reason=reason
            )
        )
    raise Stop(Outcome.STALLED, reason)


def halt_if_the_rest_is_set_aside(run: Run) -> None:
    state = run.state
    if state.set_aside and all(f.passes or f.id in state.set_aside for f in state.features):
        halt(run, f"A person is needed for {', '.join(state.set_aside)}.")
