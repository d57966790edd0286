"""The load slot: runs `init.sh` and the checks in a fresh clone, before the first paid call.

This finds a broken setup, or a missing sandbox setting, while the user may still be at the computer. It also
decides which features pass, because the `passes` flags in the list are not trusted.
"""

import contextlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..core.types import CheckFailed, Feature, HarnessError
from ..disk.events import ConfirmationEvent, read_outline, select
from ..disk.notes import INIT_FILE, read_optional
from ..disk.writing import write_atomically
from ..loop import progress
from ..loop.run import Run
from ..loop.transcript import name_some
from ..mechanisms import supervise
from ..morning.standings import rejections
from .baseline import Baseline
from .checks import LENIENT, SMOKE, SUITE, advice_on_suite, as_checks
from .commits import commit_of, contains, work_on_features
from .give_up import set_aside_built_features
from .paths import BRANCH, REF
from .repository import Repository
from .resume import tidy_on_error

_ADVICE_FILE = "advice"  # in the run's home. It holds the advice with which earlier starts were refused
PASSES_ALREADY = (
    "passes before any work is done, so it proves nothing, and the feature will stay unverified. If the "
    'feature already exists, set its "passes" to true. Otherwise, change the check so that it fails until '
    "the feature is built."
)


@dataclass(frozen=True)
class StartUp:
    repository: Repository
    task: str
    tell: Callable[[str], None]

    def load(self, run: Run) -> None:
        """Run the checks, and set up the state. This is the load slot.

        Raises HarnessError if the night cannot begin.
        """
        repository, regressions = self.repository, self.repository.regressions
        with tidy_on_error(run, repository.checkout):
            features, lost = self._verify_flags(run)
            self._mention_outdated_work(run, features)
            progress.take_checklist(run, features, self.task)
            regressions.commit_flags("Bring the checklist up to date")
            supervise.try_again(run)
            regressions.resume(lost)
            set_aside_built_features(run)
            if repository.conflict:
                run.slots.save(run)
                raise repository.conflict

    def _verify_flags(self, run: Run) -> tuple[list[Feature], dict[str, str]]:
        """Return the features with the flags that their checks confirm, and why each claimed pass fails."""
        repository, events = self.repository, read_outline(run.home)
        rejected = rejections(events).keys()  # only new work makes one of those pass, whatever its check says
        claimed = repository.feature_list.claimed - rejected
        expected = set(claimed)
        for last in select(events, ConfirmationEvent)[-1:]:
            expected |= last["failed"].keys() - rejected  # those may only have met a network that was down
        features = [
            replace(f, passes=f.id in expected and bool(f.check)) for f in repository.feature_list.features
        ]
        baseline, checks = Baseline(run, repository), repository.checks
        to_try = [f for f in features if f.passes or baseline.needs_trying(f)]
        smoke = as_checks(SMOKE, repository.config.smoke)

        marked = {f.check for f in repository.feature_list.features if f.passes}
        checks.must_run_tests = {f.check for f in features if f.passes} - marked
        # Work that no fresh clone has confirmed may have broken any pass. The sandbox is then no suspect.
        trusted = set() if _left_unconfirmed_work(run, repository) else claimed
        failures = self._try_set_up(run, [*to_try, *smoke], trusted)
        ran_no_test = set(checks.ran_no_test)
        early = baseline.record(features, [f for f in to_try if f.id not in failures], ran_no_test)
        checks.passed_before_work = early
        checks.must_run_tests = {f.check for f in features if f.check and f.id not in early} - ran_no_test

        for feature in features:
            if feature.id in claimed and (feature.id in failures or not feature.check):
                why = failures.get(feature.id, "It has no check.")
                self.tell(
                    f"{feature.id} is marked as passing, but nightrun could not confirm that, so the "
                    f"feature is open again. {why}"
                )
        if early:
            self.tell(f"The check of {name_some(early)} {PASSES_ALREADY}")
        if SUITE in failures:
            advice = advice_on_suite(repository.config, repository.checkout.work)
            problem = "The suite fails before any work. No feature is accepted until the suite passes."
            self.tell(f"{problem}{advice} {failures[SUITE]}")
        if SMOKE not in failures:
            checks.required += smoke
        not_passing = {*failures, *early}
        features = [replace(f, passes=f.passes and f.id not in not_passing) for f in features]
        return features, {name: why for name, why in failures.items() if name in claimed}

    def _try_set_up(self, run: Run, features: list[Feature], trusted: set[str]) -> dict[str, str]:
        """Run the checks, and return their failures. Those with an id in `trusted` are expected to pass.

        Raises HarnessError if `init.sh` fails, a check lacks a package, or the sandbox lacks a setting.
        """
        repository, config = self.repository, self.repository.checkout_config
        script = (repository.checkout.content(INIT_FILE) or b"").decode(errors="replace")
        everything = [*features, *repository.checks.suite]
        checks = [feature.check for feature in (*repository.feature_list.features, *everything)]
        config.sandbox.check_programs([script, *checks, repository.config.agent_cmd])
        try:
            failures = self._check_branch(features)
        except CheckFailed as error:
            settings = config.advice([script, repository.checks.failed_output.get(INIT_FILE, "")])
            raise HarnessError(
                f"{INIT_FILE} failed in a fresh clone of the branch {BRANCH}. No check could run, so the "
                f"agent was not called. {error}\n"
                + "\n".join([f"Fix {INIT_FILE}, commit, and run again.", *settings])
            ) from error

        failed = [feature for feature in everything if feature.id in failures]
        should_pass = [feature for feature in failed if feature.id == SUITE or feature.id in trusted]
        if advice := config.advice_on_packages(self._texts_of(failed)):
            _refuse_once(run, "A check needs a package that is not installed", advice)
        if advice := config.advice(self._texts_of(should_pass)):
            first = should_pass[0].id
            _refuse_once(run, f"{first} was expected to pass, but it failed", advice, failures[first])
        for line in config.advice(self._texts_of(failed)):
            self.tell(f"A failing check may need more access. {line}")
        return failures

    def _check_branch(self, features: list[Feature]) -> dict[str, str]:
        """Run the checks on the branch, and let the sandbox learn the hosts that the user's own commit needs.

        A commit that holds the agent's work never teaches the sandbox a host. If the sandbox refuses a host
        on such a commit, the checks run on the user's own commit, and then on the branch again.
        """
        repository, sandbox = self.repository, self.repository.checkout_config.sandbox
        checks, tip = repository.checks, repository.checkout.changes.head
        if tip == repository.users_commit:
            with sandbox.learning_hosts():
                return checks.check_all(tip, features)
        try:
            failures = checks.check_all(tip, features)
            if not sandbox.refused_hosts():
                return failures
        except CheckFailed:
            if not sandbox.refused_hosts():
                raise
        with sandbox.learning_hosts(), contextlib.suppress(CheckFailed):
            once_each = [replace(feature, passes=False) for feature in (*features, *checks.suite)]
            checks.failures(repository.users_commit, once_each, LENIENT)
        return checks.check_all(tip, features)

    def _texts_of(self, failed: Sequence[Feature]) -> list[str]:
        """Return each failed check's command together with its output."""
        output = self.repository.checks.failed_output
        return [f"{feature.check}\n{output.get(feature.check, '')}" for feature in failed]

    def _mention_outdated_work(self, run: Run, features: Sequence[Feature]) -> None:
        """Tell the user how to remove the work of a passed feature that they have reworded or deleted."""
        now = {feature.id: feature for feature in features}
        passed = (
            [feature for feature in run.state.features if feature.passes] if run.state.green_point else []
        )
        if reworded := [old.id for old in passed if old.id in now and _is_reworded(old, now[old.id])]:
            self.tell(
                f"The description of {', '.join(reworded)} has changed, but the check still passes, so "
                "nightrun will not rebuild the feature. To rebuild it, run `nightrun reject "
                f"{shlex.quote(reworded[0])}`."
            )
        if dropped := [old.id for old in passed if old.id not in now]:
            on_the_branch = {name for name, _ in work_on_features(self.repository.path, features)}
            if left := [name for name in dropped if name in on_the_branch]:
                self.tell(
                    f"The feature list no longer has {', '.join(left)}, but the work is still on the "
                    f"branch. To remove the work, run `nightrun reject {shlex.quote(left[0])}`."
                )


def _left_unconfirmed_work(run: Run, repository: Repository) -> bool:
    """Return whether the last run was cut short before its newest work reached the branch."""
    last = run.state.green_point and commit_of(repository.path, run.state.green_point)
    return bool(last) and not contains(repository.path, REF, last)


def _refuse_once(run: Run, problem: str, advice: Sequence[str], failure: str = "") -> None:
    """Raise HarnessError, unless an earlier run gave the same advice. The advice may have been wrong."""
    given = read_optional(run.home / _ADVICE_FILE).splitlines()
    if any(line not in given for line in advice):
        write_atomically(run.home / _ADVICE_FILE, "\n".join([*given, *advice]))
        opening = f"{problem}, so the agent was not called. {failure}".strip()
        closing = (
            "If you think that this is not the cause, run the same command again. The night will then start."
        )
        raise HarnessError("\n".join([opening, *advice, closing]))


def _is_reworded(old: Feature, new: Feature) -> bool:
    return new.passes and old.check == new.check and old.description != new.description
