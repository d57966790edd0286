"""Events in words: the same sentences and step numbers for the live progress, the report and the reader."""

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

    A fault belongs to the step that it held up.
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
    """One event as a person would tell it, or None if it is routine."""
    match event["kind"]:
        case "start" if "total" in event:
            return Entry("start", f"The checklist has {count(event['total'], 'feature')}.")
        case "step" if event["verdict"] == Verdict.FAILED:
            return Entry("failed", _about(event["feature"], event["reason"]), Tone.BAD)
        case "step" if event["verdict"] == Verdict.NOT_VERIFIED and event["feature"] != NOTHING:
            return Entry("not verified", _about(event["feature"], event["reason"]), Tone.WARN)
        case "green":
            return Entry("green point", f"{event['feature']} is commit {event['commit'][:7]}.", Tone.GOOD)
        case "intervention":
            aside = f"{event['feature']} is set aside. " if "feature" in event else ""
            kept = f" The changes are kept as commit {event['kept'][:7]}." if event.get("kept") else ""
            return Entry(event["action"], aside + _about(NOTHING, event["reason"]) + kept, Tone.WARN)
        case "refusal":
            return Entry("refused", f"{event['action']}: {event['reason']}", Tone.WARN)
        case "fault":
            return Entry("fault", event["reason"], Tone.BAD)
        case "wait":
            return Entry("wait", f"{duration(event['seconds'])} before the next attempt.")
        case "compaction":
            return Entry("compaction", f"From {event['before']:,} characters to {event['after']:,}.")
        case "changes":
            return Entry("green point", f"A person's changes are commit {event['commit'][:7]}.", Tone.GOOD)
        case "hint":
            again = f" Tried again: {', '.join(event['features'])}." if event["features"] else ""
            return Entry("hint", f"The agent is given the facts and rules of {event['commit'][:7]}.{again}")
        case "rejection":
            return Entry("rejected", _about(event["feature"], event["reason"]), Tone.WARN)
        case "proposal":
            files = ", ".join(event["files"])
            return Entry("proposal", f"{event['feature']} proposes a change to {files}.", Tone.WARN)
        case "decision":
            decided = "accepted" if event["accepted"] else "declined"
            return Entry(decided, f"A person {decided} the proposal of {event['feature']}.")
        case "baseline" if event["passed"]:
            names = ", ".join(event["passed"])
            return Entry("no evidence", f"These checks pass before any work is done: {names}.", Tone.WARN)
        case "flaky":
            return Entry("flaky", _about(event["feature"], event["reason"]), Tone.WARN)
        case "confirmation" if event["failed"]:
            names, why = ", ".join(event["failed"]), next(iter(event["failed"].values()))
            return Entry("opened again", f"{names}: {why}", Tone.BAD)
        case "confirmation":
            return Entry("confirmed", f"Commit {event['commit'][:7]} passes in a fresh clone.", Tone.GOOD)
        case "refused hosts":
            return Entry("refused", f"The sandbox did not connect to {', '.join(event['hosts'])}.", Tone.WARN)
        case "judgement":
            return Entry("opinion", f"{event['feature']}: {opinion(event)}")
        case "end":
            return Entry(str(event["outcome"]), event["reason"], tone_of(event["outcome"]))
    return None


def opinion(judgement: JudgementEvent) -> str:
    if judgement["verdict"] not in ("pass", "fail"):
        return f"A second model gave no opinion. {judgement['reason']}"
    return f"A second model says {judgement['verdict']} (weakest grade of evidence). {judgement['reason']}"


def tone_of(condition: str) -> Tone:
    tones: dict[str, Tone] = {Outcome.DONE: Tone.GOOD, Outcome.CRASHED: Tone.BAD, "running": Tone.PLAIN}
    return tones.get(condition, Tone.WARN)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    """Return the amount in whole cents, unless that would show a cost as nothing."""
    return f"${amount:.2g}" if 0.0001 <= amount < 0.01 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 180:
        return f"{round(seconds, 1):g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join(f"{number} {unit}" for number, unit in ((hours, "h"), (minutes, "min")) if number)


def _about(feature: str, reason: str) -> str:
    reason = reason if reason.endswith((".", "!", "?")) else f"{reason}."
    return reason if feature == NOTHING or reason.startswith(f"{feature} ") else f"{feature}: {reason}"
