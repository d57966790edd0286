"""Keeping git and the state in step: green points, rollback, and the start after a crash."""

from dataclasses import replace

from . import state
from .checklist import committed_checklist
from .core import git
from .core.types import Verdict, VerifyResult
from .events import read_events
from .green import commit_green_point
from .progress import after_pass
from .run import Run


def commit(run: Run, feature_id: str, result: VerifyResult) -> None:
    """The commit slot."""
    if green_point := commit_green_point(run.work, feature_id, result):
        _adopt(run, green_point, feature_id)


def is_dirty(run: Run) -> bool:
    """Whether the work directory holds anything that the green point does not."""
    return git.is_dirty(run.work) or git.head(run.work) != run.state.green_point


def roll_back(run: Run, reason: str) -> None:
    """Return to the green point. What is discarded stays in git, for a person to look at."""
    discarded = git.snapshot(run.work, f"discarded-step-{run.state.steps}")
    git.roll_back(run.work, run.state.green_point)
    run.log.append("intervention", step=run.state.steps, action="roll back", reason=reason, kept=discarded)


def load(run: Run) -> None:
    """The load slot: pick up the state, and bring it level with git."""
    state.load(run)
    git.clear_stale_locks(run.work)  # we hold the folder's lock, so no git of ours is running
    reconcile(run)


def reconcile(run: Run) -> None:
    """After a crash between the commit and the state write, the commit wins.

    It was made first and holds the work itself. But anyone can commit, so it counts only if the
    event log, which is written before either, shows that its feature passed.
    """
    head = git.head(run.work)
    if not run.state.green_point:
        _adopt(run, head)
        return
    steps = [event for event in read_events(run.home) if event["kind"] == "step"]
    if not steps or steps[-1]["number"] <= run.state.steps:
        return
    last = steps[-1]
    run.state = replace(run.state, steps=last["number"])
    if last["verdict"] == Verdict.PASSED and head != run.state.green_point:
        run.state = after_pass(run.state, last["feature"])
        _adopt(run, head, last["feature"])


def _adopt(run: Run, green_point: str, feature_id: str = "") -> None:
    """From here on, what passes is what the committed checklist says."""
    passing = {entry["id"] for entry in committed_checklist(run.work, green_point) if entry.get("passes")}
    features = tuple(replace(feature, passes=feature.id in passing) for feature in run.state.features)
    run.state = replace(run.state, features=features, green_point=green_point)
    if feature_id:
        run.log.append("green", step=run.state.steps, feature=feature_id, commit=green_point)
