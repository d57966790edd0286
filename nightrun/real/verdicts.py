"""The inspect, gate, commit and stall slots for a real repository, wrapped around those of the course."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .. import checklist, claims, stall
from ..core import git
from ..core.types import Feature, Step, Verdict, VerifyResult
from ..gate import run_gate
from ..green import commit_green_point
from ..initializer import CHECKLIST_FILE
from ..notes import append_note
from ..run import Run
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
            self._unchecked(run, feature) if feature and not feature.check else claims.check_claim(run, claim)
        )
        if touched := self.protection.among(self.product.disturbed):
            return VerifyResult(
                Verdict.FAILED, f"Running the checks changed {touched[0]}, which is protected."
            )
        return result

    def commit(self, run: Run, feature_id: str, result: VerifyResult) -> None:
        """`inspect` has undone the agent's commits, so the checklist need not be read back from git."""
        if green_point := commit_green_point(run.work, feature_id, result):
            run.state = replace(run.state, green_point=green_point)
            run.log.append("green", step=run.state.steps, feature=feature_id, commit=green_point)

    def stall(self, run: Run, step: Step, result: VerifyResult) -> str:
        """Keep the work on a feature with no check, since later ones may build on it. Then go on as usual."""
        feature = next((feature for feature in run.state.features if feature.id == step.feature), None)
        if not (feature and not feature.check and result.reason == _HARMLESS):
            return stall.intervene(run, step, result)
        checklist.write_checklist(run.work, checklist.committed_checklist(run.work))  # drops flipped flags
        reason = NOT_BUILT
        if set(self.product.tree.changes.paths) - {CHECKLIST_FILE}:
            append_note(run.work, f"{feature.id} is built but unverified: it has no check.")
            commit = git.commit_all(run.work, _subject(feature))
            run.state, reason = replace(run.state, green_point=commit), BUILT.format(commit=commit[:7])
        else:
            git.roll_back(run.work, run.state.green_point)
        failures = {name: reasons for name, reasons in run.state.failures.items() if name != feature.id}
        run.state = replace(run.state, failures=failures)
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
        return VerifyResult(Verdict.NOT_VERIFIED, _HARMLESS)


def set_aside_what_is_built(run: Run) -> None:
    """Building an unchecked feature a second time would cost as much again, and prove as little."""
    if unchecked := [feature for feature in run.state.features if not feature.check]:
        lines = git.command(run.work, "log", "--format=%h %s", "--fixed-strings", "--grep=(unverified): ")
        commits = {subject: commit for commit, _, subject in (x.partition(" ") for x in lines.split("\n"))}
        built = {f.id: BUILT.format(commit=commits[_subject(f)]) for f in unchecked if _subject(f) in commits}
        run.state = replace(run.state, set_aside={**run.state.set_aside, **built})


def _subject(feature: Feature) -> str:
    return f"{feature.id} (unverified): {feature.description}"


def _refusal(run: Run, action: str, reason: str) -> None:
    run.log.append("refusal", step=run.state.steps + 1, action=action, reason=reason)
