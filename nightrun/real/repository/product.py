"""A user's repository as the product: `init.sh` starts a commit of it, and each `check` tries that."""

import math
import time
from dataclasses import replace

from ...core.types import CannotCheck, CheckFailed, Feature, HarnessError, Verdict, VerifyResult
from ...tools.runner import Runner
from .checking.bench import Bench
from .checking.round import Round
from .checking.tally import USUAL
from .list_text import ListText
from .proof import Proof
from .screening import Screening
from .tree import Tree

SUITE, SMOKE = "The suite", "The smoke test"  # in place of a feature's id
_OWN_GATE = "A real night checks commits, in a checkout of their own. Keep its gate and commit slots."


class Repository:
    """The agent's folder and the checks' own. Both are made by the load slot, which calls `open`."""

    tree: Tree
    runner: Runner  # for the agent's folder
    proof: Proof
    bench: Bench
    listing: ListText  # the checklist, as it is to be written
    screening: Screening

    def __init__(self, seconds: float, smoke: str, suite: str) -> None:
        self.seconds = seconds
        self.smoke = [Feature(SMOKE, "", check=smoke.strip())] if smoke.strip() else []
        self.suite = [Feature(SUITE, "", check=suite.strip())] if suite.strip() else []
        self.for_every_claim = list(self.suite)  # and the smoke test, if it passes as the run begins
        self.suite_has_passed = False
        self.confirmed = ""  # the last green point whose passes held in a clone made from nothing
        self.last_fingerprint = ""

    def open(self, tree: Tree, runner: Runner, proof: Proof) -> None:
        self.tree, self.runner, self.proof = tree, runner, proof
        self.bench = Bench(tree, proof, self.seconds, lambda: self.screening.protection.originals(()))

    def try_afresh(self, commit: str, features: list[Feature], seconds: float = math.inf) -> dict[str, str]:
        """Why each of these, and the suite, does not pass in a clone made from nothing.

        The suite, and each feature whose `passes` is true, is run again before it is said to fail.
        """
        expected = [*features, *(replace(each, passes=True) for each in self.for_every_claim)]
        failures = self.bench.failures(commit, expected, USUAL, time.monotonic() + seconds)
        self.suite_has_passed |= SUITE not in failures
        return failures

    # A `Run` wants a `Service`. Here only a `Round` is one, so the repository itself never runs.
    def start(self) -> None:
        raise HarnessError(_OWN_GATE)

    def check(self, feature: Feature) -> None:
        raise HarnessError(_OWN_GATE)

    def log_tail(self) -> str:
        return ""

    def stop(self) -> None:
        pass

    def loads(self) -> VerifyResult:
        return VerifyResult(Verdict.NOT_VERIFIED, "Only the checks can tell whether this code loads.")

    def smoke_test(self, started: Round | None = None) -> VerifyResult:
        try:
            for smoke in self.smoke:
                (started or self).check(smoke)
        except (CheckFailed, CannotCheck) as error:
            return VerifyResult(Verdict.FAILED, str(error))
        return VerifyResult(Verdict.PASSED)

    def fingerprint(self) -> str:
        self.last_fingerprint = self.tree.fingerprint()
        return self.last_fingerprint
