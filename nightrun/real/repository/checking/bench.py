"""Where commits are tried, and what a night has learnt of its checks."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from ....core.types import CheckFailed, Feature
from ....disk.events import FlakyEvent
from ....loop.run import Run
from ....mechanisms.regression import Rota
from ..proof import Proof
from ..screening import NAMED
from ..tree import Tree
from .round import Round, try_each
from .tally import Rule, Tally

Originals = Mapping[str, str]  # tests that were added to, each with a commit that has it as it was


class Bench:
    def __init__(self, tree: Tree, proof: Proof, seconds: float, extended: Callable[[], Originals]) -> None:
        self.tree, self.proof = tree, proof
        self.rota = Rota(proof.outfit.config.regression_seconds)
        self.distrustful = False  # there is cause to start every round from nothing
        self.broken: dict[str, str] = {}  # checks found to fail on the green point, and how
        self.losses: Counter[str] = Counter()  # how often each feature has lost its pass
        self.culprits: dict[str, str] = {}  # for a feature that is open again, which commit broke it
        self._seconds = seconds
        self._extended = extended
        self._flaky: dict[str, tuple[str, str]] = {}  # by check: its feature, and how it failed
        self._logged = 0

    @contextlib.contextmanager
    def round(self, commit: str, afresh: bool, originals: Originals) -> Iterator[Round]:
        """A round that is yet to be started. A fresh one cannot find the agent's folder either."""
        runner = self.proof.check_out(commit, afresh or self.distrustful, originals)
        with self.tree.hidden() if self.proof.fresh else contextlib.nullcontext():
            service = Round(runner, self._seconds)
            try:
                yield service
            finally:
                service.stop()

    def failures(
        self, commit: str, features: Sequence[Feature], rule: Rule, deadline: float = math.inf
    ) -> dict[str, str]:
        """Why each fails in a fresh clone. Raises CheckFailed if `init.sh` does, and TimeoutError if late."""
        found = self._settle(commit, features, rule, {}, deadline)
        rest = [feature for feature in features if feature.passes and feature.id not in found]
        if rest and (originals := self._extended()):
            strict = self._settle(commit, rest, rule, originals, deadline)
            found |= {name: f"{why}\n{without_additions(originals)}" for name, why in strict.items()}
        return found

    def holds_on(self, commit: str, feature: Feature, rule: Rule) -> bool:
        """Where `init.sh` fails nothing is known against the commit, so that counts as holding."""
        try:
            return not self.failures(commit, [feature], rule)
        except CheckFailed:
            return True

    def note_flaky(self, feature: Feature, failure: str) -> None:
        self._flaky.setdefault(feature.check, (feature.id, failure))

    def log_flaky(self, run: Run, step: int) -> None:
        for name, failure in list(self._flaky.values())[self._logged :]:
            run.log.add(FlakyEvent(kind="flaky", step=step, feature=name, reason=failure))
        self._logged = len(self._flaky)

    def _settle(
        self, commit: str, features: Sequence[Feature], rule: Rule, originals: Originals, deadline: float
    ) -> dict[str, str]:
        """Every run is in a clone of its own, or a check could pass on what its failure left behind."""

        def attempt(chosen: Sequence[Feature]) -> dict[str, str]:
            with self.round(commit, True, originals) as service:
                service.deadline = deadline
                return try_each(service, list(chosen))

        found = attempt(features)
        tallies = {each: Tally(rule) for each in features if each.passes and each.id in found}
        while doubted := [feature for feature, tally in tallies.items() if not tally.settled]:
            try:
                again = set(attempt(doubted))
            except CheckFailed:
                again = set(found)
            for feature in doubted:
                tallies[feature].add(feature.id not in again)
        for feature in (feature for feature, tally in tallies.items() if tally.holds):
            self.note_flaky(feature, found.pop(feature.id))
        return found


def without_additions(originals: Originals) -> str:
    names = ", ".join(sorted(originals)[:NAMED])
    return f"The checks must also pass without the lines that were added to {names}."
