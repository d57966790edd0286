"""Finds features that passed and now fail, finds the commit that broke each one, and reopens them.

A claim runs only the earlier checks for which there is time. So a regression may be found at a later claim,
in a fresh clone during the night or at its end, or when the next night starts. No other module decides that
the branch may move.
"""

import contextlib
import json
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..core import git
from ..core.types import CheckFailed, Feature
from ..disk.confirmed import unconfirmed as unconfirmed_passes
from ..disk.confirmed import write_confirmed
from ..disk.events import ConfirmationEvent, GreenEvent, read_outline, select
from ..disk.notes import CHECKLIST_FILE
from ..loop import progress
from ..loop.alert import ALERT_FILE
from ..loop.run import Run
from ..loop.transcript import clip, name_some
from ..mechanisms.regression import RegressionSchedule, trace
from ..morning.standings import rejections
from . import unconfirmed
from .agent_checkout import AgentCheckout
from .checks import LENIENT, CheckRunner
from .feature_list import FeatureList, committed_entries

TRACE_SECONDS = 900
CONFIRM_EVERY_SECONDS = 1800
_MOST_TIME_CONFIRMING = 0.1  # as a part of the night
_TRACED = "It broke at commit {commit} ({subject}). Fix it, and keep what that commit added."
_CHECK_CHANGED = "Its check has changed since it passed on commit {commit}."
_NO_COMMIT_TO_BLAME = (
    "It now also fails on commit {commit}, where it passed earlier. The earlier pass may have depended on "
    "a file left by a previous round of checks. Or something outside the repository may have changed."
)


class Regressions:
    def __init__(
        self,
        run: Run,
        checkout: AgentCheckout,
        checks: CheckRunner,
        feature_list: FeatureList,
        seconds: float,
    ) -> None:
        """Set up the schedule. `seconds` is the time that earlier features' checks get at each claim."""
        self.schedule = RegressionSchedule(seconds)
        self.causes: dict[str, str] = {}  # for each feature that is open again, which commit broke it
        self._run = run
        self._checkout = checkout
        self._checks = checks
        self._feature_list = feature_list
        self._broken: dict[str, str] = {}  # the checks that are known to fail on the green point, and how
        self._confirmed_commit = ""  # the last green point that `mark_all_confirmed` was called for
        self._branch_commit = ""  # the commit to which this run last moved the branch
        self._confirm_at = run.now() + CONFIRM_EVERY_SECONDS
        self._confirmation_is_due = False

    # During the night.

    def note_broken(self, feature: Feature, failure: str) -> None:
        """Record that an earlier feature's check fails on the green point, and so without the new work."""
        self._broken[feature.check] = failure

    def note_accepted(self, all_held: bool) -> None:
        """Record a new green point. `all_held` means that every check just passed in a fresh clone."""
        if all_held:
            self._move_branch()
        else:
            self._confirmation_is_due = self._run.now() >= self._confirm_at

    def note_fixed(self, feature: Feature) -> None:
        """Record that a claim of this feature has passed."""
        self.causes.pop(feature.id, None)
        self._broken.pop(feature.check, None)  # an earlier feature may have the same check

    def is_known_broken(self, feature: Feature) -> bool:
        return feature.check in self._broken

    def reopen_broken(self) -> dict[str, str]:
        """Reopen the features whose checks are known to fail, and return them with the reasons.

        It does nothing while the checkout contains unfinished work, which belongs to another feature. From
        time to time it runs every check in a fresh clone, so that most of the night's work is on the branch
        after a kill.
        """
        if self._confirmation_is_due:
            self._confirmation_is_due, started = False, self._run.now()
            lost = self.confirm_in_fresh_clone()
            took = self._run.now() - started
            self._confirm_at = started + max(CONFIRM_EVERY_SECONDS, took / _MOST_TIME_CONFIRMING)
            return lost
        failures = {f.id: self._broken[f.check] for f in self._passing() if self.is_known_broken(f)}
        if not failures or self._checkout.changes.paths:
            return {}
        self._broken.clear()
        return self._reopen(self._with_causes(failures, math.inf))

    # At the end of a night, and at the start of the next.

    def confirm_in_fresh_clone(self, seconds: float = math.inf) -> dict[str, str]:
        """Run every passed check in a fresh clone. Reopen the features that fail, and return them.

        Raises TimeoutError if that takes more than `seconds`.
        """
        deadline = time.monotonic() + seconds
        lost: dict[str, str] = {}
        if self._passing() and (self._confirmed_commit != self._run.state.green_point or self._broken):
            failures = self._check_all_passes(deadline)
            self._broken.clear()
            of_no_feature = [
                f"{f.id} failed: {failures.pop(f.id)}" for f in self._checks.required if f.id in failures
            ]
            if failures:
                lost = self._with_causes(failures, deadline)
            elif of_no_feature:  # someone has to fix the suite, so the newest feature is opened again
                newest = self._newest_pass()
                lost = {newest: f"{newest} fails in a fresh clone: {of_no_feature[0]}"}
            if of_no_feature:  # it passed at the last claim, perhaps on what an earlier round had left
                self._checks.always_fresh_clone = True
            if lost:
                self._reopen(lost)
            else:
                self.log_confirmation({})
        self.mark_all_confirmed()
        return lost

    def confirm_leftover_passes(self) -> dict[str, str]:
        """Confirm the passes that an interrupted run left, and return the features that were reopened.

        A rejection or an accepted proposal would otherwise get the blame for that run's regressions.
        """
        run, feature_list = self._run, self._feature_list
        claimed = feature_list.claimed - rejections(read_outline(run.home)).keys()
        if not (awaited := unconfirmed_passes(run.home, run.state) & claimed):
            return {}
        features = [replace(f, passes=bool(f.check) and f.id in claimed) for f in feature_list.features]
        progress.take_checklist(run, features)
        self.commit_flags("Bring the checklist up to date")
        self._checks.must_run_tests = {feature.check for feature in features if feature.id in awaited}
        lost = self.confirm_in_fresh_clone()
        feature_list.claimed -= lost.keys()
        run.slots.save(run)
        return lost

    def resume(self, failures: Mapping[str, str]) -> None:
        """Restore why features were opened again, and trace the passes that failed as this run started."""
        run = self._run
        self.mark_all_confirmed()  # the tracing may be long, and be cut short
        reopened: dict[str, str] = {}  # why each was opened again, if it has not been built since
        built: set[str] = set()
        for event in read_outline(run.home):
            if event["kind"] == "green":
                built.add(event["feature"])
                reopened.pop(event["feature"], None)
            elif event["kind"] == "confirmation":
                reopened |= event["failed"]
        still_open = {feature.id for feature in run.state.features if not feature.passes}
        progress.reopen(run, {name: reason for name, reason in reopened.items() if name in still_open})
        if new := {name: why for name, why in failures.items() if name in built and name not in reopened}:
            self._reopen(self._with_causes(new, math.inf))

    # The records of what passes.

    @property
    def all_confirmed(self) -> bool:
        """Whether the branch holds the green point."""
        return self._branch_commit == self._run.state.green_point

    def mark_all_confirmed(self) -> None:
        """Move the branch to the green point. Its checks must already have passed in a fresh clone."""
        self._confirmed_commit = self._run.state.green_point
        self._move_branch()

    def log_confirmation(self, failed: Mapping[str, str]) -> None:
        state = self._run.state
        self._run.log.add(
            ConfirmationEvent(
                kind="confirmation", step=state.steps, commit=state.green_point, failed={**failed}
            )
        )

    def commit_flags(self, message: str) -> None:
        """Commit the list with the state's flags, if they differ, and make that the green point."""
        checkout = self._checkout
        text = self._feature_list.with_flags({feature.id for feature in self._passing()})
        if not _is_same_json(checkout.content(CHECKLIST_FILE) or b"", text):
            checkout.advance_branch(checkout.commit(message, {CHECKLIST_FILE: text}))
        progress.reach_green_point(self._run, checkout.changes.head)

    def _move_branch(self) -> None:
        run, commit = self._run, self._run.state.green_point
        if unconfirmed.move_branch(self._checkout.work, run.home, commit):
            self._branch_commit = commit
            write_confirmed(run.home, commit, (feature.id for feature in self._passing()))

    def _passing(self) -> list[Feature]:
        return [feature for feature in self._run.state.features if feature.passes]

    def _newest_pass(self) -> str:
        steps = {
            green["feature"]: green["step"] for green in select(read_outline(self._run.home), GreenEvent)
        }
        return max((feature.id for feature in self._passing()), key=lambda name: steps.get(name, -1))

    def _check_all_passes(self, deadline: float) -> dict[str, str]:
        for _ in range(2):  # one failed download in `init.sh` should not cost a night all its passes
            try:
                return self._checks.check_all(self._run.state.green_point, self._passing(), deadline)
            except CheckFailed as error:
                why = str(error)
        return {feature.id: why for feature in self._passing()}

    def _reopen(self, reasons: dict[str, str]) -> dict[str, str]:
        run = self._run
        self.log_confirmation(reasons)
        progress.reopen(run, reasons)
        (run.home / ALERT_FILE).unlink(missing_ok=True)
        run.slots.save(run)
        self.commit_flags(f"Open again what fails in a fresh clone: {name_some(reasons)}")
        return reasons

    def _with_causes(self, failures: Mapping[str, str], deadline: float) -> dict[str, str]:
        """Return a reason for each failure, which names the commit to blame if there is time to find it."""
        try:
            causes = self._trace(list(failures), min(deadline, time.monotonic() + TRACE_SECONDS))
        except TimeoutError:
            causes = dict.fromkeys(failures, "There was no time to find the commit that broke it.")
        return {
            name: f"{name} fails in a fresh clone: {why}\n{causes.get(name, '')}".strip()
            for name, why in failures.items()
        }

    def _trace(self, ids: list[str], deadline: float) -> dict[str, str]:
        """Bisect the branch for the commit at which each feature began to fail, and describe it."""
        run = self._run
        greens = {green["commit"]: green["feature"] for green in select(read_outline(run.home), GreenEvent)}
        commits = git.command(
            run.work, "rev-list", "--first-parent", "--reverse", run.state.green_point
        ).split()
        built_at = {greens[commit]: index for index, commit in enumerate(commits) if commit in greens}
        features = {feature.id: replace(feature, passes=True) for feature in run.state.features}
        causes = {
            name: _CHECK_CHANGED.format(commit=commit[:7])
            for name, commit in {name: commit for commit, name in greens.items()}.items()
            if name in ids and _had_another_check(run.work, commit, features[name])
        }
        if not built_at:
            return causes
        before_the_night = max(next(index for index, commit in enumerate(commits) if commit in greens) - 1, 0)
        passed_at = {name: built_at.get(name, before_the_night) for name in ids}

        def failing(commit: str, names: list[str]) -> list[str]:
            try:
                return list(self._checks.failures(commit, [features[n] for n in names], LENIENT, deadline))
            except CheckFailed:
                return names

        for name, index in trace(commits, passed_at, failing).items():
            commit = commits[index]
            if index > passed_at[name]:
                subject = git.command(run.work, "log", "-1", "--format=%s", commit).strip()
                causes[name] = self.causes[name] = _TRACED.format(
                    commit=commit[:7], subject=clip(subject, 80)
                )
                self.schedule.put_first(greens.get(commit, ""))  # the repair is most likely to break that one
            elif name in built_at and name not in causes:
                causes[name] = _NO_COMMIT_TO_BLAME.format(commit=commit[:7])
                self._checks.always_fresh_clone = True
        return causes


def _had_another_check(work: Path, commit: str, feature: Feature) -> bool:
    return any(
        entry["id"] == feature.id and (entry.get("check") or "").strip() != feature.check
        for entry in committed_entries(work, commit)
    )


def _is_same_json(one: bytes, other: bytes) -> bool:
    with contextlib.suppress(ValueError):
        return bool(json.loads(one.decode()) == json.loads(other, strict=False))
    return False
