"""For a gate with no time to try every green feature at every claim: whose turn it is, and who broke it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..core.types import Feature, Service


@dataclass
class RegressionSchedule:
    """Gives the green features `seconds` at each claim, the longest unchecked first."""

    seconds: float
    _claims: int = 0
    _passed_at: dict[str, int] = field(default_factory=dict)
    _took: dict[str, float] = field(default_factory=dict)

    def order(self, green: Iterable[Feature]) -> list[Feature]:
        return sorted(green, key=lambda feature: self._passed_at.get(feature.id, 0))

    def ration(self, service: Service, now: Callable[[], float]) -> "Rationed":
        """The service for one claim."""
        self._claims += 1
        return Rationed(service, self, now)

    def has_time_for(self, feature_id: str, spent: float) -> bool:
        """Going by its last run. The first in line may take longer, or a slow check would never be run."""
        expected = self._took.get(feature_id, 0) if spent else 0
        return spent < self.seconds and spent + expected <= self.seconds

    def note_pass(self, feature_id: str, took: float) -> None:
        self._passed_at[feature_id], self._took[feature_id] = self._claims, took

    def put_first(self, feature_id: str) -> None:
        self._passed_at[feature_id], self._took[feature_id] = -1, 0


class Rationed:
    """A `Service` that skips the green features for which there is no time."""

    def __init__(self, service: Service, schedule: RegressionSchedule, now: Callable[[], float]) -> None:
        self.start, self.log_tail, self.stop = service.start, service.log_tail, service.stop
        self.tried: list[Feature] = []  # the green features that had their turn
        self._service, self._schedule, self._now = service, schedule, now
        self._spent = 0.0

    def check(self, feature: Feature) -> None:
        if feature.passes and not self._schedule.has_time_for(feature.id, self._spent):
            return
        started = self._now()
        self._service.check(feature)
        self._schedule.note_pass(feature.id, took := self._now() - started)
        if feature.passes:
            self.tried.append(feature)
            self._spent += took


def trace(
    commits: Sequence[str], since: Mapping[str, int], failing: Callable[[str, list[str]], Iterable[str]]
) -> dict[str, int]:
    """For features that fail on the last of `commits`, the index of the commit at which each began to.

    `since` gives the index at which each had passed, and that is the answer if it now fails even there.
    `failing(commit, ids)` says which of the ids fail on a commit. Like `git bisect` it halves the range at
    each try, and features that broke together share their tries.
    """

    def search(good: int, bad: int, ids: list[str]) -> dict[str, int]:
        if not ids or bad - good == 1:
            return dict.fromkeys(ids, bad)
        middle = (good + bad) // 2
        built = [name for name in ids if since[name] <= middle]
        broken = set(failing(commits[middle], built)) if built else set()
        earlier = search(good, middle, [name for name in ids if name in broken])
        return earlier | search(middle, bad, [name for name in ids if name not in broken])

    return search(min(since.values(), default=0) - 1, len(commits) - 1, list(since))
