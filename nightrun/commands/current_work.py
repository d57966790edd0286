"""Finds the feature that a running night is working on, from the night's state and event log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..core.types import NOTHING, Feature
from ..disk.events import Event
from ..loop.transcript import ASSIGNMENT
from ..morning.standings import Morning
from ..morning.timeline import duration


@dataclass(frozen=True)
class Wait:
    """A wait for a usage limit or an outage to end."""

    until: float  # times are seconds since 1970
    reason: str


@dataclass(frozen=True)
class CurrentWork:
    """The feature in progress, the time when work on it began, and any wait."""

    feature: Feature
    since: float
    wait: Wait | None

    def to_json(self, now: float) -> dict[str, Any]:
        """Return the keys `in_hand` and `wait` for `nightrun status --json`."""
        work = {"id": self.feature.id, "since": self.since, "seconds": round(max(now - self.since, 0))}
        if not (wait := self.wait):
            return {"in_hand": work, "wait": None}
        left = round(wait.until - now)
        return {"in_hand": work, "wait": {"until": wait.until, "seconds": left, "reason": wait.reason}}

    def to_lines(self, now: float) -> list[str]:
        """Return the lines that `nightrun status` prints."""
        taken = duration(round(max(now - self.since, 0)))
        lines = [f"In progress for {taken}: {self.feature.id} {self.feature.description}"]
        if wait := self.wait:
            left = duration(round(wait.until - now))
            lines.append(f"Waiting until {clock(wait.until)} ({left} left). {wait.reason}")
        return lines


def current_work(morning: Morning, now: float) -> CurrentWork | None:
    """Return the feature that a running night is working on, or None."""
    state, events = morning.state, morning.events
    still_open = [f for f in state.features if not f.passes and f.id not in state.set_aside]
    if not morning.running or morning.is_starting or not still_open:
        return None
    # This is the first open feature, unless that feature was reopened while another was in progress.
    feature = max(still_open, key=lambda each: morning.last_context.rfind(ASSIGNMENT.format(each.id)))
    since = next((event["time"] for event in reversed(events) if _comes_before(event, feature)), now)
    wait = None
    if len(events) > 1 and (last := events[-1])["kind"] == "wait" and last["time"] + last["seconds"] > now:
        wait = Wait(last["time"] + last["seconds"], str(events[-2].get("reason", "")))
    return CurrentWork(feature, since, wait)


def _comes_before(event: Event, feature: Feature) -> bool:
    """Return whether this event must have happened before the current work on the feature began."""
    if event["kind"] in ("step", "green", "intervention"):
        return event.get("feature", NOTHING) not in (NOTHING, feature.id)
    return event["kind"] in ("start", "confirmation")


def clock(moment: float) -> str:
    """Format a Unix time as the local time of day."""
    return datetime.fromtimestamp(moment).strftime("%H:%M:%S")
