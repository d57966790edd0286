"""The load slot: take in what changed since the last run, and believe only what the checks confirm."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from ...core.types import CannotCheck, CheckFailed, Feature, HarnessError
from ...disk.checklist import ChecklistError, Entries, committed_checklist, write_checklist
from ...disk.events import ChangesEvent
from ...disk.notes import CHECKLIST_FILE, INIT_FILE
from ...loop import handover, progress
from ...loop.run import Run
from ...mechanisms import state, supervise
from . import worktree
from .feature_list import features_of, parse_entries, read_entries
from .home import BRANCH
from .product import Repository
from .tree import Tree

PASSES_ALREADY = "passes before any work is done. Either the feature exists, or the check proves nothing."


@dataclass
class Intake:
    repo: Path
    product: Repository
    tell: Callable[[str], None]
    entries: Entries  # the checklist, with every key; `load` brings it up to date

    def load(self, run: Run) -> None:
        task = run.state.task
        state.load(run)
        green_point = run.state.green_point
        seen = {feature.check for feature in run.state.features} if green_point else set()
        continues = bool(green_point and worktree.commit_of(self.repo, worktree.REF))
        own = worktree.prepare(self.repo, run.work, green_point, self.tell)
        self.product.open(Tree(run.work, own, self.product.runner.keys))
        if continues and run.state.outcome is None and worktree.commit_of(run.work, green_point):
            self.clear_debris(run, "The last run was killed in the middle of a step.")
        else:
            self._take_in_edits(run)

        before = self._on_the_branch(run)
        self.entries[:] = read_entries(self.repo, before)
        if worktree.merge_in(self.repo, run.work):
            self.tell(f"Your new commits are now on the branch {BRANCH}.")
        self._verify(run, {entry["id"] for entry in (*before, *self.entries) if entry["passes"]}, seen)
        self._commit_list(run)
        progress.take_checklist(run, features_of(self.entries), task)
        progress.reach_green_point(run, git.head(run.work))
        self.product.tree.changes = self.product.tree.look()
        supervise.try_again(run)

    def clear_debris(self, run: Run, reason: str) -> None:
        """After a step that was cut short: keep a green point that it made, and set the rest aside."""
        self.product.tree.reattach()
        git.clear_stale_locks(run.work)
        handover.reconcile(run)
        self.product.tree.settle(run.state.green_point)
        if handover.is_dirty(run):
            handover.roll_back(run, reason)

    def _take_in_edits(self, run: Run) -> None:
        """The last run left the worktree clean, so what is there now is a person's."""
        if git.branch(run.work) != BRANCH or worktree.commit_of(run.work, "MERGE_HEAD"):
            raise HarnessError(
                f"{run.work} is in the middle of a merge, or is not on the branch {BRANCH}. "
                "Finish what you began there, and run again."
            )
        git.clear_stale_locks(run.work)
        if git.is_dirty(run.work):
            commit = git.commit_all(run.work, "Take in a person's changes")
            run.log.add(ChangesEvent(kind="changes", step=run.state.steps, commit=commit))

    def _on_the_branch(self, run: Run) -> Entries:
        try:
            return parse_entries(git.show(run.work, CHECKLIST_FILE), CHECKLIST_FILE)
        except HarnessError:
            return []  # not yet in our form, so it holds nothing that the user's copy does not

    def _verify(self, run: Run, claimed: set[str], seen: set[str]) -> None:
        """Set each `passes` by running the check: a flag is a claim, whoever wrote it."""
        features = features_of(self.entries)
        trying = [f for f in features if f.check and (f.id in claimed or f.check not in seen)]
        self.product.tree.changes = self.product.tree.look()
        try:
            failures = try_each(self.product, trying)
        except CheckFailed as error:
            if any(feature.id in claimed for feature in trying):
                raise HarnessError(
                    f"The features marked as passing cannot be tried: {error}\nMend {INIT_FILE}, and commit."
                ) from error
            failures = {feature.id: str(error) for feature in trying}
        for entry, feature in zip(self.entries, features, strict=True):
            entry["passes"] = feature.id in claimed and bool(feature.check) and feature.id not in failures
            if feature.id in claimed and not entry["passes"]:
                why = failures.get(feature.id, "It has no check.")
                self.tell(f"{feature.id} is marked as passing, and is open again. {why}")
        if early := [f.id for f in trying if f.id not in claimed and f.id not in failures]:
            self.tell(f"The check of {', '.join(early)} {PASSES_ALREADY}")

    def _commit_list(self, run: Run) -> None:
        with contextlib.suppress(ChecklistError, git.GitError):
            if committed_checklist(run.work) == self.entries:
                return
        write_checklist(run.work, self.entries)
        git.commit_all(run.work, "Bring the checklist up to date")


def try_each(product: Repository, features: list[Feature]) -> dict[str, str]:
    """Why each feature does not pass. Unlike the gate it goes on after a failure, unless `init.sh` fails."""
    by_check: dict[str, str] = {}
    try:
        if features:
            product.start()
        for feature in {feature.check: feature for feature in features}.values():
            try:
                product.check(feature)
            except (CheckFailed, CannotCheck) as error:
                by_check[feature.check] = str(error)
    finally:
        product.stop()
    return {feature.id: by_check[feature.check] for feature in features if feature.check in by_check}
