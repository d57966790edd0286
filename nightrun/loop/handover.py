"""Keep git and the state consistent at a green point, after a rollback, and after a crash."""

from dataclasses import replace

from ..core import git
from ..core.types import Verdict
from ..disk.checklist import committed_checklist
from ..disk.events import GreenEvent, InterventionEvent, StepEvent, read_outline, select
from . import progress
from .run import Run


def adopt(run: Run, green_point: str, feature_id: str = "") -> None:
    """Record a commit as the green point, and copy the flags of its checklist into the state."""
    passing = _passing(run, green_point)
    progress.take_checklist(run, (replace(f, passes=f.id in passing) for f in run.state.features))
    progress.reach_green_point(run, green_point)
    if feature_id:
        run.log.add(GreenEvent(kind="green", step=run.state.steps, feature=feature_id, commit=green_point))


def is_dirty(run: Run) -> bool:
    """Return whether the work directory differs from the green point."""
    return git.is_dirty(run.work) or git.head(run.work) != run.state.green_point


def roll_back(run: Run, reason: str) -> None:
    """Return to the green point. The discarded work stays in git, so that the user can look at it."""
    step = run.state.steps
    kept = git.snapshot(run.work, f"discarded-step-{step}")
    git.roll_back(run.work, run.state.green_point)
    run.log.add(
        InterventionEvent(kind="intervention", step=step, action="roll back", reason=reason, kept=kept)
    )


def reconcile(run: Run) -> None:
    """Update the state from the newest commit, if the run crashed after committing and before saving.

    We believe the commit because it was made first and contains the work itself. But anyone can commit,
    so there are two conditions. The event log must show that the commit's feature passed, and the commit
    must not change any other flag. (The event log is written before both the commit and the state.)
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
