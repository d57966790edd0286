"""A user's repository as the product: `init.sh` starts a commit of it, and each `check` tries that."""

import math
import tempfile
import time
import weakref
from dataclasses import replace
from pathlib import Path

from ...core.types import CannotCheck, CheckFailed, Feature, HarnessError, Verdict, VerifyResult
from ...tools.runner import CommandResult, Runner
from ..config import Config
from .checking.bench import Bench
from .checking.round import CANNOT_CHECK as CANNOT_CHECK
from .checking.round import Round as Round
from .checking.round import try_each as try_each
from .checking.tally import USUAL
from .feature_list import read_list
from .home import remove
from .list_text import ListText
from .proof import Outfit, Proof
from .protection import Protection
from .screening import Screening
from .tree import Tree

SUITE, SMOKE = "The suite", "The smoke test"  # in place of a feature's id


class Repository:
    """The agent's folder and the checks' own. Both are made by the load slot, which calls `open`."""

    tree: Tree
    proof: Proof
    bench: Bench
    listing: ListText  # the checklist, as it is to be written
    screening: Screening

    def __init__(self, runner: Runner, seconds: float, smoke: str = "", suite: str = "") -> None:
        self.runner = runner  # for the agent's folder
        self.seconds = seconds
        self.smoke = [Feature(SMOKE, "", check=smoke.strip())] if smoke.strip() else []
        self.suite = [Feature(SUITE, "", check=suite.strip())] if suite.strip() else []
        self.for_every_claim = list(self.suite)  # and the smoke test, if it passes as the run begins
        self.suite_has_passed = False
        self.confirmed = ""  # the last green point whose passes held in a clone made from nothing
        self.last_fingerprint = ""
        self._round: Round | None = None

    @property
    def work(self) -> Path:
        return self.runner.work

    @property
    def disturbed(self) -> tuple[str, ...]:
        """The committed files that the last checks changed."""
        return tuple(self.proof.disturbed())

    def open(self, tree: Tree, proof: Proof | None = None) -> None:
        """With no `proof`, as from a load slot of your own, the rest takes the default settings."""
        self.tree, runner = tree, self.runner
        if proof is None:
            config, folder = Config(pass_env=tuple(runner.pass_env)), Path(tempfile.mkdtemp()).resolve()
            weakref.finalize(self, remove, folder)
            proof = Proof(folder, Outfit(tree.work, tree.history, config, runner.keys, prefix=runner.prefix))
            entries, self.listing = read_list(tree.work)
            self.screening = Screening(Protection(tree.work, None), runner.keys, entries, config.max_file_mb)
            tree.note_clean(tree.look().head)
        self.proof = proof
        self.bench = Bench(tree, proof, self.seconds, lambda: self.screening.protection.originals(()))

    def try_afresh(self, commit: str, features: list[Feature], seconds: float = math.inf) -> dict[str, str]:
        """Why each of these, and the suite, does not pass in a clone made from nothing.

        The suite, and each feature whose `passes` is true, is run again before it is said to fail.
        """
        expected = [*features, *(replace(each, passes=True) for each in self.for_every_claim)]
        failures = self.bench.failures(commit, expected, USUAL, time.monotonic() + seconds)
        self.suite_has_passed |= SUITE not in failures
        return failures

    # To anything that takes it for a `Service`, it is a commit of the agent's folder as that stands.
    def start(self) -> None:
        self._next_round().start()

    def run_init(self) -> CommandResult:
        return self._next_round().run_init()

    def check(self, feature: Feature) -> None:
        if not self._round:
            raise HarnessError("The product has not been started.")
        self._round.check(feature)

    def log_tail(self) -> str:
        return self._round.log_tail() if self._round else ""

    def stop(self) -> None:
        if self._round:
            self._round.stop()
        self._round = None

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

    def _next_round(self) -> Round:
        self.stop()
        self.tree.settle()
        with self.tree.proposing("The work so far", {}) as commit:
            self._round = Round(self.proof.check_out(commit, False, {}), self.seconds)
        return self._round
