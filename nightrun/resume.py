"""The two ends of a supervised run: leaving a clean handover, and taking up a person's changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from . import handover
from .attempts import Backoff, Night
from .checklist import committed_checklist, read_checklist, require_same_requirements, write_checklist
from .core import git
from .core.types import HarnessError, Outcome, Stop, TransientError, Verdict
from .run import Run
from .stall import ALERT_FILE, halt
from .supervisor import supervise


def supervised(run: Run, loop: Callable[[], None], backoff: Backoff | None = None) -> Stop:
    """The supervise slot. It leaves the green point behind, so any later change is a person's."""
    night = Night(run, loop)
    outcome = supervise(night, backoff or Backoff())
    if night.is_dirty():
        night.roll_back()
    if outcome is Outcome.STALLED and not (run.home / ALERT_FILE).exists():
        with suppress(Stop):  # a kill came before the alert, or the check before exit failed
            halt(run, night.reason)
    if isinstance(night.fault, TransientError):
        why = (
            "No time is left for another attempt."
            if outcome is Outcome.BUDGET
            else "The retries are used up."
        )
        return Stop(outcome, f"{why} {night.reason}")
    return Stop(outcome, night.reason or "The time is used up.")


def load(run: Run) -> None:
    """The load slot. After a kill there is no outcome, and the supervisor clears away the debris."""
    handover.load(run)
    if run.state.outcome is not None and handover.is_dirty(run):
        accept_changes(run)


def accept_changes(run: Run) -> None:
    """Make a person's changes a green point, and give the features set aside another try."""
    trusted = committed_checklist(run.work, run.state.green_point)
    require_same_requirements(trusted, read_checklist(run.work))
    if passing := [feature for feature in run.state.features if feature.passes]:
        result = run.slots.gate(run, passing[0].id)  # the gate tries the other green features with it
        if result.verdict is not Verdict.PASSED:
            raise HarnessError(
                f"The changes in {run.work} cannot become a green point: {result.reason}\n"
                "They are still there. Mend or undo them, then run again."
            )
    write_checklist(run.work, trusted)  # a flag is flipped by a check, not by hand
    if git.is_dirty(run.work):
        git.commit_all(run.work, "Take in a person's changes")
    run.state = replace(run.state, green_point=git.head(run.work))
    try_again(run)
    run.log.append("changes", step=run.state.steps, commit=run.state.green_point)


def try_again(run: Run) -> None:
    run.state = replace(run.state, failures={}, set_aside={}, edits={}, last_progress=run.state.steps)
    (run.home / ALERT_FILE).unlink(missing_ok=True)
