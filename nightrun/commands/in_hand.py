"""What a night that is still going is busy with, read from its state and its log."""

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
    until: float  # times are seconds since 1970
    reason: str


@dataclass(frozen=True)
class InHand:
    feature: Feature
    since: float
    wait: Wait | None

    def to_json(self, now: float) -> dict[str, Any]:
        work = {"id": self.feature.id, "since": self.since, "seconds": round(max(now - self.since, 0))}
        if not (wait := self.wait):
            return {"in_hand": work, "wait": None}
        left = round(wait.until - now)
        return {"in_hand": work, "wait": {"until": wait.until, "seconds": left, "reason": wait.reason}}

    def in_words(self, now: float) -> list[str]:
        taken = duration(round(max(now - self.since, 0)))
        lines = [f"In hand for {taken}: {self.feature.id} {self.feature.description}"]
        if wait := self.wait:
            left = duration(round(wait.until - now))
            lines.append(f"Waiting until {clock(wait.until)}, {left} more. {wait.reason}")
        return lines


def in_hand(morning: Morning, now: float) -> InHand | None:
    """Return the feature that a live night is working on, or None."""
    state, events = morning.state, morning.events
    still_open = [f for f in state.features if not f.passes and f.id not in state.set_aside]
    if not morning.running or morning.is_starting or not still_open:
        return None
    # It is the first of them, unless that was opened again while another was under way.
    feature = max(still_open, key=lambda each: morning.last_context.rfind(ASSIGNMENT.format(each.id)))
    since = next((event["time"] for event in reversed(events) if _comes_before(event, feature)), now)
    wait = None
    if len(events) > 1 and (last := events[-1])["kind"] == "wait" and last["time"] + last["seconds"] > now:
        wait = Wait(last["time"] + last["seconds"], str(events[-2].get("reason", "")))
    return InHand(feature, since, wait)


def _comes_before(event: Event, feature: Feature) -> bool:
    """Return whether the present work on the feature can have begun only after this."""
    if event["kind"] in ("step", "green", "intervention"):
        return event.get("feature", NOTHING) not in (NOTHING, feature.id)
    return event["kind"] in ("start", "confirmation")


def clock(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%H:%M:%S")
