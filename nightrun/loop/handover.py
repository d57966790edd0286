"""Keeping git and the state in step: green points, rollback, and the start after a crash."""

from dataclasses import replace

from ..core import git
from ..core.types import Verdict
from ..disk.checklist import committed_checklist
from ..disk.events import GreenEvent, InterventionEvent, StepEvent, read_outline, select
from . import progress
from .run import Run


def adopt(run: Run, green_point: str, feature_id: str = "") -> None:
    """From here on, what passes is what the committed checklist says."""
    passing = _passing(run, green_point)
    progress.take_checklist(run, (replace(f, passes=f.id in passing) for f in run.state.features))
    progress.reach_green_point(run, green_point)
    if feature_id:
        run.log.add(GreenEvent(kind="green", step=run.state.steps, feature=feature_id, commit=green_point))


def is_dirty(run: Run) -> bool:
    """Whether the work directory holds anything that the green point does not."""
    return git.is_dirty(run.work) or git.head(run.work) != run.state.green_point


def roll_back(run: Run, reason: str) -> None:
    """Return to the green point. What is discarded stays in git, for a person to look at."""
    step = run.state.steps
    kept = git.snapshot(run.work, f"discarded-step-{step}")
    git.roll_back(run.work, run.state.green_point)
    run.log.add(
        InterventionEvent(kind="intervention", step=step, action="roll back", reason=reason, kept=kept)
    )


def reconcile(run: Run) -> None:
    """After a crash between the commit and the state write, the commit wins.

    It was made first and holds the work itself. But anyone can commit, so it counts only if the
    event log, which is written before either, shows that its feature passed, and no other flag moved.
    """
    head = git.head(run.work)
    if not run.state.green_point:
        adopt(run, head)
        return
    events = read_outline(run.home)
    steps = select(events, StepEvent)
    if not steps or steps[-1]["number"] <= run.state.steps:
        return
    last = steps[-1]
    committed = (
        last["verdict"] == Verdict.PASSED
        and head != run.state.green_point
        and _passing(run, head) == _passing(run, run.state.green_point) | {last["feature"]}
    )
    progress.catch_up(run, last["number"], passed=last["feature"] if committed else "")
    if committed:
        logged = any(green["commit"] == head for green in select(events, GreenEvent))
        adopt(run, head, "" if logged else last["feature"])


def _passing(run: Run, commit: str) -> set[str]:
    return {entry["id"] for entry in committed_checklist(run.work, commit) if entry.get("passes")}
