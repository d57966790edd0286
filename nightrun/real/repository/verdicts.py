"""The inspect, gate, commit and stall slots for a real repository: a claim is a commit, tried elsewhere."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ...core import git
from ...core.types import DONE, Cause, Feature, Step, Verdict, VerifyResult
from ...disk.confirmed import write_confirmed
from ...disk.events import GreenEvent, InterventionEvent
from ...disk.notes import CHECKLIST_FILE, NOTES_FILE, NOTES_HEADING
from ...loop import progress
from ...loop.run import Run
from ...mechanisms import stall
from ..circles import Circles
from ..persistence import Persistence
from .branch.commits import work_on_features
from .checking import late
from .checking.claim import try_claim
from .checking.tally import LENIENT
from .product import Repository
from .screening import NAMED

Judge = Callable[[Run, Feature], str]  # its objection to a feature, or ""

BUILT = "It has no check, so it stays unverified. Its work is commit {commit}, and breaks no other check."
NOT_BUILT = "It has no check, and the agent changed nothing for it."
_HARMLESS = "There is no check for it. No other check failed."


@dataclass
class Verdicts:
    product: Repository
    judge: Judge | None
    lingering: bool  # whether a step's commands may still be running after it, as a model's may
    persistence: Persistence

    def __post_init__(self) -> None:
        self._tried: tuple[str, Mapping[str, bytes]] = ("", {})  # the last commit, and our files in it
        self._proved: list[str] = []  # the features that passed in a fresh clone of it
        self._blamed: Feature | None = None
        self._circles = Circles()

    def inspect(self, run: Run) -> str:
        self._blamed, self._tried, self._proved = None, ("", {}), []
        return self.product.screening.put_back(run, self.product.tree)

    def gate(self, run: Run, claim: str) -> VerifyResult:
        """What is tried is the very commit that would go on the branch, with its flag and its note."""
        run.until_window_ends.close()  # a server that the model left running has the old code, and the port
        if self.lingering and (objection := self.inspect(run)):
            return VerifyResult(Verdict.FAILED, objection)
        feature = next(feature for feature in run.state.features if feature.id == claim)
        records = self._records(run, feature)
        product, protection = self.product, self.product.screening.protection
        product.bench.distrustful |= product.tree.names_itself()
        with product.tree.proposing(_subject(feature), records) as commit:
            self._tried = commit, records
            found = try_claim(run, product.bench, protection, commit, feature, product.for_every_claim)
            self._proved, self._blamed = found.proved, found.blamed
            if found.result.verdict is not Verdict.PASSED:
                return replace(found.result, reason=found.result.reason + self._left_out())
            product.suite_has_passed = True
            return found.result if feature.check else self._unchecked(run, feature)

    def commit(self, run: Run, feature_id: str, result: VerifyResult) -> None:
        commit = self._accept(run)
        run.log.add(GreenEvent(kind="green", step=run.state.steps, feature=feature_id, commit=commit))

    def stall(self, run: Run, step: Step, result: VerifyResult) -> str:
        """Keep the work on a feature with no check, since later ones may build on it. Else do as usual."""
        if result.cause is Cause.NO_CHECK:
            return f"{self._keep_unverified(run, step.feature)}\n{self._reopen(run)}".strip()
        signal = self.persistence.signal(run, step, result)
        signal = signal or self._circles.signal(run, step, self.product.last_fingerprint)
        if signal:
            run.until_window_ends.close()
            discard(run, self.product, signal)
        reopened = self._reopen(run)
        self.persistence.go_back(run, leaving=run.assigned.id if signal and run.assigned else "")
        notice = stall.act_on(run, signal)
        if notice:
            self._halt_on_a_red_suite(run, result)
        return f"{reopened}\n{notice}".strip()

    def _reopen(self, run: Run) -> str:
        """Take back the passes that fail on the green point, once no other feature's work is in hand."""
        bench, tree = self.product.bench, self.product.tree
        failing = [each for each in run.state.features if each.passes and each.check in bench.broken]
        if not failing or tree.changes.paths:
            return ""
        lost = late.explain(run, bench, {feature.id: bench.broken[feature.check] for feature in failing})
        bench.broken.clear()
        late.take_back(run, bench, lost)
        flags = self.product.listing.with_flags({each.id for each in run.state.features if each.passes})
        tree.advance(tree.commit(late.subject(lost), {CHECKLIST_FILE: flags}))
        progress.reach_green_point(run, tree.changes.head)
        return "\n".join(lost.values())

    def _halt_on_a_red_suite(self, run: Run, result: VerifyResult) -> None:
        """No claim passes while it fails, so it would cost every other feature its tries as well."""
        product, blamed = self.product, self._blamed
        if blamed in product.suite and not product.suite_has_passed:
            stall.halt(run, f"The suite failed before the night began, and still does. {result.reason}")
        suite = replace(blamed, passes=True) if blamed and blamed in product.for_every_claim else None
        if suite and not product.bench.holds_on(run.state.green_point, suite, LENIENT):
            stall.halt(run, f"{suite.id} now fails without the agent's work too. {result.reason}")

    def _left_out(self) -> str:
        """Why a check that passes for the agent may have failed here."""
        found = [
            f"{name} ({why})"
            for name, why in self.product.tree.left_out().items()
            if not name.rstrip("/").endswith(("cache", "cache__"))
            if "submodule" in why or not self.product.proof.has(name)
        ]
        text = (
            "\nThe checks ran on a commit of your work, in another folder. No commit holds: "
            f"{', '.join(found[:NAMED])}. What they need must be in files that git takes, or made by init.sh."
        )
        return self.product.screening.keys.redact(text) if found else ""

    def _records(self, run: Run, feature: Feature) -> dict[str, bytes]:
        """The list and the notes, as they will be if the claim holds."""
        tree, passing = self.product.tree, {each.id for each in run.state.features if each.passes}
        note = f"{feature.id} is built but unverified: it has no check."
        if feature.check:
            passing.add(feature.id)
            note = f"{feature.id} {DONE}: {feature.id} passes end to end."
        records = {CHECKLIST_FILE: self.product.listing.with_flags(passing)}
        if tree.is_file(NOTES_FILE) or not os.path.lexists(tree.work / NOTES_FILE):
            notes = tree.content(NOTES_FILE) or NOTES_HEADING.encode()
            records[NOTES_FILE] = notes.removesuffix(b"\n") + f"\n- {note}\n".encode(errors="replace")
        return records

    def _accept(self, run: Run) -> str:
        commit, records = self._tried
        self.product.screening.protection.note_accepted(self.product.tree.changes.paths)
        write_confirmed(run.home, commit, self._proved)  # before the branch moves, in case of a kill
        self.product.tree.accept(commit, records)
        progress.reach_green_point(run, commit)
        return commit

    def _unchecked(self, run: Run, feature: Feature) -> VerifyResult:
        if self.judge and (objection := self.judge(run, feature)):
            return VerifyResult(Verdict.FAILED, f"{feature.id} was rejected by a second model: {objection}")
        return VerifyResult(Verdict.NOT_VERIFIED, _HARMLESS, cause=Cause.NO_CHECK)

    def _keep_unverified(self, run: Run, feature_id: str) -> str:
        reason = BUILT.format(commit=self._accept(run)[:7]) if self.product.tree.changes.paths else NOT_BUILT
        progress.forget_failures(run, feature_id)
        stall.switch_task(run, feature_id, reason)
        self.persistence.go_back(run)
        return f"{feature_id}: {reason}"


def discard(run: Run, product: Repository, reason: str) -> None:
    """Return to the branch's last commit. What is discarded stays in git, for a person to look at."""
    tree, step = product.tree, run.state.steps
    tree.reattach()
    git.command(tree.work, "read-tree", "--reset", "HEAD")  # a kill may have left a claim in the index
    tree.settle()
    tree.restore(name for name in tree.changes.paths if product.screening.may_not_be_stored(tree, name))
    if tree.changes.paths:
        kept = tree.commit(name := f"discarded-step-{step}")
        git.command(tree.work, "update-ref", f"refs/nightrun/{name}-{kept[:7]}", kept)
        run.log.add(
            InterventionEvent(kind="intervention", step=step, action="roll back", reason=reason, kept=kept)
        )
    tree.roll_back(tree.changes.head)


def set_aside_what_is_built(run: Run) -> None:
    """Building an unchecked feature a second time would cost as much again, and prove as little."""
    if unchecked := [feature for feature in run.state.features if not feature.check]:
        commits = {each.message.strip(): each.id[:7] for _, each in work_on_features(run.work, unchecked)}
        for feature in unchecked:
            if commit := commits.get(_subject(feature)):
                progress.set_aside(run, feature.id, BUILT.format(commit=commit))


def _subject(feature: Feature) -> str:
    subject = f"{feature.id}{'' if feature.check else ' (unverified)'}: {feature.description}"
    return subject.encode(errors="replace").decode()
