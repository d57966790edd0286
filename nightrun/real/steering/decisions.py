"""Carrying out the user's decision on a proposal: a change to protected files that the agent asked for.

Accepting merges the proposal into the newest work, checks the result in a fresh clone, and adds it to the
branch as the feature's commit. If it no longer fits, the decision still stands: the next night may make that
change. Nothing is written until the checks have run, and the log is written before the branch moves. So after
a kill the same command can be given again.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core import git
from ...core.types import DONE, CheckFailed, Feature, HarnessError, Outcome, RunState
from ...disk.events import (
    BaselineEvent,
    DecisionEvent,
    Event,
    GreenEvent,
    ProposalEvent,
    RejectionEvent,
    read_outline,
    select,
)
from ...disk.notes import CHECKLIST_FILE, INIT_FILE, NOTES_FILE
from ...disk.proposals import open_proposals
from ...loop import progress
from ...loop.alert import ALERT_FILE
from ...loop.run import Run
from ...loop.transcript import name_some
from ...morning.standings import rejections
from ..commits import File, commit_of, contains, read_commits, subject_for, work_on_features
from ..config import Config
from ..confinement import CheckoutConfig
from ..feature_list import read_features, require_committed_list
from ..give_up import set_aside_built_features
from ..proposals import PROPOSAL_REF, apply_changes, is_for, try_proposal
from ..repository import Repository, lock_run, open_repository
from ..resume import leave_tidy
from ..undoing import Clash


@dataclass(frozen=True)
class Acceptance:
    commit: str = ""  # the commit that the branch gained, or "" if the feature has to be built again
    passes: bool = False  # whether the feature now passes
    problem: str = ""  # why it has to be built again


class _DoesNotFit(Exception):
    """The proposal cannot go on the branch as it is now."""


def acceptable(events: Sequence[Event]) -> dict[str, ProposalEvent]:
    """Return each feature's open proposal. If it has none, return its last accepted proposal.

    An accepted proposal may not have reached the branch, and accepting it twice does no harm.
    """
    made = {proposal["commit"]: proposal for proposal in select(events, ProposalEvent)}
    decided: dict[str, DecisionEvent] = {}
    for event in events:
        if event["kind"] == "decision":
            decided[event["feature"]] = event
        elif event["kind"] == "green" or event["kind"] == "rejection":
            last = decided.get(event["feature"])
            if last and last["commit"] != event["commit"]:  # it was built again, or taken out
                del decided[event["feature"]]
    accepted = {name: made[last["proposal"]] for name, last in decided.items() if last["accepted"]}
    return accepted | open_proposals(events)


def accept(repo: Path, config: Config, proposal: ProposalEvent, tell: Callable[[str], None]) -> Acceptance:
    """Accept a proposal. Raises HarnessError, and decides nothing, if it cannot even be tried."""
    name = proposal["feature"]
    if not commit_of(repo, proposal["commit"]):
        raise HarnessError(
            f"The commit for that proposal no longer exists. Run `nightrun decline {name}`, and then "
            "`nightrun run`."
        )
    with _opened(repo, config, tell) as (run, repository):
        claimed = repository.feature_list.claimed - rejections(read_outline(run.home)).keys()
        features = [
            replace(f, passes=bool(f.check) and f.id in claimed) for f in repository.feature_list.features
        ]
        feature = next((each for each in features if each.id == name), None)
        if not feature:
            raise HarnessError(f"{CHECKLIST_FILE} no longer has {name}. Run `nightrun decline {name}`.")
        try:
            commit, features = _merge_and_check(run, repository, proposal, feature, features)
        except _DoesNotFit as problem:
            if feature.passes:  # no agent would come back to it
                raise HarnessError(
                    f"{problem} {name} passes without the proposal, so nothing was changed. If you want to "
                    f"make the change yourself, `git show {proposal['commit'][:12]}` shows it."
                ) from None
            _log_decision(run, proposal, accepted=True, commit=proposal["commit"])
            progress.try_anew(run, [name])
            run.slots.save(run)
            return Acceptance(problem=str(problem))
        return _put_on_branch(run, repository, proposal, commit, features)


def decline(repo: Path, config: Config, proposal: ProposalEvent, reason: str) -> None:
    """Decline a proposal. If its feature is not built, the next night's agent is told, and tries again."""
    run = lock_run(repo, config, RunState(config.task, read_features(repo)))
    with run.until_run_ends:
        name = proposal["feature"]
        is_built = any(each.passes and each.id == name for each in run.state.features) or any(
            built == name for built, _ in work_on_features(repo, run.state.features)
        )
        if proposal["waits"] or not is_built:
            progress.try_anew(run, [name])
            said = f"A person declined its change to {name_some(proposal['files'])}"
            said += f": {reason.strip()}" if reason.strip() else "."
            said = CheckoutConfig(repo, config).keys.redact(said)
            step, tip = run.state.steps, run.state.green_point
            run.log.add(RejectionEvent(kind="rejection", step=step, feature=name, reason=said, commit=tip))
        _log_decision(run, proposal, accepted=False, commit=proposal["commit"])
        run.slots.save(run)


@contextlib.contextmanager
def _opened(repo: Path, config: Config, tell: Callable[[str], None]) -> Iterator[tuple[Run, Repository]]:
    start = RunState(config.task, read_features(repo))
    require_committed_list(repo)
    checkout_config = CheckoutConfig(repo, config)
    run = lock_run(repo, config, start)
    with run.until_run_ends:
        repository = open_repository(run, repo, config, checkout_config, tell, must_merge=False)
        try:
            yield run, repository
        finally:
            leave_tidy(run, repository.checkout, "Accepting a proposal was interrupted.")


def _merge_and_check(
    run: Run, repository: Repository, proposal: ProposalEvent, feature: Feature, features: list[Feature]
) -> tuple[str, list[Feature]]:
    """Commit the proposal on top of the newest work, on no branch, and run the checks on it.

    Returns the commit, and the features with the flags that it has. Raises _DoesNotFit.
    """
    checkout, checks = repository.checkout, repository.checks
    if not feature.passes and not is_for(proposal, feature):
        raise _DoesNotFit(
            f"You changed the description or the check of {feature.id} after the proposal was made."
        )
    (proposed,) = read_commits(checkout.work, "--max-count=1", proposal["commit"])
    events = read_outline(run.home)
    merged = [each["commit"] for each in select(events, DecisionEvent) if each["proposal"] == proposed.id]
    is_merged = any(contains(checkout.work, "HEAD", commit) for commit in merged)
    try:
        files = {} if is_merged else apply_changes(checkout.work, checkout.changes.head, [proposed.work])
    except Clash as clash:
        raise _DoesNotFit(f"Later commits changed the same lines of {clash}.") from None

    baselines = select(events, BaselineEvent)
    cannot_fail = any(feature.id in last["passed"] for last in baselines[-1:])
    passes = feature.passes or (bool(feature.check) and not cannot_fail)
    features = [replace(each, passes=passes) if each == feature else each for each in features]
    commit = checkout.changes.head
    if files or passes != feature.passes:  # or it is there already
        subject = subject_for(feature if passes else replace(feature, check=""))
        commit = checkout.commit_files(subject, files | _records(repository, proposal, features))
        git.command(checkout.work, "update-ref", f"{PROPOSAL_REF}{commit[:7]}", commit)

    checks.must_run_tests = {feature.check}
    try:
        failure = try_proposal(repository, commit, proposal["files"], [f for f in features if f.passes])
    except CheckFailed as error:
        advice = repository.checkout_config.advice(list(checks.failed_output.values()))
        problem = f"{INIT_FILE} fails with that proposal. No check could run, so nothing was changed. {error}"
        fix = f"Fix {INIT_FILE}, commit, and accept the proposal again. Or decline the proposal."
        raise HarnessError("\n".join([problem, fix, *advice])) from error
    if failure:
        raise _DoesNotFit(f"The checks fail with the proposal. {failure}")
    return commit, features


def _records(repository: Repository, proposal: ProposalEvent, features: list[Feature]) -> dict[str, File]:
    """Store the list and the notes as they will be with the proposal, and return them by name."""
    checkout, name = repository.checkout, proposal["feature"]
    passing = {feature.id for feature in features if feature.passes}
    texts = {CHECKLIST_FILE: repository.feature_list.with_flags(passing)}
    if notes := checkout.content(NOTES_FILE):
        state = f"{name} {DONE}" if name in passing else f"{name} is built but unverified"
        line = f"\n- {state}: a person accepted its change to {name_some(proposal['files'])}.\n"
        texts[NOTES_FILE] = notes.removesuffix(b"\n") + line.encode(errors="replace")
    store = ("hash-object", "-w", "--stdin", "--path")
    return {
        name: File("100644", git.feed(checkout.work, os.fsdecode(text), *store, name).strip())
        for name, text in texts.items()
    }


def _put_on_branch(
    run: Run, repository: Repository, proposal: ProposalEvent, commit: str, features: list[Feature]
) -> Acceptance:
    """Move the branch to `commit`. Its checks must already have passed in a fresh clone."""
    checkout, name = repository.checkout, proposal["feature"]
    passes = any(feature.passes for feature in features if feature.id == name)
    is_new = commit != checkout.changes.head
    if is_new or name in open_proposals(read_outline(run.home)):
        _log_decision(run, proposal, accepted=True, commit=commit)
    if is_new:
        if passes:
            run.log.add(GreenEvent(kind="green", step=run.state.steps, feature=name, commit=commit))
        git.command(checkout.work, "read-tree", "--reset", "-u", commit)
        checkout.advance_branch(commit)

    progress.take_checklist(run, features)
    progress.reach_green_point(run, commit)
    progress.try_anew(run, [name])
    set_aside_built_features(run)
    if all(feature.passes for feature in features):
        progress.end(run, Outcome.DONE)
        (run.home / ALERT_FILE).unlink(missing_ok=True)
    run.slots.save(run)
    repository.regressions.mark_all_confirmed()
    return Acceptance(commit, passes)


def _log_decision(run: Run, proposal: ProposalEvent, accepted: bool, commit: str) -> None:
    run.log.add(
        DecisionEvent(
            kind="decision",
            step=run.state.steps,
            feature=proposal["feature"],
            proposal=proposal["commit"],
            accepted=accepted,
            commit=commit,
        )
    )
