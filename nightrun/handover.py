"""Keeping git and the state in step: green points, rollback, and the start after a crash."""

from dataclasses import replace

from . import state
from .checklist import committed_checklist, write_checklist
from .core import git
from .core.types import Verdict, VerifyResult
from .events import read_events
from .green import commit_green_point
from .initializer import CHECKLIST_FILE
from .progress import after_pass
from .run import Run


def commit(run: Run, feature_id: str, result: VerifyResult) -> None:
    """The commit slot."""
    if git.head(run.work) != run.state.green_point:
        _undo_committed_flags(run)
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
    event log, which is written before either, shows that its feature passed, and no other flag moved.
    """
    head = git.head(run.work)
    if not run.state.green_point:
        _adopt(run, head)
        return
    events = read_events(run.home)
    steps = [event for event in events if event["kind"] == "step"]
    if not steps or steps[-1]["number"] <= run.state.steps:
        return
    last = steps[-1]
    run.state = replace(run.state, steps=last["number"])
    if last["verdict"] != Verdict.PASSED or head == run.state.green_point:
        return
    if _passing(run, head) == _passing(run, run.state.green_point) | {last["feature"]}:
        run.state = after_pass(run.state, last["feature"])
        logged = any(event["kind"] == "green" and event["commit"] == head for event in events)
        _adopt(run, head, "" if logged else last["feature"])


def _undo_committed_flags(run: Run) -> None:
    """An agent with a shell can commit too. Its commits stay, but its version of the checklist does not."""
    write_checklist(run.work, committed_checklist(run.work, run.state.green_point))
    if git.command(run.work, "status", "--porcelain", "--", CHECKLIST_FILE):
        git.commit_all(run.work, "Put back the checklist of the last green point")


def _passing(run: Run, commit: str) -> set[str]:
    return {entry["id"] for entry in committed_checklist(run.work, commit) if entry.get("passes")}


def _adopt(run: Run, green_point: str, feature_id: str = "") -> None:
    """From here on, what passes is what the committed checklist says."""
    passing = _passing(run, green_point)
    features = tuple(replace(feature, passes=feature.id in passing) for feature in run.state.features)
    run.state = replace(run.state, features=features, green_point=green_point)
    if feature_id:
        run.log.append("green", step=run.state.steps, feature=feature_id, commit=green_point)
