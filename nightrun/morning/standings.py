"""What a person wants to know in the morning, read from the state and the event log.

Nothing here writes or starts anything, so it is safe while a run is going and after a kill.
"""

import fcntl
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from ..core.types import Feature, RunState, Verdict
from ..disk.confirmed import AWAITED, unconfirmed
from ..disk.events import (
    EndEvent,
    Event,
    FlakyEvent,
    GreenEvent,
    JudgementEvent,
    RefusedHostsEvent,
    RejectionEvent,
    StepEvent,
    UsageEvent,
    read_events,
    select,
)
from ..disk.folder import is_scenario, work_of
from ..disk.state import LOCK_FILE, load_state
from .timeline import count


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNVERIFIED = "unverified"
    PENDING = "pending"
    UNCONFIRMED = "unconfirmed"


@dataclass(frozen=True)
class Standing:
    """Where one feature stands."""

    feature: Feature
    status: Status
    reason: str = ""  # why it does not pass
    set_aside: bool = False
    attempts: tuple[StepEvent, ...] = ()  # the steps that claimed it
    commit: str = ""  # its green point
    judgement: JudgementEvent | None = None  # a second model's opinion, the weakest grade of evidence
    rejected: bool = False  # a person took its work out, and it has not been tried since


@dataclass(frozen=True)
class Morning:
    home: Path
    state: RunState
    standings: tuple[Standing, ...]
    events: tuple[Event, ...] = ()
    running: bool = False

    @property
    def work(self) -> Path:
        return work_of(self.home)

    def of_kind(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event["kind"] in kinds]

    def having(self, status: Status) -> list[Standing]:
        return [standing for standing in self.standings if standing.status is status]

    @property
    def needs_a_person(self) -> list[Standing]:
        """A failed feature that is not set aside will be tried again, and needs nobody yet."""
        waiting = [each for each in self.standings if each.set_aside or each.status is Status.UNVERIFIED]
        return [each for each in waiting if each.set_aside or not each.rejected]

    @property
    def tally(self) -> str:
        """The headline, after the condition."""
        passed, awaited = (len(self.having(status)) for status in (Status.PASSED, Status.UNCONFIRMED))
        verified = f"{passed} of {count(len(self.standings), 'feature')} verified"
        return f"{verified}, {awaited} unconfirmed" if awaited else verified

    @property
    def flaky(self) -> dict[str, str]:
        """Each check that failed and then passed on the same commit, with the last such failure."""
        return {event["feature"]: event["reason"] for event in select(self.events, FlakyEvent)}

    @property
    def refused_hosts(self) -> RefusedHostsEvent | None:
        """The hosts that the sandbox refused in the last run, if there were any."""
        last = select(self.of_kind("start", "refused hosts")[-1:], RefusedHostsEvent)
        return last[0] if last else None

    @property
    def condition(self) -> str:
        """The outcome or, for a run that has none, why not."""
        if self.state.outcome:
            return self.state.outcome.value
        if self.running:
            return "running"
        turns = self.of_kind("start", "rejection")
        if turns and turns[-1]["kind"] == "rejection":
            return "reopened"
        return "interrupted" if self.events else "not started"

    @property
    def reason(self) -> str:
        if self.state.outcome:
            ends = [end for end in select(self.events, EndEvent) if end["outcome"] == self.state.outcome]
            return ends[-1]["reason"] if ends else ""
        if self.running:
            return "The run is still going."
        if self.condition == "reopened":
            return "Some work was rejected. Run it again to have that built anew."
        return "The run was stopped before it had an outcome. Run it again to resume." if self.events else ""

    @property
    def tokens(self) -> tuple[int, int] | None:
        """The tokens sent and received, if the model reported any."""
        if not (usage := select(self.events, UsageEvent)):
            return None
        return sum(u["input_tokens"] or 0 for u in usage), sum(u["output_tokens"] or 0 for u in usage)

    def to_json(self) -> dict[str, Any]:
        features = [
            {"id": s.feature.id, "status": s.status, "description": s.feature.description, "reason": s.reason}
            for s in self.standings
        ]
        state = self.state
        return {"outcome": state.outcome, "running": self.running, "steps": state.steps, "features": features}


def read_morning(home: Path) -> Morning:
    """The run in the folder `home`, as it stands. Raises StateError if its state cannot be read."""
    held = is_held(home)  # asked first: a run that ends just now must not pass for a killed one
    state, events = load_state(home), read_events(home)
    if held:  # while a run starts, the state on disk still has the outcome of the run before
        state = replace(state, outcome=None)
    by_feature: dict[str, list[Event]] = {}
    for event in events:
        by_feature.setdefault(str(event.get("feature", "")), []).append(event)
    own_checks, awaited = is_scenario(home), unconfirmed(home, state)
    standings = tuple(
        _standing(feature, by_feature.get(feature.id, []), state, own_checks) for feature in state.features
    )
    standings = tuple(
        replace(each, status=Status.UNCONFIRMED, reason=AWAITED)
        if each.status is Status.PASSED and each.feature.id in awaited
        else each
        for each in standings
    )
    return Morning(home, state, standings, tuple(events), running=held)


def before_the_night(home: Path, features: tuple[Feature, ...]) -> Morning:
    """Return the standings of a repository that has no state yet. Its first run may be starting."""
    pending = tuple(Standing(feature, Status.PENDING) for feature in features)
    return Morning(home, RunState("", features), pending, running=is_held(home))


def rejections(events: Iterable[Event]) -> dict[str, list[str]]:
    """For each feature that has not passed since a person rejected it, all their reasons, oldest first."""
    reasons: dict[str, list[str]] = {}
    passed_since: set[str] = set()
    for event in events:
        if event["kind"] == "rejection":
            reasons.setdefault(event["feature"], []).append(event["reason"])
            passed_since.discard(event["feature"])
        elif event["kind"] == "green":
            passed_since.add(event["feature"])
    return {name: each for name, each in reasons.items() if name not in passed_since}


def _standing(feature: Feature, events: list[Event], state: RunState, own_checks: bool) -> Standing:
    attempts, aside = tuple(select(events, StepEvent)), state.set_aside
    greens, judgements = select(events, GreenEvent), select(events, JudgementEvent)
    verdict, reason = (attempts[-1]["verdict"], attempts[-1]["reason"]) if attempts else (None, "")
    turns = [event for event in events if event["kind"] in ("step", "rejection")]
    if rejected := select(turns[-1:], RejectionEvent):
        status = Status.PENDING if own_checks or feature.check else Status.UNVERIFIED
        reason = rejected[0]["reason"]
    elif not (own_checks or feature.check):
        status, reason = Status.UNVERIFIED, "It has no check, so nobody knows whether it works."
    elif feature.passes:
        status, reason = Status.PASSED, ""
    elif verdict == Verdict.NOT_VERIFIED:
        status = Status.UNVERIFIED
    elif verdict == Verdict.FAILED:
        status = Status.FAILED
    elif feature.id in state.failures:  # its pass did not hold in a fresh clone
        status, reason = Status.FAILED, state.failures[feature.id][-1]
    else:
        status, reason = Status.PENDING, ""
    return Standing(
        feature,
        status,
        reason=aside.get(feature.id, reason),
        set_aside=feature.id in aside,
        attempts=attempts,
        commit=greens[-1]["commit"] if feature.passes and greens else "",
        judgement=judgements[-1] if judgements and not rejected else None,
        rejected=bool(rejected),
    )


def is_held(home: Path) -> bool:
    """Whether a live process holds the folder. The lock's file proves nothing, since a kill leaves it."""
    try:
        with (home / LOCK_FILE).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return False
    return False
