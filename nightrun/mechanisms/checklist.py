"""The checklist slot, which assigns one feature at a time, and the slots that commit a green point."""

from ..core import git
from ..core.types import ALL, Feature, Outcome, Stop, Verdict, VerifyResult
from ..disk.checklist import (
    ChecklistError,
    committed_checklist,
    read_checklist,
    require_same_requirements,
    write_checklist,
)
from ..disk.events import RefusalEvent
from ..disk.notes import CHECKLIST_FILE
from ..green import commit_green_point
from ..loop import handover
from ..loop.alert import waits_for_a_person
from ..loop.run import Run
from . import state


def assign(run: Run) -> Feature:
    """Return the first open feature. If there is no open feature, end the run. Fills the checklist slot."""
    for feature in run.state.features:
        if not feature.passes and feature.id not in run.state.set_aside:
            return feature
    if reason := waits_for_a_person(run.state):
        raise Stop(Outcome.STALLED, reason)
    result = run.slots.gate(run, ALL)
    if result.verdict is not Verdict.PASSED:
        raise Stop(Outcome.STALLED, f"The check before exit did not pass. {result.reason}")
    raise Stop(Outcome.DONE, "Every feature on the checklist passes.")


def refuse_edits(run: Run) -> str:
    """Restore the checklist if a step changed its requirements. Fills the inspect slot."""
    trusted = committed_checklist(run.work, run.state.green_point)
    try:
        require_same_requirements(trusted, read_checklist(run.work))
    except ChecklistError as error:
        write_checklist(run.work, trusted)
        step, action = run.state.steps + 1, f"edit {CHECKLIST_FILE}"
        run.log.add(RefusalEvent(kind="refusal", step=step, action=action, reason=str(error)))
        return f"{error} The checklist was put back."
    return ""


def commit(run: Run, feature_id: str, result: VerifyResult) -> None:
    """Commit a green point, and update the state to match it. Fills the commit slot."""
    if git.head(run.work) != run.state.green_point:
        _undo_committed_flags(run)
    if green_point := commit_green_point(run.work, feature_id, result):
        handover.adopt(run, green_point, feature_id)


def load(run: Run) -> None:
    """Load the state, and update it to match git. Fills the load slot."""
    state.load(run)
    git.clear_stale_locks(run.work)  # we have the folder's lock, so no other run is using git
    handover.reconcile(run)


def _undo_committed_flags(run: Run) -> None:
    """Restore the checklist of the last green point, in case the agent committed its own version."""
    write_checklist(run.work, committed_checklist(run.work, run.state.green_point))
    if git.command(run.work, "status", "--porcelain", "--", CHECKLIST_FILE):
        git.commit_all(run.work, "Put back the checklist of the last green point")
