"""The supervise slot, and the load slot that accepts the changes that a human made between two runs."""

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
    """Run the loop under the supervisor, and return how it ended. Fills the supervise slot.

    It leaves the work directory at the last green point, so any later change must come from a human.
    """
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
    """Load the state, and accept the changes that a human made after the last run. Fills the load slot.

    After a kill the state has no outcome. The changes are then unfinished work, and are rolled back.
    """
    checklist.load(run)
    if run.state.outcome is not None and handover.is_dirty(run):
        accept_changes(run)


def accept_changes(run: Run) -> None:
    """Commit a human's changes as a green point, and reopen the features that were set aside."""
    trusted = committed_checklist(run.work, run.state.green_point)
    require_same_requirements(trusted, read_checklist(run.work))
    if passing := [feature for feature in run.state.features if feature.passes]:
        result = run.slots.gate(run, passing[0].id)  # the gate also tests all other green features
        if result.verdict is not Verdict.PASSED:
            raise HarnessError(
                f"The changes in {run.work} cannot become a green point: {result.reason}\n"
                "Your changes are still there. Fix or undo them, then run again."
            )
    write_checklist(run.work, trusted)  # only a check may mark a feature as passing
    if git.is_dirty(run.work):
        git.commit_all(run.work, "Take in a person's changes")
    progress.reach_green_point(run, git.head(run.work))
    try_again(run)
    run.log.add(ChangesEvent(kind="changes", step=run.state.steps, commit=run.state.green_point))


def try_again(run: Run) -> None:
    progress.start_afresh(run)
    (run.home / ALERT_FILE).unlink(missing_ok=True)
