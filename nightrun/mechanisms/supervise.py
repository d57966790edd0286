"""The supervise slot, and a run's two ends: leaving a clean handover, and taking up a person's changes."""

from collections.abc import Callable

from ..core import git
from ..core.types import HarnessError, Outcome, Stop, TransientError, Verdict
from ..disk.checklist import committed_checklist, read_checklist, require_same_requirements, write_checklist
from ..disk.events import ChangesEvent
from ..loop import handover, progress
from ..loop.alert import ALERT_FILE
from ..loop.attempts import Backoff, Night
from ..loop.run import Run
from ..supervisor import supervise
from . import checklist


def supervised(run: Run, loop: Callable[[], None], backoff: Backoff | None = None) -> Stop:
    """The supervise slot. It leaves the green point behind, so any later change is a person's."""
    night = Night(run, loop)
    outcome = supervise(night, backoff or Backoff())
    if night.is_dirty():
        night.roll_back()
    if isinstance(night.fault, TransientError):
        out_of_time = outcome is Outcome.BUDGET
        why = "No time is left for another attempt." if out_of_time else "The retries are used up."
        return Stop(outcome, f"{why} {night.reason}")
    return Stop(outcome, night.reason or "The time is used up.")


def load(run: Run) -> None:
    """The load slot. After a kill there is no outcome, and the supervisor clears away the debris."""
    checklist.load(run)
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
    progress.reach_green_point(run, git.head(run.work))
    try_again(run)
    run.log.add(ChangesEvent(kind="changes", step=run.state.steps, commit=run.state.green_point))


def try_again(run: Run) -> None:
    progress.start_afresh(run)
    (run.home / ALERT_FILE).unlink(missing_ok=True)
