"""The load slot: take in what changed since the last run, and believe only what the checks confirm."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ...core import git
from ...core.types import CheckFailed, HarnessError
from ...disk.checklist import Entries
from ...disk.confirmed import write_confirmed
from ...disk.events import ConfirmationEvent, read_events, select
from ...disk.folder import work_of
from ...disk.notes import CHECKLIST_FILE, INIT_FILE
from ...disk.state import STATE_FILE
from ...loop import progress
from ...loop.run import Run
from ...mechanisms import state, supervise
from ...morning.standings import rejections
from ...tools.keys import Keys
from ..config import Config
from . import worktree
from .branch.outdated import outdated_work
from .checking import late
from .feature_list import features_of, parse_entries, read_list
from .history import REF, History
from .home import BRANCH, bases, link_paths, make_outside, remove
from .product import SMOKE, SUITE, Repository
from .proof import Outfit, Proof
from .protection import Protection
from .recovery import TIDY, Recovery
from .screening import Screening
from .tree import Tree
from .verdicts import discard

PASSES_ALREADY = "passes before any work is done. Either the feature exists, or the check proves nothing."


@dataclass
class Intake:
    repo: Path
    product: Repository
    tell: Callable[[str], None]
    entries: Entries  # the checklist, with every key; `load` brings it up to date
    config: Config
    keys: Keys
    copied_from: Path | None = None  # the user's repository, if `repo` is a scratch copy of it

    def __post_init__(self) -> None:
        config, self.repo = self.config, self.repo.resolve()
        commands = [*(entry.get("check") or "" for entry in self.entries), config.suite]
        protection = Protection(self.repo, config.protected, commands)
        self.product.screening = Screening(protection, self.keys, self.entries, config.max_file_mb)
        source = self.copied_from or self.repo
        self.outfit = Outfit(source, History(self.repo), config, self.keys)
        self._recovery = Recovery(self.repo, self.product, self.outfit, self.tell)
        self.taken_in = ""  # the user's commit that the run began with

    def load(self, run: Run) -> None:
        task = run.state.task
        self.open(run)
        try:
            self._take_in(run, task)
        except HarnessError:
            self.leave(run, "The run could not begin.")
            raise

    def open(self, run: Run) -> None:
        """Take the lock and the state, and have the branch in a worktree. `leave` hands that back."""
        state.load(run)
        worktree.require_usable_branch(self.repo, run.home, run.state.green_point)
        (run.home.parent / f"{REF}.lock").unlink(missing_ok=True)  # we hold the lock, so its git is dead
        self._open(run, self._recovery.take_over(run))

    def read_lists(self) -> set[str]:
        """Take up the user's list, with the branch's ids. Returns those that either says to pass."""
        try:
            before = parse_entries(git.show(self.product.tree.work, CHECKLIST_FILE), CHECKLIST_FILE)
        except HarnessError:
            before = []  # not yet UTF-8, so it holds nothing that the user's copy does not
        self.entries[:], self.product.listing = read_list(self.repo, before)
        return {entry["id"] for entry in (*before, *self.entries) if entry["passes"]}

    def take_commits(self) -> None:
        tree, self.taken_in = self.product.tree, git.head(self.repo)
        if worktree.merge_in(self.repo, tree.work):
            self.tell(f"Your new commits are now on the branch {BRANCH}.")
            tree.note_clean(git.head(tree.work))
        self.product.screening.protection.begin(tree.work, self.taken_in)

    def leave(self, run: Run, reason: str) -> None:
        """Return to the green point, so that whatever is changed from now on is a person's."""
        run.until_window_ends.close()  # or a process could write afterwards
        discard(run, self.product, reason)
        (run.home / TIDY).touch()
        link_paths(self.repo, run.home)

    def catch_up(self, run: Run) -> None:
        self._recovery.catch_up(run)

    def write_flags(self, run: Run, message: str) -> None:
        """Commit the list with the state's flags, unless the branch has it so."""
        tree = self.product.tree
        text = self.product.listing.with_flags(
            {feature.id for feature in run.state.features if feature.passes}
        )
        if not _same_json(tree.content(CHECKLIST_FILE) or b"", text):
            (run.home / TIDY).unlink(missing_ok=True)
            tree.advance(tree.commit(message, {CHECKLIST_FILE: text}))
        progress.reach_green_point(run, tree.changes.head)

    def _open(self, run: Run, own: Path | None) -> None:
        (run.home / TIDY).unlink(missing_ok=True)
        own = own or worktree.make_anew(self.repo, run.home, run.state.green_point, self.tell)
        run.work = work_of(run.home)
        # Day 2's `rebuild_context` takes a folder that holds both the state and the work.
        remove(run.work.with_name(STATE_FILE))
        run.work.with_name(STATE_FILE).symlink_to(run.home / STATE_FILE)
        tree = self.product.tree = Tree(run.work, own, self.outfit.history)
        tree.note_clean(git.head(tree.work))
        link_paths(self.repo, run.home)
        (run.home / TIDY).touch()  # nothing is half done, should the commands prove impossible to set up
        outfit, name = replace(self.outfit, owner=tree.work.parent.name), worktree.checks_name(tree.work)
        for base in bases():
            remove(base / name)
        checks = make_outside(self.repo, name, for_checks=True)
        for folder in (checks, tree.work.with_name("env"), tree.work.with_name("tmp")):
            run.until_run_ends.callback(_remove_if_possible, folder)
        self.product.open(tree, outfit.runner(tree.work), Proof(checks, outfit))
        (run.home / TIDY).unlink()

    def _take_in(self, run: Run, task: str) -> None:
        seen = {feature.check for feature in run.state.features} if run.state.green_point else set()
        claimed, tree = self.read_lists(), self.product.tree
        self.take_commits()
        if tree.changes.head != run.state.green_point:
            write_confirmed(run.home, tree.changes.head, ())
        failures = self._verify(run, claimed, seen)
        for remark in outdated_work(self.repo, run.state, features_of(self.entries)):
            self.tell(remark)
        progress.take_checklist(run, features_of(self.entries), task)
        self.write_flags(run, "Bring the checklist up to date")
        self.product.confirmed = run.state.green_point
        supervise.try_again(run)
        late.take_up(run, self.product.bench, {name: failures[name] for name in failures if name in claimed})

    def _verify(self, run: Run, claimed: set[str], seen: set[str]) -> dict[str, str]:
        """Set each `passes` by running the check in a fresh clone: a flag is a claim, whoever wrote it."""
        features, events = features_of(self.entries), read_events(run.home)
        confirmations, rejected = select(events, ConfirmationEvent), rejections(events).keys()
        claimed = claimed - rejected  # only new work makes one of those pass, whatever its check says
        # What the last confirmation opened again may only have met a network that was down.
        hoped = claimed | (set(confirmations[-1]["failed"] if confirmations else ()) - rejected)
        trying = [f for f in features if f.check and (f.id in hoped or f.check not in seen)]
        trying = [replace(f, passes=f.id in hoped) for f in trying]  # only those are run again if they fail
        try:
            failures = self.product.try_afresh(self.product.tree.changes.head, trying + self.product.smoke)
        except CheckFailed as error:
            raise HarnessError(
                f"No check can be tried in a fresh clone of the branch {BRANCH}, so the agent was not "
                f"called. {error}\nMend {INIT_FILE}, commit, and run again."
            ) from error
        for entry, feature in zip(self.entries, features, strict=True):
            entry["passes"] = feature.id in hoped and bool(feature.check) and feature.id not in failures
            if feature.id in claimed and not entry["passes"]:
                why = failures.get(feature.id, "It has no check.")
                self.tell(f"{feature.id} is marked as passing, and is open again. {why}")
        if early := [f.id for f in trying if f.id not in hoped and f.id not in failures]:
            self.tell(f"The check of {', '.join(early)} {PASSES_ALREADY}")
        if SMOKE not in failures:
            self.product.for_every_claim += self.product.smoke
        if SUITE in failures:
            self.tell(
                f"The suite fails before any work, and no claim passes until it does. {failures[SUITE]}"
            )
        return failures


def _same_json(one: bytes, other: bytes) -> bool:
    with contextlib.suppress(ValueError):
        return bool(json.loads(one.decode()) == json.loads(other, strict=False))
    return False


def _remove_if_possible(folder: Path) -> None:
    with contextlib.suppress(OSError):  # the next run tries again
        remove(folder)
