"""Turning a refused edit of a protected file into a proposal, which the user accepts or declines later.

1. `ChangeFilter` stores the edit and puts the file back.
2. At the agent's claim, the edit and the rest of its work become one commit, on no branch. The checks are
   tried on it, and a `proposal` event records the result. That result is advice, and passes no feature.
3. If the checks pass only with the edit, and the agent means it, the feature is set aside until the user
   decides. An agent means it if it gives a reason, or if it makes the same claim after being told.

`steering/decisions.py` carries out the user's decision.
"""

import math
import re
import shlex
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from ..core import git
from ..core.types import NOTHING, CheckFailed, Feature, Step, Verdict, VerifyResult
from ..disk.events import Event, ProposalEvent, read_outline
from ..disk.proposals import open_proposals
from ..loop.alert import talk_in
from ..loop.printable import encodable
from ..loop.run import Run
from ..loop.transcript import clip, name_some
from .claims import Claims
from .commits import Change, Commit, File, read_commits, subject_for
from .journal import Journal
from .messages import LONGEST_MESSAGE, proposal_reason
from .repository import Repository
from .undoing import Clash, Undoing

PROPOSAL_REF = "refs/nightrun/proposal-"
LONGEST_DIFF = 20_000  # characters in the event

_BEFORE_A_REASON = re.compile(r" (?=\**PROPOSAL\**:)")
_HOW_TO_PROPOSE = (
    "If the feature can be built without that change, build it so. If it really needs the change, say why in "
    "your reply, in a line that starts with `PROPOSAL:`, and finish. A person then decides."
)


@dataclass
class Draft:
    """What the agent has tried to change for the feature in hand."""

    feature: str = ""
    edits: list[Commit] = field(default_factory=list)  # oldest first
    is_new: bool = False  # whether an edit came after the last claim
    reason: str = ""  # what the agent said after `PROPOSAL:`
    claimed_with: str = ""  # the fingerprint of its other work, when the edits were last tried


class Intent(Enum):
    """Whether the agent really wants its refused edits of protected files."""

    MEANT = "meant"  # the feature may wait for the user
    UNCLEAR = "unclear"  # the edit is recorded, and the agent is asked
    DROPPED = "dropped"


def intent_of(draft: Draft, has_failed: bool, fingerprint: str) -> Intent:
    """Return what a claim says about the agent's refused edits. `fingerprint` is that of its other work.

    | The agent | The claim failed | It passed |
    |---|---|---|
    | has given a reason | MEANT | MEANT |
    | made such an edit again, after it was asked | MEANT | MEANT |
    | changed nothing at all, after it was asked | MEANT | DROPPED |
    | made its first such edit | UNCLEAR | DROPPED |
    | changed only other files, after it was asked | DROPPED | DROPPED |
    """
    if draft.reason or (draft.claimed_with and draft.is_new):
        return Intent.MEANT
    if not has_failed:
        return Intent.DROPPED
    if draft.claimed_with == fingerprint:
        return Intent.MEANT
    return Intent.UNCLEAR if draft.is_new else Intent.DROPPED


class Proposals:
    def __init__(self, run: Run, repository: Repository, claims: Claims, journal: Journal) -> None:
        self._repository = repository
        self._claims = claims
        self._journal = journal
        self._draft = Draft()
        self._last_context = self._last_reply = ""
        self._failures: dict[str, str] = {}  # for each tree that was tried, why the checks fail, or ""
        run.log.listeners.append(self._remember_step)

    def after_step(self, run: Run, step: Step, result: VerifyResult) -> tuple[str, str]:
        """Record a proposal if this step made one.

        Returns what to tell the agent, and why its feature now waits for the user. Either may be "".
        """
        edits = self._repository.change_filter.take_refused_edits()
        if not run.assigned:
            return "", ""
        draft = self._update_draft(run.assigned.id, step, edits)
        if step.feature == NOTHING:
            if draft.edits and self._journal.blocked:  # it will make no claim
                return self._propose(run, has_failed=True, means_it=True, check_failed=False)
            return f"Your edit is kept aside, for when you finish. {_HOW_TO_PROPOSE}" if edits else "", ""

        has_failed, candidate = result.verdict is Verdict.FAILED, self._claims.candidate
        check_failed = has_failed and not self._repository.change_filter.objected and bool(candidate.failed)
        if check_failed and candidate.needs_additions:  # what it added to the user's tests is its edit
            draft.is_new = True
        elif not draft.edits:
            return "", ""
        intent = intent_of(draft, has_failed, self._repository.checkout.fingerprint())
        draft.is_new = False
        if intent is Intent.DROPPED:
            return "", ""
        return self._propose(run, has_failed, intent is Intent.MEANT, check_failed)

    def _update_draft(self, feature_id: str, step: Step, edits: list[Commit]) -> Draft:
        if self._draft.feature != feature_id:
            self._draft = Draft(feature_id)
        draft = self._draft
        if step.feature != NOTHING:  # an edit that comes with a claim is whole, and replaces earlier ones
            names = {name for edit in edits for name in edit.changes}
            draft.edits = [_only(edit, edit.changes.keys() - names) for edit in draft.edits]
        draft.edits += edits
        draft.is_new = draft.is_new or bool(edits)
        draft.reason = (
            reason_in(self._last_reply, self._last_context) or self._journal.blocked or draft.reason
        )
        return draft

    def _propose(self, run: Run, has_failed: bool, means_it: bool, check_failed: bool) -> tuple[str, str]:
        """Commit the draft with the agent's other work, run the checks on it, and log the proposal.

        Returns the same values as `after_step`. `check_failed` says whether a check is known to fail without
        the draft.
        """
        checkout, draft = self._repository.checkout, self._draft
        feature = next(each for each in run.state.features if each.id == draft.feature)
        without, commit, files = self._commit_draft(run, feature)
        if not files:
            return "", ""
        failure = self._try(run, feature, commit, files)
        waits = has_failed and means_it and not failure
        is_needless = waits and not check_failed and not self._try(run, feature, without, files)
        proposal = ProposalEvent(
            kind="proposal",
            step=run.state.steps,
            feature=feature.id,
            description=feature.description,
            check=feature.check,
            commit=commit,
            files=files,
            diff=clip(checkout.keys.redact(diff_of(checkout.work, commit, files)), LONGEST_DIFF),
            reason=checkout.keys.redact(draft.reason or self._last_words()),
            failure=failure,
            waits=waits and not is_needless,
        )
        run.log.add(proposal)
        self._repository.change_filter.proposed |= {(feature.id, name) for name in files}
        draft.claimed_with = checkout.fingerprint()
        if proposal["waits"] or not has_failed:
            self._draft = Draft()
            return "", why_it_waits(proposal) if proposal["waits"] else ""

        advice = _HOW_TO_PROPOSE
        if is_needless:
            advice = "The checks pass without it, so finish again. A person will still see it."
        elif failure:
            advice = f"The checks also fail with that change. {failure}"
        told = f"Commit {commit[:12]} keeps your change to {name_some(files)}, and your other work. {advice}"
        # A coding agent has no transcript. Its next call reads the journal.
        self._journal.failure = f"{told}\n{self._journal.failure}"
        return told, ""

    def _commit_draft(self, run: Run, feature: Feature) -> tuple[str, str, list[str]]:
        """Return a commit without the draft, a commit with the draft, and the protected files that changed.

        Tests that have only gained lines are among those files, since accepting makes the new lines count.
        """
        repository, checkout = self._repository, self._repository.checkout
        run.until_window_ends.close()  # end what the model left running, so that the files hold still
        repository.change_filter.inspect(run)
        with checkout.candidate_commit(subject_for(feature), {}) as without:
            (work,) = read_commits(checkout.work, "--max-count=1", without)
        edited = _merge_edits(checkout.work, without, self._draft.edits)
        files = {name: new for name, (_, new) in work.work.items()} | edited
        commit = checkout.commit_files(subject_for(feature), files)
        git.command(checkout.work, "update-ref", f"{PROPOSAL_REF}{commit[:7]}", commit)
        return without, commit, sorted(edited.keys() | repository.protection.additions_among(work.changes))

    def _try(self, run: Run, feature: Feature, commit: str, files: Sequence[str]) -> str:
        """Return why the feature, an earlier one or the suite fails on `commit`, or ""."""
        tree = git.command(self._repository.checkout.work, "rev-parse", f"{commit}^{{tree}}")
        if tree not in self._failures:
            features = [
                each for each in run.state.features if each.check and (each.passes or each == feature)
            ]
            deadline = time.monotonic() + run.seconds_left()
            try:
                self._failures[tree] = try_proposal(self._repository, commit, files, features, deadline)
            except CheckFailed as error:
                self._failures[tree] = str(error)
            except TimeoutError:
                return "The night's time ran out before all the checks had finished."
        return self._failures[tree]

    def _remember_step(self, event: Event) -> None:
        if event["kind"] == "step":
            self._last_context, self._last_reply = event["context"], event["reply"]

    def _last_words(self) -> str:
        words = talk_in(self._last_reply)
        return words if len(words) <= LONGEST_MESSAGE else f"...{words[-LONGEST_MESSAGE:]}"


def reason_in(reply: str, context: str) -> str:
    """Return what a reply says after `PROPOSAL:`, or "". A model's talk is stored as one line."""
    talk = f"\n{reply}".partition("\n@")[0]
    return proposal_reason(_BEFORE_A_REASON.sub("\n", talk), _BEFORE_A_REASON.sub("\n", context))


def try_proposal(
    repository: Repository,
    commit: str,
    files: Sequence[str],
    features: Sequence[Feature],
    deadline: float = math.inf,
) -> str:
    """Run the checks and the suite in a fresh clone, with `files` as the commit has them.

    Returns why they fail, or "". Raises CheckFailed if `init.sh` fails, and TimeoutError at the deadline.
    """
    with repository.protection.trusting(files):
        failures = repository.checks.check_all(commit, features, deadline)
    if failures:
        (name, why), *others = failures.items()
        return f"{name} failed: {why}" + (f" {len(others)} more failed." if others else "")
    return repository.protection.find_tampering(repository.checks.checkout.changed_files())


def waiting_features(run: Run) -> dict[str, str]:
    """Return the features that only wait for the user's decision, each with a message.

    If the user has since changed a feature's description or check, the feature is built again instead.
    """
    proposals = open_proposals(read_outline(run.home))
    return {
        feature.id: why_it_waits(proposal)
        for feature in run.state.features
        if not feature.passes and (proposal := proposals.get(feature.id))
        if proposal["waits"] and is_for(proposal, feature)
    }


def is_for(proposal: ProposalEvent, feature: Feature) -> bool:
    """Return whether the feature is still what it was when the proposal was made."""
    return (proposal["description"], proposal["check"]) == (feature.description, feature.check)


def why_it_waits(proposal: ProposalEvent) -> str:
    name = shlex.quote(proposal["feature"])
    return (
        f"It is waiting for you to accept or decline a proposed change to {name_some(proposal['files'])}. "
        "The checks pass with that change. Run `nightrun accept` to see the change, and `nightrun accept "
        f"{name}` to accept it."
    )


def diff_of(work: Path, commit: str, files: Sequence[str]) -> str:
    """Return what a commit changes in these files, as a unified diff that no setting of git has altered."""
    plain = ("diff-tree", "-r", "-p", "--no-commit-id", "--no-textconv", "--no-ext-diff", commit)
    text = git.command(work, "--literal-pathspecs", *plain, "--", *files[:1000])
    return encodable(text)


def apply_changes(work: Path, commit: str, changes: Iterable[Mapping[str, Change]]) -> dict[str, File]:
    """Return the files that differ once `changes` are merged into `commit`. Raises Clash."""
    undoing = Undoing(work, commit)  # making a change is undoing its opposite
    opposites = [Commit("", "", "", {n: (new, old) for n, (old, new) in each.items()}) for each in changes]
    return {name: undoing.stored(file) for name, file in undoing.without(opposites).items()}


def _merge_edits(work: Path, commit: str, edits: Sequence[Commit]) -> dict[str, File]:
    """Merge the refused edits into `commit`. Each edit was made on a file that had been restored.

    If the edits of a file conflict, its oldest edit is dropped. If its newest edit conflicts with the agent's
    later work on that file, the version from that edit is used.
    """
    changes = [dict(edit.changes) for edit in edits]
    whole: dict[str, File] = {}
    while True:
        try:
            return apply_changes(work, commit, changes) | whole
        except Clash as clash:
            name = str(clash)
            oldest, *later = (each for each in changes if name in each)
            _, new = oldest.pop(name)
            if not later:
                whole[name] = new


def _only(edit: Commit, names: set[str]) -> Commit:
    return replace(edit, changes={name: edit.changes[name] for name in names})
