"""What the agent is told: the opening, the assignment and the transcript, each within its limit."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, replace

from ..context import rebuild_context
from ..core.types import CannotCheck, CheckFailed, Feature, Outcome, Stop, Verdict, VerifyResult
from ..disk.notes import CHECKLIST_FILE, INIT_FILE
from ..loop.run import Run
from ..loop.slots import room
from ..loop.transcript import ASSIGNMENT, clip
from ..mechanisms import checklist
from ..shift import start_shift
from ..tools.runner import CommandResult, Runner
from ..tools.workplace import Workplace
from .checks import SMOKE, Round, as_checks
from .repository import Repository

_OWN_KEYS = ("id", "description", "passes", "check")


@dataclass(frozen=True)
class Briefing:
    repository: Repository
    runner: Runner  # for `init.sh` in the agent's checkout

    def opening(self, run: Run) -> str:
        """The state slot: Day 2's opening, with secrets withheld."""
        return self.runner.keys.redact(rebuild_context(run.work.parent, run.settings.opening_budget))

    def start_up(self, run: Run) -> str:
        """The init slot: Day 3's report.

        The service is stopped again, so that its files do not count as work.
        """
        self.repository.checkout.scan_changes()
        with ExitStack() as lifetime:
            place = _AgentWorkplace(run, self.repository, self.runner, lifetime)
            lines = start_shift(place).split("\n")
        if place.came_up:
            lines.pop()  # it says that the service is up, which is no longer so
            if (run.work / INIT_FILE).exists():
                lines.append(f"{INIT_FILE} works. Nothing is running now; run it when you need to.")
        longest = min(300, run.settings.context_limit // 40)
        return "\n".join(clip(self.runner.keys.redact(line), longest) for line in lines)

    def assign(self, run: Run) -> Feature:
        """The checklist slot: the first open feature, with its whole entry in the list as the description."""
        if all(feature.passes for feature in run.state.features):  # the supervise slot confirms it
            raise Stop(Outcome.DONE, "Every feature on the checklist passes.")
        feature = checklist.assign(run)
        entry = next(entry for entry in self.repository.feature_list.entries if entry["id"] == feature.id)
        lines = [entry["description"].strip(), f"Its check: {feature.check or 'none; take extra care.'}"]
        lines += [
            f"The project's suite must pass too: {suite.check}" for suite in self.repository.checks.suite
        ]
        for key, value in entry.items():
            if key not in _OWN_KEYS:
                lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
        text = self.runner.keys.redact("\n".join(lines))
        text = clip(text, room_for_assignment(run, feature), f" [the rest is in {CHECKLIST_FILE}]")
        return replace(feature, description=text)


def room_for_assignment(run: Run, feature: Feature) -> int:
    """Return how many characters of the context are kept for the description of an assigned feature."""
    return max(run.settings.context_limit - room(run) - len(f"\n{ASSIGNMENT.format(feature.id)}"), 0)


class _AgentWorkplace(Workplace):
    """Runs `init.sh` in the agent's checkout too, so that the agent has the same tools as the checks."""

    def __init__(self, run: Run, repository: Repository, runner: Runner, lifetime: ExitStack) -> None:
        super().__init__(run)
        self.came_up = False
        self._smoke = as_checks(SMOKE, repository.config.smoke)
        self._checkout = repository.checkout
        self._runner = runner
        self._lifetime = lifetime
        self._round: Round | None = None

    def run_init(self) -> CommandResult:
        if not self._smoke and not (self._checkout.work / INIT_FILE).exists():
            return CommandResult(0, "")
        self._lifetime.enter_context(self._checkout.temporary_changes())
        self._round = Round(self._runner, self._lifetime, self._run.settings.command_seconds)
        return self._round.run_init()

    def smoke_test(self) -> VerifyResult:
        try:
            if self._round and self._smoke:
                self._round.check(self._smoke[0])
        except (CheckFailed, CannotCheck) as error:
            return VerifyResult(Verdict.FAILED, str(error))
        self.came_up = True
        return VerifyResult(Verdict.PASSED)
