"""When failed claims are enough: a new failure is progress, and a later pass may supply what was missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..core.types import Step, Verdict, VerifyResult
from ..loop import progress
from ..loop.run import Run
from ..mechanisms import stall

MOST_FAILURES = 10  # of one feature, even if no two are alike
# Addresses, temporary files, durations, times and process ids. A count, as in "3 failed", is not noise.
_NOISE = re.compile(r"0x[0-9a-f]+|/(tmp|var/folders)/\S+|\d[\d.]* ?m?s\b|\d[\d:.T-]{3,}")


@dataclass
class Persistence:
    """It is not saved, so a resumed run does not return to what an earlier one set aside."""

    strict: bool = False  # the user has set `max_failures`, so that many failed claims are final
    _passing_then: dict[str, set[str]] = field(default_factory=dict)  # by feature, when it was set aside

    def signal(self, run: Run, step: Step, result: VerifyResult) -> str:
        """The course's stall signal, except that a failure of a new kind does not count."""
        failures, limit = run.state.failures.get(step.feature, ()), run.settings.max_failures
        if not self.strict:
            limit = _limit(failures, limit)
            if len(failures) >= limit and result.verdict is Verdict.FAILED:
                self._passing_then[step.feature] = _passing(run)
        return stall.stall_signal(run.state, step, result, replace(run.settings, max_failures=limit))

    def go_back(self, run: Run, leaving: str = "") -> None:
        """Once no feature but `leaving` is open, take up again those that were set aside before a pass.

        Their failures still count, so one that fails as it did before costs a single claim.
        """
        passing = _passing(run)
        if {feature.id for feature in run.state.features} <= {*passing, *run.state.set_aside, leaving}:
            for name in [name for name, then in self._passing_then.items() if passing - then]:
                del self._passing_then[name]
                progress.take_back(run, name)


def _limit(failures: Sequence[str], usual: int) -> int:
    kinds = [_NOISE.sub("", reason) for reason in failures]
    if not kinds or kinds[-1] not in kinds[:-1]:
        return MOST_FAILURES
    return min(usual + len(set(kinds)) - 1, MOST_FAILURES)


def _passing(run: Run) -> set[str]:
    return {feature.id for feature in run.state.features if feature.passes}
