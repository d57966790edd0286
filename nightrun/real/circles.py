"""Noticing a model that goes round in circles, long before `patience` runs out."""

from dataclasses import dataclass, field

from ..core.types import NOTHING, Step
from ..loop.run import Run

FEWEST_REPEATS = 10  # a model that waits for a server repeats itself too


@dataclass
class Circles:
    """It is not saved, so a resumed run counts afresh."""

    _seen: set[int] = field(default_factory=set)
    _repeats: int = 0

    def signal(self, run: Run, step: Step, code: str) -> str:
        """Why to give up, or "". A step repeats if the same calls on the same `code` had the same results."""
        key = hash((run.assigned and run.assigned.id, code, step.actions, step.output))
        repeats = step.feature == NOTHING and step.actions and key in self._seen
        self._seen.add(key)
        self._repeats = self._repeats + 1 if repeats else 0
        if self._repeats < max(FEWEST_REPEATS, run.settings.patience // 4):
            return ""
        return f"{self._repeats} steps in a row only repeated earlier ones, with the same results."
