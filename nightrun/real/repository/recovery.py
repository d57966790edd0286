"""What the last run left: a worktree that a person has edited, a killed step, or an earlier release's run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from ...core.types import HarnessError, Verdict
from ...disk.events import ChangesEvent, GreenEvent, StepEvent, read_events, select
from ...disk.folder import WORK
from ...loop import handover, progress
from ...loop.run import Run
from ...tools.strays import end_marked
from . import worktree
from .history import REF
from .home import BRANCH, remove
from .product import Repository
from .proof import Outfit
from .protection import BY_HAND
from .tree import Tree
from .verdicts import discard

TIDY = "tidy"  # a file in the run's folder: the worktree was left whole, so a change there is a person's
_KILLED = "The last run was killed in the middle of a step."


@dataclass(frozen=True)
class Recovery:
    repo: Path
    product: Repository
    outfit: Outfit
    tell: Callable[[str], None]

    def take_over(self, run: Run) -> Path | None:
        """Deal with what the last run left. Returns git's folder for its worktree, if that still serves."""
        work, own = worktree.last_folder(run.home), worktree.registration(run.home)
        # An earlier release kept it here, and let the agent move the branch.
        released = work == run.home / WORK
        tidy = run.state.outcome is not None if released else (run.home / TIDY).exists()
        if work and not released:
            end_marked(work.parent.name)
        keep = bool(work and work.is_dir() and (tidy or released))  # it may hold a person's files
        if work and work.is_dir() and own and worktree.commit_of(self.repo, REF):
            self.product.tree = tree = Tree(work, own, self.outfit.history)
            tree.reattach()
            if tidy:
                self._take_in_edits(run, tree)
            if tidy and not released:
                return own
            if not tidy and (run.state.green_point if released else tree.lent.exists()):
                self._recover(run, released)
            keep = released and (not run.state.green_point or bool(tree.left_out()))
            if released:
                remove(tree.lent)
        (run.home / TIDY).unlink(missing_ok=True)
        # Not even a process that escaped the kill can write into the next one.
        if aside := worktree.throw_away(self.repo, run.home, keep):
            self.tell(f"The worktree is made anew. What the old one held is in {aside}.")
        return None

    def _recover(self, run: Run, released: bool) -> None:
        if not released:
            self.catch_up(run)
        elif worktree.commit_of(run.work, run.state.green_point):
            git.command(run.work, "symbolic-ref", "HEAD", REF)
            handover.reconcile(run)
            git.command(run.work, "update-ref", REF, run.state.green_point)
        for lock in run.home.parent.glob("refs/nightrun/*.lock"):
            lock.unlink()
        try:
            discard(run, self.product, _KILLED)
        except (git.GitError, OSError) as error:  # the folder is about to go, so it need not be mended
            self.tell(f"The unfinished work of the last run could not be kept: {error}")

    def _take_in_edits(self, run: Run, tree: Tree) -> None:
        if git.branch(tree.work) != BRANCH or worktree.commit_of(tree.work, "MERGE_HEAD"):
            raise HarnessError(
                f"{tree.work} is in the middle of a merge, or is not on the branch {BRANCH}. "
                "Finish what you began there, and run again."
            )
        tree.changes = tree.look()
        if nested := [name for name in tree.changes.new if name.endswith("/")]:
            raise HarnessError(
                f"{tree.work / nested[0]} is a repository of its own, which no commit can hold. "
                "Move it away, or remove its .git, and run again."
            )
        if tree.changes.paths:
            commit = tree.commit(BY_HAND)
            if git.command(tree.work, "diff-tree", "--name-only", "HEAD", commit):
                git.command(tree.work, "update-ref", REF, commit)
                run.log.add(ChangesEvent(kind="changes", step=run.state.steps, commit=commit))

    def catch_up(self, run: Run) -> None:
        """After a step that was cut short. Only the harness moves the branch, so its last commit stands."""
        events, tip = read_events(run.home), git.head(self.product.tree.work)
        steps = select(events, StepEvent)
        if steps and (last := steps[-1])["number"] > run.state.steps:
            passed = last["verdict"] == Verdict.PASSED and tip != run.state.green_point
            progress.catch_up(run, last["number"], passed=last["feature"] if passed else "")
            if passed and all(green["commit"] != tip for green in select(events, GreenEvent)):
                run.log.add(
                    GreenEvent(kind="green", step=last["number"], feature=last["feature"], commit=tip)
                )
        progress.reach_green_point(run, tip)
