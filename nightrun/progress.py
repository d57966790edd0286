"""How one step changes the state."""

from collections import Counter
from dataclasses import replace

from .core.types import NOTHING, RunState, Step, Verdict, VerifyResult


def after_step(state: RunState, step: Step, result: VerifyResult) -> RunState:
    state = replace(state, steps=step.number)
    if result.verdict is Verdict.PASSED:
        return after_pass(state, step.feature)
    edited = {action.argument for action in step.actions if action.tool in ("write", "edit")}
    state = replace(state, edits=dict(Counter(state.edits) + Counter(edited)))
    if step.feature == NOTHING:
        return state
    reasons = (*state.failures.get(step.feature, ()), result.reason)
    return replace(state, failures={**state.failures, step.feature: reasons})


def after_pass(state: RunState, feature_id: str) -> RunState:
    return replace(
        state,
        features=tuple(replace(f, passes=True) if f.id == feature_id else f for f in state.features),
        failures={other: reasons for other, reasons in state.failures.items() if other != feature_id},
        edits={},
        last_progress=state.steps,
    )
