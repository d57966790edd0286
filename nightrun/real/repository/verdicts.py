"""The inspect, gate, commit and stall slots for a real repository, wrapped around those of the course."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...core import git
from ...core.types import Cause, Feature, Step, Verdict, VerifyResult
from ...disk.checklist import committed_checklist, write_checklist
from ...disk.events import GreenEvent, RefusalEvent
from ...disk.notes import CHECKLIST_FILE, append_note
from ...gate import run_gate
from ...green import commit_green_point
from ...loop import progress
from ...loop.run import Run
from ...mechanisms import checklist, gate, stall
from .product import Repository
from .protection import Protection

Judge = Callable[[Run, Feature], str]  # its objection to a feature, or ""

BUILT = "It has no check, so it stays unverified. Its work is commit {commit}, and breaks no other check."
NOT_BUILT = "It has no check, and the agent changed nothing for it."
_HARMLESS = "There is no check for it. The other features still pass."


@dataclass(frozen=True)
class Verdicts:
    product: Repository
    protection: Protection
    judge: Judge | None = None

    def inspect(self, run: Run) -> str:
        tree, objections = self.product.tree, []
        for name in tree.settle(run.state.green_point):
            _refusal(run, f"write a key into {name}", "It was blanked out.")
        if touched := self.protection.among(tree.changes.paths):
            tree.restore(touched, run.state.green_point)
            names = ", ".join(touched[:10])
            _refusal(run, f"edit {names}", "It is protected, and was put back.")
            objections.append(f"Protected files were changed and have been put back: {names}.")
        if CHECKLIST_FILE in tree.changes.paths:
            objections.append(checklist.refuse_edits(run))
        return " ".join(filter(None, objections))

    def gate(self, run: Run, claim: str) -> VerifyResult:
        run.until_window_ends.close()  # a server that the model left running has the old code, and the port
        feature = next((feature for feature in run.state.features if feature.id == claim), None)
        result = (
            self._unchecked(run, feature) if feature and not feature.check else gate.check_claim(run, claim)
        )
        if touched := self.protection.among(self.product.disturbed):
            return VerifyResult(
                Verdict.FAILED, f"Running the checks changed {touched[0]}, which is protected."
            )
        return result

    def commit(self, run: Run, feature_id: str, result: VerifyResult) -> None:
        """`inspect` has undone the agent's commits, so the checklist need not be read back from git."""
        if green_point := commit_green_point(run.work, feature_id, result):
            progress.reach_green_point(run, green_point)
            run.log.add(
                GreenEvent(kind="green", step=run.state.steps, feature=feature_id, commit=green_point)
            )

    def stall(self, run: Run, step: Step, result: VerifyResult) -> str:
        """Keep the work on a feature with no check, since later ones may build on it. Else do as usual."""
        if result.cause is Cause.NO_CHECK:
            notice = self._keep_unverified(run, next(f for f in run.state.features if f.id == step.feature))
        else:
            notice = stall.intervene(run, step, result)
        if notice or result.verdict is Verdict.PASSED:
            self.product.tree.note_clean(run.state.green_point)
        return notice

    def _keep_unverified(self, run: Run, feature: Feature) -> str:
        write_checklist(run.work, committed_checklist(run.work))  # drops flipped flags
        reason = NOT_BUILT
        if set(self.product.tree.changes.paths) - {CHECKLIST_FILE}:
            append_note(run.work, f"{feature.id} is built but unverified: it has no check.")
            commit = git.commit_all(run.work, _subject(feature))
            progress.reach_green_point(run, commit)
            reason = BUILT.format(commit=commit[:7])
        else:
            git.roll_back(run.work, run.state.green_point)
        progress.forget_failures(run, feature.id)
        stall.switch_task(run, feature.id, reason)
        return f"{feature.id}: {reason}"

    def _unchecked(self, run: Run, feature: Feature) -> VerifyResult:
        """It cannot pass, but it can fail: by breaking what is green, or in the judge's eyes."""
        green = [other for other in run.state.features if other.passes]
        result = run_gate(self.product, replace(feature, check=":"), green)
        if result.verdict is not Verdict.PASSED:
            return result
        if self.judge and (objection := self.judge(run, feature)):
            return VerifyResult(Verdict.FAILED, f"{feature.id} was rejected by a second model: {objection}")
        return VerifyResult(Verdict.NOT_VERIFIED, _HARMLESS, cause=Cause.NO_CHECK)


def set_aside_what_is_built(run: Run) -> None:
    """Building an unchecked feature a second time would cost as much again, and prove as little."""
    if unchecked := [feature for feature in run.state.features if not feature.check]:
        lines = git.command(run.work, "log", "--format=%h %s", "--fixed-strings", "--grep=(unverified): ")
        commits = {subject: commit for commit, _, subject in (x.partition(" ") for x in lines.split("\n"))}
        for feature in unchecked:
            if commit := commits.get(_subject(feature)):
                progress.set_aside(run, feature.id, BUILT.format(commit=commit))


def _subject(feature: Feature) -> str:
    return f"{feature.id} (unverified): {feature.description}"


def _refusal(run: Run, action: str, reason: str) -> None:
    run.log.add(RefusalEvent(kind="refusal", step=run.state.steps + 1, action=action, reason=reason))
