"""The stall slot, which detects a stall and intervenes: it rolls back, switches task, or halts and alerts."""

from typing import NoReturn

from ..core.types import NOTHING, Outcome, RunState, Step, Stop, Verdict, VerifyResult
from ..disk.events import InterventionEvent
from ..loop import handover, progress
from ..loop.alert import alert, waits_for_a_person
from ..loop.run import Run, Settings


def stall_signal(state: RunState, step: Step, result: VerifyResult, settings: Settings) -> str:
    """Return the reason why the run has stalled, or "" if it has not stalled."""
    if step.feature != NOTHING and result.verdict is Verdict.NOT_VERIFIED:
        return f"A retry cannot help, because a check cannot run. {result.reason}"
    if (failures := len(state.failures.get(step.feature, ()))) >= settings.max_failures:
        return f"The same claim failed {failures} times. {result.reason}"
    for path, edits in state.edits.items():
        if edits >= settings.max_edits:
            return f"{path} was changed {edits} times with no pass."
    if (idle := state.steps - state.last_progress) >= settings.patience:
        return f"No new green point in {idle} steps."
    return ""


def intervene(run: Run, step: Step, result: VerifyResult) -> str:
    """Intervene if the run has stalled, and return a message for the model. Fills the stall slot."""
    return act_on(run, stall_signal(run.state, step, result, run.settings))


def act_on(run: Run, signal: str) -> str:
    notice = ""
    if signal:
        if handover.is_dirty(run):
            handover.roll_back(run, signal)
        if run.assigned is None:
            halt(run, signal)  # with no assignment there is no other task to switch to
        switch_task(run, run.assigned.id, signal)
        notice = f"{run.assigned.id} is set aside for a person, and its changes are rolled back."
    if reason := waits_for_a_person(run.state):
        halt(run, reason)
    return notice


def switch_task(run: Run, feature_id: str, reason: str) -> None:
    progress.set_aside(run, feature_id, reason)
    run.log.add(
        InterventionEvent(
            kind="intervention", step=run.state.steps, action="switch task", feature=feature_id, reason=reason
        )
    )


def halt(run: Run, reason: str) -> NoReturn:
    alert(run, reason)
    raise Stop(Outcome.STALLED, reason)
