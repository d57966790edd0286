"""Describes events in words. The live progress, the report and the log reader all use these sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import cast

from ..core.types import NOTHING, Outcome, Verdict
from ..disk.events import Event, JudgementEvent

_BEFORE_A_STEP = ("baseline", "start", "window", "fault", "wait")


class Tone(StrEnum):
    GOOD = "good"
    BAD = "bad"
    WARN = "warn"
    PLAIN = "plain"


@dataclass(frozen=True)
class Entry:
    label: str
    text: str
    tone: Tone = Tone.PLAIN


def step_of(event: Event, finished: int) -> int:
    """Return the step that an event belongs to, when `finished` steps have been taken before it.

    A fault belongs to the step that it delayed.
    """
    if event["kind"] == "step":
        return event["number"]
    if event["kind"] in _BEFORE_A_STEP:
        return finished + 1
    return cast(int, event.get("step", finished))


def with_steps(events: Iterable[Event]) -> Iterator[tuple[int, Event]]:
    """Yield each event with the step that it belongs to."""
    finished = 0
    for event in events:
        yield step_of(event, finished), event
        if event["kind"] == "step":
            finished = event["number"]


def describe(event: Event) -> Entry | None:
    """Return a label and a sentence for the event, or None if the event is routine."""
    match event["kind"]:
        case "start" if "total" in event:
            return Entry("start", f"The checklist has {count(event['total'], 'feature')}.")
        case "step" if event["verdict"] == Verdict.FAILED:
            return Entry("failed", _about(event["feature"], event["reason"]), Tone.BAD)
        case "step" if event["verdict"] == Verdict.NOT_VERIFIED and event["feature"] != NOTHING:
            return Entry("not verified", _about(event["feature"], event["reason"]), Tone.WARN)
        case "green":
            text = f"{event['feature']} passed, and is saved as commit {event['commit'][:7]}."
            return Entry("green point", text, Tone.GOOD)
        case "intervention":
            aside = f"{event['feature']} is set aside. " if "feature" in event else ""
            kept = f" The changes are kept as commit {event['kept'][:7]}." if event.get("kept") else ""
            return Entry(event["action"], aside + _about(NOTHING, event["reason"]) + kept, Tone.WARN)
        case "refusal":
            return Entry("refused", f"{event['action']}: {event['reason']}", Tone.WARN)
        case "fault":
            return Entry("fault", event["reason"], Tone.BAD)
        case "wait":
            return Entry("wait", f"Waiting {duration(event['seconds'])} before the next attempt.")
        case "compaction":
            text = f"The context was shortened from {event['before']:,} characters to {event['after']:,}."
            return Entry("compaction", text)
        case "changes":
            return Entry("green point", f"Your changes are saved as commit {event['commit'][:7]}.", Tone.GOOD)
        case "hint":
            again = f" It will try {', '.join(event['features'])} again." if event["features"] else ""
            text = f"The agent is given the facts and rules from commit {event['commit'][:7]}.{again}"
            return Entry("hint", text)
        case "rejection":
            return Entry("rejected", _about(event["feature"], event["reason"]), Tone.WARN)
        case "proposal":
            files = ", ".join(event["files"])
            text = f"For {event['feature']}, the agent proposes a change to {files}."
            return Entry("proposal", text, Tone.WARN)
        case "decision":
            decided = "accepted" if event["accepted"] else "declined"
            return Entry(decided, f"You {decided} the proposal for {event['feature']}.")
        case "baseline" if event["passed"]:
            names = ", ".join(event["passed"])
            text = f"These checks pass before any work is done, so they prove nothing: {names}."
            return Entry("no evidence", text, Tone.WARN)
        case "flaky":
            return Entry("flaky", _about(event["feature"], event["reason"]), Tone.WARN)
        case "confirmation" if event["failed"]:
            names, why = ", ".join(event["failed"]), next(iter(event["failed"].values()))
            return Entry("reopened", f"{names}: {why}", Tone.BAD)
        case "confirmation":
            return Entry("confirmed", f"Commit {event['commit'][:7]} passes in a fresh clone.", Tone.GOOD)
        case "refused hosts":
            text = f"The sandbox blocked connections to {', '.join(event['hosts'])}."
            return Entry("refused", text, Tone.WARN)
        case "judgement":
            return Entry("opinion", f"{event['feature']}: {opinion(event)}")
        case "end":
            return Entry(str(event["outcome"]), event["reason"], tone_of(event["outcome"]))
    return None


def opinion(judgement: JudgementEvent) -> str:
    """Describe what the judge, a second model, said about a feature's work."""
    if judgement["verdict"] not in ("pass", "fail"):
        return f"A second model gave no opinion. {judgement['reason']}"
    return f"A second model says {judgement['verdict']} (an opinion, not a check). {judgement['reason']}"


def tone_of(condition: str) -> Tone:
    tones: dict[str, Tone] = {Outcome.DONE: Tone.GOOD, Outcome.CRASHED: Tone.BAD, "running": Tone.PLAIN}
    return tones.get(condition, Tone.WARN)


def count(number: int, noun: str) -> str:
    """Return the number and the noun, as in "1 step" or "1,200 steps"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def dollars(amount: float) -> str:
    """Format an amount of dollars. An amount below one cent gets more digits, so that it is not $0.00."""
    return f"${amount:.2g}" if 0.0001 <= amount < 0.01 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 180:
        return f"{round(seconds, 1):g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join(f"{number} {unit}" for number, unit in ((hours, "h"), (minutes, "min")) if number)


def _about(feature: str, reason: str) -> str:
    reason = reason if reason.endswith((".", "!", "?")) else f"{reason}."
    return reason if feature == NOTHING or reason.startswith(f"{feature} ") else f"{feature}: {reason}"
