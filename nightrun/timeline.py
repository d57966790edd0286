"""Events in words: the same sentences for the live progress and for the report's timeline."""

from dataclasses import dataclass
from enum import StrEnum

from .core.types import NOTHING, Outcome, Verdict
from .events import Event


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


def describe(event: Event) -> Entry | None:
    """One event as a person would tell it, or None if it is routine."""
    match event:
        case {"kind": "start", "total": total}:
            return Entry("start", f"The checklist has {count(total, 'feature')}.")
        case {"kind": "step", "feature": feature, "verdict": Verdict.FAILED, "reason": reason}:
            return Entry("failed", _about(feature, reason), Tone.BAD)
        case {"kind": "step", "feature": feature, "verdict": Verdict.NOT_VERIFIED} if feature != NOTHING:
            return Entry("not verified", _about(feature, event["reason"]), Tone.WARN)
        case {"kind": "green", "feature": feature, "commit": commit}:
            return Entry("green point", f"{feature} is commit {commit[:7]}.", Tone.GOOD)
        case {"kind": "intervention", "action": action, "feature": feature}:
            return Entry(action, f"{feature} is set aside. {_about(NOTHING, event['reason'])}", Tone.WARN)
        case {"kind": "intervention", "action": action, "reason": reason}:
            kept = f" The changes are kept as commit {event['kept'][:7]}." if event.get("kept") else ""
            return Entry(action, _about(NOTHING, reason) + kept, Tone.WARN)
        case {"kind": "refusal", "action": action, "reason": reason}:
            return Entry("refused", f"{action}: {reason}", Tone.WARN)
        case {"kind": "fault", "reason": reason}:
            return Entry("fault", reason, Tone.BAD)
        case {"kind": "wait", "seconds": seconds}:
            return Entry("wait", f"{seconds:g} s before the next attempt.")
        case {"kind": "compaction", "before": before, "after": after}:
            return Entry("compaction", f"From {before:,} characters to {after:,}.")
        case {"kind": "changes", "commit": commit}:
            return Entry("green point", f"A person's changes are commit {commit[:7]}.", Tone.GOOD)
        case {"kind": "judgement", "feature": feature}:
            return Entry("opinion", f"{feature}: {opinion(event)}")
        case {"kind": "end", "outcome": outcome, "reason": reason}:
            return Entry(str(outcome), reason, tone_of(outcome))
    return None


def opinion(judgement: Event) -> str:
    return f"A second model says {judgement['verdict']} (weakest grade of evidence). {judgement['reason']}"


def tone_of(condition: str) -> Tone:
    tones: dict[str, Tone] = {Outcome.DONE: Tone.GOOD, Outcome.CRASHED: Tone.BAD, "running": Tone.PLAIN}
    return tones.get(condition, Tone.WARN)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _about(feature: str, reason: str) -> str:
    reason = reason if reason.endswith((".", "!", "?")) else f"{reason}."
    return reason if feature == NOTHING or reason.startswith(f"{feature} ") else f"{feature}: {reason}"
