"""The gate and commit slots: what happens when the agent says that a feature is finished.

1. `Claims.gate` makes a candidate commit of the agent's files, with the flag set and the note added.
2. Day 5's `run_gate` tries that commit in the checks' checkout, through a `CandidateService`. It runs the
   feature's own check, the earlier checks for which there is time, and the suite.
3. If it passes, `Claims.commit` makes that same commit the green point. If not, the agent's files stay as
   they are, and `give_up.py` decides whether the agent gets another try.
"""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from ..core.types import DONE, CannotCheck, Cause, CheckFailed, Feature, Verdict, VerifyResult
from ..disk.events import BaselineEvent, GreenEvent, read_outline, select
from ..disk.notes import CHECKLIST_FILE, NOTES_FILE, NOTES_HEADING
from ..gate import run_gate
from ..loop import progress
from ..loop.run import Run
from ..loop.transcript import name_some
from .checks import STRICT, USUAL, Round, Tally, explain_originals, rerun
from .commits import subject_for, work_on_features
from .models.judge import SecondModel
from .protection import Originals
from .repository import Repository

_NO_CHECK = "It has no check, so it stays unverified."
_BUILT = "{why} Its work is in commit {commit}, and breaks no other check."
_NOT_BUILT = "{why} The agent changed nothing for it."


@dataclass(frozen=True)
class Candidate:
    """The commit of the last claim, and what trying it showed."""

    commit: str = ""
    records: Mapping[str, bytes] = field(default_factory=dict)  # the list and the notes in that commit
    why_unverified: str = ""  # if the feature has no check that can verify it
    confirmed: bool = False  # whether every flag in it held in a fresh clone
    needs_additions: bool = False  # whether it failed only without the lines that it adds to tests
    failed: Feature | None = None  # the feature, or the suite, whose check failed


class Claims:
    def __init__(
        self, repository: Repository, judge: SecondModel | None, commands_outlive_step: bool
    ) -> None:
        """Set up the slots. `commands_outlive_step` is true for a model, whose commands can keep running."""
        self.candidate = Candidate()
        self._repository = repository
        self._judge = judge
        self._commands_outlive_step = commands_outlive_step

    def gate(self, run: Run, claim: str) -> VerifyResult:
        """Run the checks on a commit of the agent's work, and return the verdict. This is the gate slot."""
        repository, checkout = self._repository, self._repository.checkout
        self.candidate = Candidate()
        run.until_window_ends.close()  # end what the model left running, so that the files hold still
        if self._commands_outlive_step and (objection := repository.change_filter.inspect(run)):
            return VerifyResult(Verdict.FAILED, objection)
        if checkout.mentions_own_path():
            repository.checks.always_fresh_clone = True
        feature = next(feature for feature in run.state.features if feature.id == claim)
        why_unverified = _why_unverified(feature, repository.checks.passed_before_work)
        records = self._records_after(run, feature, why_unverified)
        subject = _unverified_subject(feature) if why_unverified else subject_for(feature)
        with checkout.candidate_commit(subject, records) as commit:
            result, self.candidate = self._try(run, feature, Candidate(commit, records, why_unverified))
            if result.verdict is not Verdict.PASSED:
                return replace(result, reason=result.reason + self._explain_left_out())
            repository.checks.suite_has_passed = True
            if why_unverified:
                return self._verdict_without_check(run, feature)
            if self._judge:
                self._judge.advise(run, feature, commit)
            return result

    def commit(self, run: Run, feature_id: str, result: VerifyResult) -> None:
        """Make the commit that passed `gate` the new green point. This is the commit slot."""
        commit = self._accept(run)
        run.log.add(GreenEvent(kind="green", step=run.state.steps, feature=feature_id, commit=commit))

    def keep_unverified(self, run: Run) -> str:
        """Commit the work on a feature that no check can verify, so that later features can use it.

        Returns a message about that work.
        """
        why = self.candidate.why_unverified
        if not self._repository.checkout.changes.paths:
            return _NOT_BUILT.format(why=why)
        return _BUILT.format(why=why, commit=self._accept(run)[:7])

    def _try(self, run: Run, feature: Feature, candidate: Candidate) -> tuple[VerifyResult, Candidate]:
        """Run the checks on the candidate. Returns the verdict, and the candidate with what was found."""
        repository, regressions = self._repository, self._repository.regressions
        required = repository.checks.required
        own = replace(
            feature, check=feature.check or ":", passes=False
        )  # with none, it can still break others
        earlier = regressions.schedule.order(f for f in run.state.features if f.passes and f.id != own.id)

        services = [CandidateService(run, repository, candidate.commit, {})]
        scheduled = regressions.schedule.ration(services[0], run.now)
        result = services[0].unless_tampered(run_gate(scheduled, own, [*earlier, *required]))
        originals = repository.protection.originals(repository.checkout.changes.paths)
        if result.verdict is Verdict.PASSED and originals:  # once more, without the lines added to tests
            services.append(CandidateService(run, repository, candidate.commit, originals))
            result = services[1].unless_tampered(run_gate(services[1], own, [*scheduled.tried, *required]))
            if result.verdict is not Verdict.PASSED:
                result = replace(result, reason=f"{result.reason}\n{explain_originals(originals)}")

        if result.verdict is not Verdict.PASSED:
            failed = services[-1].failed
            if failed:
                regressions.schedule.put_first(failed.id)  # the repair has to pass it
            if failed == own and own.id in regressions.causes:
                result = replace(result, reason=f"{result.reason}\n{regressions.causes[own.id]}")
            return result, replace(candidate, failed=failed, needs_additions=len(services) > 1)

        regressions.note_fixed(own)
        held = sum(other.check in services[-1].passed for other in earlier)
        if held < len(earlier):
            others = (
                f"{held} of the {len(earlier)} earlier checks also passed, and the new work broke none of "
                "the checks that ran."
            )
            result = replace(result, reason=f"{own.id} passes end to end. {others}")
        in_fresh_clone = set.intersection(*(service.passed_in_fresh_clone for service in services))
        confirmed = all(each.check in in_fresh_clone for each in (own, *earlier, *required))
        return result, replace(candidate, confirmed=confirmed)

    def _accept(self, run: Run) -> str:
        repository, candidate = self._repository, self.candidate
        repository.protection.note_accepted(repository.checkout.changes.paths)
        repository.checkout.accept_candidate(candidate.commit, candidate.records)
        progress.reach_green_point(run, candidate.commit)
        repository.regressions.note_accepted(all_held=candidate.confirmed)
        return candidate.commit

    def _records_after(self, run: Run, feature: Feature, why_unverified: str) -> dict[str, bytes]:
        """Return the list and the notes as they will be if the claim is accepted."""
        checkout, passing = self._repository.checkout, {each.id for each in run.state.features if each.passes}
        if why_unverified:
            note = f"{feature.id} is built but unverified. {why_unverified}"
        else:
            passing.add(feature.id)
            note = f"{feature.id} {DONE}: {feature.id} passes end to end."
        records = {CHECKLIST_FILE: self._repository.feature_list.with_flags(passing)}
        if checkout.is_file(NOTES_FILE) or not os.path.lexists(checkout.work / NOTES_FILE):
            notes = checkout.content(NOTES_FILE) or NOTES_HEADING.encode()
            records[NOTES_FILE] = notes.removesuffix(b"\n") + f"\n- {note}\n".encode(errors="replace")
        return records

    def _verdict_without_check(self, run: Run, feature: Feature) -> VerifyResult:
        if self._judge and (objection := self._judge.objection(run, feature, self.candidate.commit)):
            return VerifyResult(Verdict.FAILED, f"{feature.id} was rejected by a second model: {objection}")
        reason = f"{self.candidate.why_unverified} No other check failed."
        return VerifyResult(Verdict.NOT_VERIFIED, reason, cause=Cause.NO_CHECK)

    def _explain_left_out(self) -> str:
        """Name the agent's files that are not in the commit, because a check may have needed them."""
        checkout = self._repository.checkout
        missing = [
            f"{name} ({why})"
            for name, why in checkout.left_out_of_index().items()
            if not name.rstrip("/").endswith(("cache", "cache__"))
            if "submodule" in why or not self._repository.checks.checkout.has(name)
        ]
        if not missing:
            return ""
        return checkout.keys.redact(
            "\nThe checks ran on a commit of your work, in another folder. That commit does not include: "
            f"{name_some(missing)}. Anything that the checks need must be committed, or be created by "
            "init.sh."
        )


class CandidateService:
    """A candidate commit as a `Service` for `run_gate`. It raises only failures that the new work caused."""

    def __init__(self, run: Run, repository: Repository, commit: str, originals: Originals) -> None:
        self.passed: set[str] = set()  # the commands of the checks that passed
        self.passed_in_fresh_clone: set[str] = set()
        self.failed: Feature | None = None
        self._run = run
        self._repository = repository
        self._commit = commit
        self._originals = originals
        self._lifetime = ExitStack()
        self._round: Round | None = None
        self._failure_output = ""
        self._tampered = ""  # the objection, if running the checks changed a protected file

    def start(self) -> None:
        self._start_round(fresh=False)

    def check(self, feature: Feature) -> None:
        """Run one check. Raise if it fails, unless it is flaky or it also fails without the new work."""
        checks, regressions = self._repository.checks, self._repository.regressions
        if feature.check in self.passed or (feature.passes and regressions.is_known_broken(feature)):
            return
        if failure := self._attempt(feature):
            output = self.log_tail()
            if isinstance(failure, CannotCheck) and not feature.passes:
                raise failure
            tally = rerun([feature], USUAL if feature.passes else STRICT, self._attempt_again)[feature]
            if not tally.holds:
                self.stop()
                if feature.passes and not checks.can_pass(self._repository.checkout.changes.head, feature):
                    regressions.note_broken(feature, str(failure))
                    return
                self.failed, self._failure_output = feature, output
                raise type(failure)(f"{failure}{_explain_passes(tally)}")
            checks.log_flaky(feature, str(failure), self._run.state.steps + 1)
        self.passed.add(feature.check)
        if checks.checkout.is_fresh:
            self.passed_in_fresh_clone.add(feature.check)

    def log_tail(self) -> str:
        return self._failure_output or (self._round.last_output if self._round else "")

    def stop(self) -> None:
        had_round, self._round = self._round is not None, None
        self._lifetime.close()
        if had_round and not self._tampered:
            changed = self._repository.checks.checkout.changed_files()
            self._tampered = self._repository.protection.find_tampering(changed)

    def unless_tampered(self, result: VerifyResult) -> VerifyResult:
        """Return `result`, or a failure in place of a pass if running the checks changed a protected file."""
        if result.verdict is Verdict.PASSED and self._tampered:
            return VerifyResult(Verdict.FAILED, self._tampered)
        return result

    def _start_round(self, fresh: bool) -> Round:
        opening = self._repository.checks.round(self._commit, fresh, self._originals)
        self._round = self._lifetime.enter_context(opening)
        self._round.start()
        return self._round

    def _attempt(self, feature: Feature, fresh: bool = False) -> CheckFailed | CannotCheck | None:
        try:
            (self._round or self._start_round(fresh)).check(feature)
        except (CheckFailed, CannotCheck) as failure:
            return failure
        return None

    def _attempt_again(self, undecided: Mapping[Feature, Tally]) -> list[str]:
        """Run a failed check in a new round, since the service may be what failed.

        Returns its id if it fails.

        A fresh clone costs an install. So only the deciding run gets one: the run that would accept new work,
        or the run that would count an earlier feature's check against that work.
        """
        ((feature, tally),) = undecided.items()
        if feature.passes:
            deciding = tally.failures + 1 == tally.rule.failures
        else:
            deciding = tally.passes_in_a_row + 1 == tally.rule.passes
        self.stop()
        return [feature.id] if self._attempt(feature, fresh=deciding) else []


def built_without_check(run: Run) -> dict[str, str]:
    """Return the features that are already built but that no check can verify, each with a message."""
    baselines = select(read_outline(run.home), BaselineEvent)
    passed_before_work = baselines[-1]["passed"] if baselines else {}
    reasons = {f: why for f in run.state.features if (why := _why_unverified(f, passed_before_work))}
    if not reasons:
        return {}
    commits = {commit.message.strip(): commit.id for _, commit in work_on_features(run.work, reasons)}
    return {
        feature.id: _BUILT.format(why=why, commit=commit[:7])
        for feature, why in reasons.items()
        if (commit := commits.get(_unverified_subject(feature)))
    }


def _why_unverified(feature: Feature, passed_before_work: Mapping[str, str]) -> str:
    """Return why no check can verify a feature, or "" if its check can."""
    return passed_before_work.get(feature.id, "") if feature.check else _NO_CHECK


def _unverified_subject(feature: Feature) -> str:
    return subject_for(replace(feature, check=""))


def _explain_passes(tally: Tally) -> str:
    if not tally.passes:
        return ""
    return f"\nIt passed in {tally.passes} of {tally.passes + tally.failures} runs, and must pass every time."
