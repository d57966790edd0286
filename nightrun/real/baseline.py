"""Finds out which checks can fail. A check that passes before any work cannot verify its feature.

Each run logs its findings at the start, as a `baseline` event. The next run reads that event. So a check that
failed once is still trusted after another feature's work has made it pass.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..core.types import CheckFailed, Feature
from ..disk.events import BaselineEvent, read_outline, select
from ..loop.run import Run
from .checks import LENIENT
from .commits import commit_of
from .repository import Repository

_PASSED = "Its check passed before any work was done, so it proves nothing."
_SKIPPED = "Its check passed before any work was done, and ran no tests, so it proves nothing."


class Baseline:
    """What is known about the checks at the start of one run."""

    def __init__(self, run: Run, repository: Repository) -> None:
        """Load the earlier findings. `run` must still have the state that the last run saved."""
        self._run = run
        self._repository = repository
        self._tip = repository.checkout.changes.head
        self._earlier = run.state.features if run.state.green_point else ()
        if last := select(read_outline(run.home), BaselineEvent)[-1:]:
            self._seen_to_fail = last[0]["failed"]
        else:  # earlier releases kept no record, and their passes stay
            self._seen_to_fail = {feature.id: feature.check for feature in self._earlier if feature.passes}

    def needs_trying(self, feature: Feature) -> bool:
        """Return whether to run an open feature's check. A resume need not run one that has failed before."""
        is_unchanged = self._tip == self._run.state.green_point
        return bool(feature.check) and not (is_unchanged and self._has_failed(feature))

    def record(
        self, features: Sequence[Feature], passed: Sequence[Feature], ran_no_test: Collection[str]
    ) -> Mapping[str, str]:
        """Log which checks count. Returns the reason for each that does not, by its feature's id.

        `passed` are the features whose checks have just passed, and `ran_no_test` the commands among those
        that skipped all their tests.
        """
        marked = {feature.id for feature in self._repository.feature_list.features if feature.passes}
        unproved = [f for f in passed if not (f.passes and self._has_failed(f))]
        taken_on_trust = {f.id for f in unproved if f.passes and f.id in marked}
        doubtful = [f for f in unproved if f.id not in taken_on_trust]
        counting = self._passed_by_our_work([f for f in doubtful if f.check not in ran_no_test])
        reasons = {
            f.id: _SKIPPED if f.check in ran_no_test else _PASSED for f in doubtful if f.id not in counting
        }
        left_out = {*reasons, *taken_on_trust}
        failed = {f.id: f.check for f in features if f.check and f.id not in left_out}
        steps = self._run.state.steps
        self._run.log.add(
            BaselineEvent(kind="baseline", step=steps, commit=self._tip, failed=failed, passed=reasons)
        )
        return reasons

    def _has_failed(self, feature: Feature) -> bool:
        return self._seen_to_fail.get(feature.id) == feature.check

    def _passed_by_our_work(self, features: Sequence[Feature]) -> set[str]:
        """Return those of these passing checks that pass because of an earlier run's work.

        That is so if the check has failed before, and passed where the last run ended. It is also so if the
        feature was listed then, and its check fails on the user's own commit.
        """
        repository, ended_at = self._repository, self._run.state.green_point
        failed_before = [feature for feature in features if self._has_failed(feature)]
        found = {name for name, passes in self._try(ended_at, failed_before).items() if passes}
        listed = {feature.id for feature in self._earlier} - found
        on_their_commit = self._try(repository.users_commit, [f for f in features if f.id in listed])
        return found | {name for name, passes in on_their_commit.items() if not passes}

    def _try(self, commit: str, features: Sequence[Feature]) -> dict[str, bool]:
        """Return whether each check passes on `commit`. The result is empty if no check can run there."""
        if commit == self._tip:
            return {feature.id: True for feature in features}
        if not features or not commit_of(self._repository.path, commit):
            return {}
        once_each = [replace(feature, passes=False) for feature in features]
        try:
            failures = self._repository.checks.failures(commit, once_each, LENIENT)
        except CheckFailed:
            return {}
        return {feature.id: feature.id not in failures for feature in features}
