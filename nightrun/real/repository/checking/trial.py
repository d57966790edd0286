"""A claim's commit as the `Service` that Day 5's gate tries. It raises only what is the new work's fault."""

from contextlib import ExitStack

from ....core.types import CannotCheck, CheckFailed, Feature
from ..protection import Protection
from .bench import Bench, Originals
from .round import Round
from .tally import LENIENT, STRICT, USUAL, Tally

Failure = CheckFailed | CannotCheck


class Trial:
    def __init__(self, bench: Bench, protection: Protection, commit: str, originals: Originals) -> None:
        self.passed: dict[str, bool] = {}  # each check that did, and whether that was in a fresh clone
        self.failed: Feature | None = None
        self.tampered = ""  # a protected file that running the checks changed
        self._bench, self._protection = bench, protection
        self._commit, self._originals = commit, originals
        self._lifetime = ExitStack()
        self._round: Round | None = None
        self._tail = ""

    def start(self, afresh: bool = False) -> None:
        self._round = self._lifetime.enter_context(self._bench.round(self._commit, afresh, self._originals))
        self._round.start()

    def check(self, feature: Feature) -> None:
        bench = self._bench
        if feature.check in self.passed or (feature.passes and feature.check in bench.broken):
            return
        if failure := self._attempt(feature):
            tail = self.log_tail()
            if isinstance(failure, CannotCheck) and not feature.passes:
                raise failure
            if not (tally := self._run_again(feature)).holds:
                self.stop()
                if feature.passes and not bench.holds_on(bench.tree.changes.head, feature, LENIENT):
                    bench.broken[feature.check] = str(failure)
                    return
                self.failed, self._tail = feature, tail
                runs = tally.passes + tally.failures
                now_and_then = f"\nIt passed in {tally.passes} of {runs} runs, and must pass every time."
                raise type(failure)(f"{failure}{now_and_then if tally.passes else ''}")
            bench.note_flaky(feature, str(failure))
        self.passed[feature.check] = bench.proof.fresh

    def log_tail(self) -> str:
        return self._tail or (self._round.log_tail() if self._round else "")

    def stop(self) -> None:
        started, self._round = self._round, None
        self._lifetime.close()
        if started and not self.tampered:
            self.tampered = self._tampered()

    def _attempt(self, feature: Feature, afresh: bool = False) -> Failure | None:
        try:
            if not self._round:
                self.start(afresh)
            assert self._round
            self._round.check(feature)
        except (CheckFailed, CannotCheck) as failure:
            return failure
        return None

    def _run_again(self, feature: Feature) -> Tally:
        """Each time in a new round, since the service may be what failed.

        A fresh clone costs an install, so it is kept for the run that could decide on a leftover: the one
        that would clear new work, or that would hold an earlier feature's check against it.
        """
        tally = Tally(USUAL if feature.passes else STRICT)
        while not tally.settled:
            self.stop()
            afresh = tally.one_from_failing if feature.passes else tally.one_from_holding
            tally.add(not self._attempt(feature, afresh))
        return tally

    def _tampered(self) -> str:
        protection, disturbed = self._protection, self._bench.proof.disturbed()
        for name in protection.among(disturbed):
            after = disturbed[name].read_bytes() if disturbed[name].is_file() else None
            if name in protection.guessed or protection.harm(self._bench.tree.work, name, after):
                return name
        return ""
