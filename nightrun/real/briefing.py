"""What the agent is told: the opening, the assignment and the transcript, each within its share."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, replace

from ..core.types import Feature, Outcome, Stop, Verdict, VerifyResult
from ..disk.checklist import Entries
from ..disk.notes import CHECKLIST_FILE, INIT_FILE
from ..loop.run import Run
from ..loop.slots import room
from ..loop.transcript import ASSIGNMENT, clip
from ..mechanisms import checklist, compaction
from ..shift import start_shift
from ..tools.runner import CommandResult
from ..tools.workplace import Workplace
from .repository.checking.round import Round
from .repository.product import Repository


class _Workplace(Workplace):
    """`init.sh` runs in the agent's folder too, so that the agent finds there what the checks will."""

    def __init__(self, run: Run, product: Repository, lifetime: ExitStack) -> None:
        super().__init__(run)
        self._product = product
        self._lifetime = lifetime
        self._round: Round | None = None
        self.came_up = False

    def run_init(self) -> CommandResult:
        product = self._product
        if not product.smoke and not (product.tree.work / INIT_FILE).exists():
            return CommandResult(0, "")
        self._lifetime.enter_context(product.tree.undoing())
        self._round = Round(product.runner, product.seconds)
        self._lifetime.callback(self._round.stop)
        return self._round.run_init()

    def smoke_test(self) -> VerifyResult:
        result = self._product.smoke_test(self._round)
        self.came_up = result.verdict is Verdict.PASSED
        return result


@dataclass(frozen=True)
class Briefing:
    product: Repository
    entries: Entries

    def start_up(self, run: Run) -> str:
        """The init slot. The service is stopped again, so that its files cannot be taken for work."""
        self.product.tree.settle()
        with ExitStack() as lifetime:
            lines = start_shift(place := _Workplace(run, self.product, lifetime)).split("\n")
        if place.came_up:
            lines.pop()  # it says that the service is up, which is no longer so
            if (run.work / INIT_FILE).exists():
                lines.append(f"{INIT_FILE} works. Nothing is running now; run it when you need to.")
        return "\n".join(clip(line, min(300, run.settings.context_limit // 40)) for line in lines)

    def assign(self, run: Run) -> Feature:
        """The checklist slot. The assignment carries the whole entry, in the tenth that is kept for it."""
        if all(feature.passes for feature in run.state.features):  # the supervise slot confirms it
            raise Stop(Outcome.DONE, "Every feature on the checklist passes.")
        feature = checklist.assign(run)
        entry = next(entry for entry in self.entries if entry["id"] == feature.id)
        lines = [entry["description"].strip(), f"Its check: {feature.check or 'none; take extra care.'}"]
        lines += [f"The project's suite must pass too: {suite.check}" for suite in self.product.suite]
        for key in [key for key in entry if key not in ("id", "description", "passes", "check")]:
            lines.append(f"{key}: {json.dumps(entry[key], ensure_ascii=False)}")
        share = run.settings.context_limit - room(run) - len(f"\n{ASSIGNMENT.format(feature.id)}")
        text = clip("\n".join(lines), max(share, 0), f" [the rest is in {CHECKLIST_FILE}]")
        return replace(feature, description=text)


def fit(run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
    """The compaction slot. Entries made before the limit was lowered are cut to the new size first."""
    longest = run.settings.observation_limit + 40  # for the entry's first line
    return compaction.compact_when_full(run, opening, [clip(entry, longest) for entry in transcript])
