"""Regression checks for a gate that has no time to check every green feature at every claim.

`RegressionSchedule` chooses the features to check. `trace` finds the commit that broke a feature.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..core.types import Feature, Service


@dataclass
class RegressionSchedule:
    """Allows `seconds` at each claim for checking the green features."""

    seconds: float
    _claims: int = 0
    _passed_at: dict[str, int] = field(default_factory=dict)
    _took: dict[str, float] = field(default_factory=dict)

    def order(self, green: Iterable[Feature]) -> list[Feature]:
        """Sort the features so that the feature that has waited longest for a check comes first."""
        return sorted(green, key=lambda feature: self._passed_at.get(feature.id, 0))

    def ration(self, service: Service, now: Callable[[], float]) -> "Rationed":
        """Wrap `service` for one claim, so that it skips the green features for which there is no time."""
        self._claims += 1
        return Rationed(service, self, now)

    def has_time_for(self, feature_id: str, spent: float) -> bool:
        """Return whether the check fits in the remaining time, if it takes as long as it did last time.

        The first check of a claim may take longer than the limit. Otherwise a slow check would never run.
        """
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
        self.tried: list[Feature] = []  # the green features that were checked and passed
        self._service, self._schedule, self._now = service, schedule, now
        self._spent = 0.0

    def check(self, feature: Feature) -> None:
        """Run the check, unless the feature is green and there is no time left for it."""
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
    """Return, for each feature in `since`, the index of the first commit on which it fails.

    All of these features fail on the last of `commits`. `since` has the index of the commit at which each
    feature passed. If a feature now fails even on that commit, that index is the answer.
    `failing(commit, ids)` returns the ids that fail on a commit. Like `git bisect`, the search halves the
    range each time. Features that broke at the same commit share the same calls of `failing`.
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
