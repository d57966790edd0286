"""All the functions that change a run's state. No other module assigns to `run.state`."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ..core.types import NOTHING, Feature, Outcome, RunState, Step, Verdict, VerifyResult
from .run import Run


def take_up(run: Run, saved: RunState) -> None:
    """Continue from a state that was read from disk."""
    run.state = saved


def begin(run: Run) -> None:
    """Clear the outcome until `end` sets it. If the next run finds no outcome, this run was killed."""
    run.state = replace(run.state, outcome=None)


def end(run: Run, outcome: Outcome) -> None:
    run.state = replace(run.state, outcome=outcome)


def open_window(run: Run) -> None:
    run.state = replace(run.state, windows=run.state.windows + 1)


def take_step(run: Run, step: Step, result: VerifyResult) -> None:
    run.state = after_step(run.state, step, result)


def catch_up(run: Run, steps: int, passed: str = "") -> None:
    """Add the steps that were not saved before a crash, and mark the feature `passed` as passing."""
    run.state = replace(run.state, steps=steps)
    if passed:
        run.state = after_pass(run.state, passed)


def reach_green_point(run: Run, commit: str) -> None:
    run.state = replace(run.state, green_point=commit)


def take_checklist(run: Run, features: Iterable[Feature], task: str | None = None) -> None:
    """Replace the state's features and their flags with this list."""
    run.state = replace(run.state, features=tuple(features), task=run.state.task if task is None else task)


def set_aside(run: Run, feature_id: str, reason: str) -> None:
    """Skip a feature until a human looks at it. Reset the stall counters for the next feature."""
    aside = {**run.state.set_aside, feature_id: reason}
    run.state = replace(run.state, set_aside=aside, edits={}, last_progress=run.state.steps)


def take_back(run: Run, feature_id: str) -> None:
    """Stop setting a feature aside, so that the agent tries it again. Its failures stay in the state."""
    aside = {other: reason for other, reason in run.state.set_aside.items() if other != feature_id}
    run.state = replace(run.state, set_aside=aside)


def reopen(run: Run, reasons: Mapping[str, str]) -> None:
    """Mark features that passed earlier as failing. The next window's opening shows the reasons."""
    features = tuple(replace(f, passes=False) if f.id in reasons else f for f in run.state.features)
    failures = {**run.state.failures, **{name: (reason,) for name, reason in reasons.items()}}
    run.state = replace(run.state, features=features, failures=failures, last_progress=run.state.steps)


def forget_failures(run: Run, feature_id: str) -> None:
    run.state = replace(run.state, failures=_failures_without(run.state, feature_id))


def try_anew(run: Run, feature_ids: Collection[str]) -> None:
    """Forget these features' failures, and stop setting them aside, because the user gave new input."""
    failures = {name: why for name, why in run.state.failures.items() if name not in feature_ids}
    aside = {name: why for name, why in run.state.set_aside.items() if name not in feature_ids}
    run.state = replace(
        run.state, failures=failures, set_aside=aside, edits={}, last_progress=run.state.steps
    )


def start_afresh(run: Run) -> None:
    """Forget all failures, and stop setting any feature aside, because the user has looked at the run."""
    run.state = replace(run.state, failures={}, set_aside={}, edits={}, last_progress=run.state.steps)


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
        failures=_failures_without(state, feature_id),
        edits={},
        last_progress=state.steps,
    )


def _failures_without(state: RunState, feature_id: str) -> dict[str, tuple[str, ...]]:
    return {other: reasons for other, reasons in state.failures.items() if other != feature_id}
