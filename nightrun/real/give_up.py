"""The stall slot: the one place that decides to give up on a feature, or on the night.

To add a reason for giving up, write a function that takes the history and the settings, and returns the
reason or "". Put it in `SET_ASIDE_RULES` to give up on the feature in hand, or in `HALT_RULES` to end the
night. `GiveUp` also sets aside a feature that has no check, and one that keeps losing its pass.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.types import NOTHING, Cause, RunState, Step, Verdict, VerifyResult
from ..disk.events import InterventionEvent, read_outline, select
from ..loop import progress
from ..loop.run import Run, Settings
from ..mechanisms import stall
from .claims import Claims, built_without_check
from .journal import Journal
from .messages import BLOCKED
from .proposals import waiting_features
from .repository import Repository

MOST_FAILURES = 10  # of one feature, even if no two are alike
FEWEST_REPEATS = 10  # a model that waits for a server repeats itself too
MOST_IDLE_FEATURES = 3  # in a row. One or two may only lack a fact
MOST_LOST_PASSES = 3  # in one run, or two features could go on breaking each other until morning
# Addresses, temporary files, durations, times and process ids. A count, as in "3 failed", is not noise.
_NOISE = re.compile(r"0x[0-9a-f]+|/(tmp|var/folders)/\S+|\d[\d.]* ?m?s\b|\d[\d:.T-]{3,}")


@dataclass(frozen=True)
class Attempt:
    """One step, with what the rules need to know of it."""

    feature: str  # the id of the assigned feature
    step: Step
    result: VerifyResult
    code: str = ""  # the fingerprint of the agent's files after the step
    has_work: bool = False  # whether the step passed, or left changes in the checkout
    blocked: str = ""  # the agent's reason, if it said that it is blocked


@dataclass(frozen=True)
class History:
    state: RunState
    attempts: Sequence[Attempt]  # this run's steps, oldest first. There is at least one
    set_aside_before: frozenset[str] = frozenset()  # the features that earlier runs gave up on
    may_exist: frozenset[str] = frozenset()  # the features whose checks passed before any work


Rule = Callable[[History, Settings], str]


def says_it_is_blocked(history: History, settings: Settings) -> str:
    """Give up at once if the agent says that it needs a person."""
    reason = history.attempts[-1].blocked
    return BLOCKED + reason if reason else ""


def course_stall_signal(history: History, settings: Settings) -> str:
    """Give up if a check cannot run, or after too many failed claims, edits of a file or steps with no pass.

    These are Day 5's rules. But here a failure of a new kind is progress, and does not count as one of
    `max_failures`.
    """
    last = history.attempts[-1]
    limit = allowed_failures(history.state.failures.get(last.step.feature, ()), settings.max_failures)
    return stall.stall_signal(history.state, last.step, last.result, replace(settings, max_failures=limit))


def repeats_itself(history: History, settings: Settings) -> str:
    """Give up if many steps in a row repeat earlier calls on the same code, with the same results.

    The limit is a quarter of `patience`, and at least `FEWEST_REPEATS` steps.
    """
    count = max(FEWEST_REPEATS, settings.patience // 4)
    earlier, latest = history.attempts[:-count], history.attempts[-count:]
    if any(each.step.feature != NOTHING or not each.step.actions for each in latest):
        return ""
    seen = {_signature(each) for each in earlier}
    if all(_signature(each) in seen for each in latest):
        return f"{count} steps in a row only repeated earlier steps, with the same results."
    return ""


def does_nothing(history: History, settings: Settings) -> str:
    """Halt if several features in a row were set aside, and the agent changed no file for any of them.

    A feature that an earlier run set aside does not count, or a resume could never get past it. Nor does
    one that may exist already, or one for which the agent said that it is blocked.
    """
    idle: list[str] = []
    for attempt in reversed(history.attempts):
        if attempt.has_work:
            break
        idle.insert(0, attempt.feature)
    blocked = {attempt.feature for attempt in history.attempts if attempt.blocked}
    newly_set_aside = history.state.set_aside.keys() - history.set_aside_before - history.may_exist - blocked
    names = [name for name in dict.fromkeys(idle) if name in newly_set_aside]
    if len(names) >= MOST_IDLE_FEATURES:
        return (
            f"The agent changed nothing for {', '.join(names)}, so nightrun stopped assigning features to it."
        )
    return ""


# These are asked after a step that did not pass.
SET_ASIDE_RULES: list[Rule] = [says_it_is_blocked, course_stall_signal, repeats_itself]
HALT_RULES: list[Rule] = [does_nothing]  # asked after every step


def first_reason(rules: Sequence[Rule], history: History, settings: Settings) -> str:
    return next(filter(None, (rule(history, settings) for rule in rules)), "")


def allowed_failures(failures: Sequence[str], max_failures: int) -> int:
    """Return the number of failed claims after which a feature is set aside.

    `failures` contains the reasons for its failed claims so far.
    """
    most = max(MOST_FAILURES, max_failures)
    kinds = [_NOISE.sub("", reason) for reason in failures]
    if max_failures == 1:
        return 1
    if not kinds or kinds[-1] not in kinds[:-1]:  # the last failure is of a new kind
        return most
    return min(max_failures + len(set(kinds)) - 1, most)


class GiveUp:
    """Applies the rules after each step. Its counts are not saved, so a resumed run starts from zero."""

    def __init__(self, run: Run, repository: Repository, claims: Claims, journal: Journal) -> None:
        self._journal = journal
        self._repository = repository
        self._claims = claims
        self._attempts: list[Attempt] = []
        interventions = select(read_outline(run.home), InterventionEvent)
        self._set_aside_before = frozenset(each["feature"] for each in interventions if "feature" in each)
        self._lost_passes: Counter[str] = Counter()
        self._passing_when_set_aside: dict[str, set[str]] = {}  # for each feature whose claims kept failing

    def stall(self, run: Run, step: Step, result: VerifyResult, waiting: str = "") -> str:
        """Apply the rules, and return what to tell the agent. This is the stall slot.

        Raises Stop to halt the night. `waiting` is the reason, if the feature must wait for the user's
        decision on a proposal.
        """
        checkout, blocked = self._repository.checkout, self._journal.blocked
        in_hand = run.assigned.id if run.assigned else ""
        passed = result.verdict is Verdict.PASSED
        has_work = passed or bool(checkout.changes.paths)
        self._attempts.append(Attempt(in_hand, step, result, checkout.fingerprint(), has_work, blocked))

        reason = notice = ""
        needs_a_person = bool(waiting or blocked)
        if result.cause is Cause.NO_CHECK and not needs_a_person:  # it is built, and cannot be verified
            notice = self._set_aside_unverified(run, step.feature)
        elif not passed:
            reason = waiting or first_reason(SET_ASIDE_RULES, self._history(run), run.settings)
        if reason:
            checkout.discard_changes(run, reason)
            if result.verdict is Verdict.FAILED and not needs_a_person and _may_return_to(run, step.feature):
                self._passing_when_set_aside[step.feature] = _passing(run)

        lost = self._repository.regressions.reopen_broken()
        self.count_lost_passes(run, lost)
        self._return_to_earlier_features(run, leaving=in_hand if reason else "")
        notice += stall.act_on(run, reason)  # sets the feature aside, and halts if no other is open

        if reason and not needs_a_person and (problem := self._problem_with_suite(run)):
            stall.halt(run, f"{problem} {result.reason}".strip())
        if problem := first_reason(HALT_RULES, self._history(run), run.settings):
            stall.halt(run, problem)
        return "\n".join([*lost.values(), notice]).strip()

    def count_lost_passes(self, run: Run, lost: Mapping[str, str]) -> None:
        """Count the features that were just reopened, and set aside any that has been reopened too often."""
        self._lost_passes.update(lost.keys())
        for name, reason in lost.items():
            if self._lost_passes[name] >= MOST_LOST_PASSES:
                stall.switch_task(
                    run, name, f"It has passed and then been broken again {MOST_LOST_PASSES} times. {reason}"
                )

    def _history(self, run: Run) -> History:
        may_exist = frozenset(self._repository.checks.passed_before_work)
        return History(run.state, self._attempts, self._set_aside_before, may_exist)

    def _set_aside_unverified(self, run: Run, feature_id: str) -> str:
        reason = self._claims.keep_unverified(run)
        progress.forget_failures(run, feature_id)
        stall.switch_task(run, feature_id, reason)
        return f"{feature_id}: {reason}"

    def _return_to_earlier_features(self, run: Run, leaving: str) -> None:
        """Retry features that were set aside, once no feature except `leaving` is open.

        A feature is retried only if another feature has passed since, because it may have needed that work.
        Its earlier failures still count, so it is set aside again after one more failure of the same kind.
        """
        passing = _passing(run)
        if {feature.id for feature in run.state.features} <= {*passing, *run.state.set_aside, leaving}:
            for name in [name for name, then in self._passing_when_set_aside.items() if passing - then]:
                del self._passing_when_set_aside[name]
                progress.take_back(run, name)

    def _problem_with_suite(self, run: Run) -> str:
        """Return a reason to halt if the suite fails even without the agent's changes, or ""."""
        checks, failed = self._repository.checks, self._claims.candidate.failed
        if not failed or failed not in checks.required:
            return ""
        if failed in checks.suite and not checks.suite_has_passed:
            return "The suite failed before the night began, and it still fails."
        if not checks.can_pass(run.state.green_point, failed):
            return f"{failed.id} now fails even without the agent's changes."
        return ""


def set_aside_built_features(run: Run) -> None:
    """Set aside each built feature that has no check, or that waits for a decision on a proposal."""
    for feature_id, reason in (built_without_check(run) | waiting_features(run)).items():
        progress.set_aside(run, feature_id, reason)


def _may_return_to(run: Run, feature_id: str) -> bool:
    """Return whether a feature may be retried later in this run.

    It may if failed claims were the reason for setting it aside, unless `max_failures` is 1.
    """
    failures, max_failures = run.state.failures.get(feature_id, ()), run.settings.max_failures
    return max_failures > 1 and len(failures) >= allowed_failures(failures, max_failures)


def _signature(attempt: Attempt) -> tuple[object, ...]:
    return attempt.feature, attempt.code, attempt.step.actions, attempt.step.output


def _passing(run: Run) -> set[str]:
    return {feature.id for feature in run.state.features if feature.passes}
