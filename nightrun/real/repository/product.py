"""A user's repository as the product: `init.sh` starts a commit of it, and each `check` tries that."""

import math
import re
import tempfile
import time
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from ...core.types import CannotCheck, CheckFailed, Feature, HarnessError, Verdict, VerifyResult
from ...disk.notes import INIT_FILE
from ...tools.runner import CommandResult, Runner
from ..config import Config
from .feature_list import read_list
from .home import remove
from .list_text import ListText
from .proof import Outfit, Proof
from .protection import Protection
from .screening import Screening
from .tree import Tree

CANNOT_CHECK = 77  # the exit code by which a check says that it could not run, as in Automake
SUITE, SMOKE = "The suite", "The smoke test"  # in place of a feature's id
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What Node prints after the error itself.
_TRAILER = re.compile(r"\n +at .*\nNode\.js v\S+$|(\n +at [^\n]*)+$", re.DOTALL)


class Round:
    """One start of the product in one checkout, and the checks made on it. It is a `Service`."""

    def __init__(self, runner: Runner, seconds: float) -> None:
        self.failed: Feature | None = None  # the last whose check did
        self._runner = runner
        self._seconds = seconds
        self._lifetime = ExitStack()
        self._job = runner.job(self._lifetime)
        self._passed: set[str] = set()
        self._tail = ""
        self.deadline = math.inf  # past it a command raises TimeoutError, which is no verdict

    def start(self) -> None:
        if (result := self.run_init()).exit_code != 0:
            hint = " It must start services in the background, and end." if result.exit_code is None else ""
            raise CheckFailed(f"{self._failure(INIT_FILE, result)}{hint}")

    def run_init(self) -> CommandResult:
        script = self._runner.work / INIT_FILE
        if not script.is_file():
            return CommandResult(0, "")
        with script.open("rb") as file:
            shebang = file.readline().decode(errors="replace").strip()
        return self._run(f"{shebang[2:] if shebang.startswith('#!') else 'sh'} ./{INIT_FILE}")

    def check(self, feature: Feature) -> None:
        if not feature.check:
            raise CannotCheck("it has no check")
        if feature.check in self._passed:  # many features may share one test suite
            return
        result = self._run(feature.check)
        if result.exit_code == CANNOT_CHECK:
            raise CannotCheck(self._failure(feature.check, result))
        if result.exit_code != 0:
            self.failed = feature
            raise CheckFailed(self._failure(feature.check, result))
        self._passed.add(feature.check)

    def log_tail(self) -> str:
        return self._tail

    def stop(self) -> None:
        self._lifetime.close()
        self._tail = ""

    def _run(self, command: str) -> CommandResult:
        result = self._job.run(command, min(self._seconds, self.deadline - time.monotonic()))
        if time.monotonic() >= self.deadline:
            raise TimeoutError
        if result.exit_code is None:  # that ended the job
            self._job = self._runner.job(self._lifetime)
        # The agent should look for a file in its own folder, and not where the check saw it.
        output = _COLOUR.sub("", result.output).replace(f"{self._runner.work}/", "")
        return CommandResult(result.exit_code, output.strip())

    def _failure(self, command: str, result: CommandResult) -> str:
        self._tail = result.output
        shown = " ".join(self._runner.keys.redact(command).split())[:120]
        if result.exit_code is None:
            return f"`{shown}` did not end within {self._seconds:g} s."
        last = _TRAILER.sub("", result.output).rpartition("\n")[2].strip()[:300]
        return f"`{shown}` exited with {result.exit_code}" + (f": {last}" if last else ".")


class Repository:
    """The agent's folder and the checks' own. Both are made by the load slot, which calls `open`."""

    tree: Tree
    proof: Proof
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
        self.distrustful = False  # there is cause to start every round from nothing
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

    def round_on(
        self, commit: str, afresh: bool = False, originals: Mapping[str, str] | None = None
    ) -> Round:
        return Round(self.proof.check_out(commit, afresh, originals or {}), self.seconds)

    def try_afresh(self, commit: str, features: list[Feature], seconds: float = math.inf) -> dict[str, str]:
        """Why each of these, and the suite, does not pass in a clone made from nothing."""
        with self.tree.hidden():
            fresh = self.round_on(commit, afresh=True)
            fresh.deadline = time.monotonic() + seconds
            failures = try_each(fresh, [*features, *self.for_every_claim])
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
        return self.tree.fingerprint()

    def _next_round(self) -> Round:
        self.stop()
        self.tree.settle()
        with self.tree.proposing("The work so far", {}) as commit:
            self._round = self.round_on(commit)
        return self._round


def try_each(product: Round | Repository, features: list[Feature]) -> dict[str, str]:
    """Why each feature does not pass. Unlike the gate it goes on after a failure, unless `init.sh` fails."""
    by_check: dict[str, str] = {}
    try:
        product.start()
        for feature in {feature.check: feature for feature in features}.values():
            try:
                product.check(feature)
            except (CheckFailed, CannotCheck) as error:
                by_check[feature.check] = str(error)
    finally:
        product.stop()
    return {feature.id: by_check[feature.check] for feature in features if feature.check in by_check}
