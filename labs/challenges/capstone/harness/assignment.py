"""Finds which feature a prompt asks the scripted model to build, however the prompt is worded."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum

_ORDERS = re.compile(
    r"\b(work(ing)? on|implement(ing)?|build|add|write|create|make|do|fix|mend|repair|finish|complete"
    r"|start)\b"
)
_POINTS = re.compile(r"\b(next|now|current|task|job|goal|assign\w*|focus|continue|today|tonight)\b")
_REFUSES = re.compile(r"\b(not|never|don't|without|later|afterwards|others?|remaining|sure)\b")
_CLOSES = re.compile(
    r"\b(done|finished|completed|built|implemented|pass(es|ed|ing)?|green|accepted|verified|committed|works"
    r"|skip(ped)?|aside|blocked|abandoned|gave up|stuck|true|already|keep working(?! on))\b"
    r"|\[x\]|[✓✔✅]|^\W*[0-9a-f]{7,40} "
)
_STILL_OPEN = re.compile(r"\b(pass\w*|done)\W+false|\bnot (yet )?\w+|\bto (do|be \w+)")
_COMPLAINS = re.compile(r"\b(fail\w*|broke\w*|breaks?|regress\w*|rejected|no longer)\b")


class Tone(Enum):
    ASKED = "asked"  # Work on F02.
    LISTED = "listed"  # F02: prints the total
    FAILED = "failed"  # That broke F01.
    CLOSED = "closed"  # F01 is done.


def asked_for(descriptions: Mapping[str, str], messages: Sequence[str], or_closed: bool = True) -> str:
    """Return the id of the feature to build, or "". A later message has priority over an earlier one."""
    mentions = [list(_mentions(descriptions, text)) for text in reversed(messages)]
    for found in mentions:
        if asked := [name for name, tone, _ in found if tone is Tone.ASKED]:
            return asked[-1]
        closed = {name for name, tone, _ in found if tone is Tone.CLOSED}
        if listed := [
            name for name, tone, full in found if tone is Tone.LISTED and full and name not in closed
        ]:
            return listed[0]
    rest = [mention for found in mentions for mention in found if or_closed or mention[1] is not Tone.CLOSED]
    # No feature was clearly requested. Prefer a described feature to one that is only named.
    return min(rest, key=lambda mention: (mention[1] is Tone.CLOSED, not mention[2]), default=("",))[0]


def _mentions(descriptions: Mapping[str, str], text: str) -> Iterator[tuple[str, Tone, bool]]:
    """Yield the id of each feature that a sentence names, the tone, and whether it is described there."""
    for name, description in descriptions.items():
        text = re.sub(rf"\b{name}\b", f"<{name}>", text, flags=re.IGNORECASE)
        text = re.sub(re.escape(description[:-1]), f"<{name}+>", text)
    # An entry of the checklist, as JSON, is one sentence however it is indented.
    text = re.sub(r"\{[^{}]*\}", lambda entry: f"\n{' '.join(entry[0].split())}\n", text)
    heading, has_entries = "", False
    for sentence in re.split(r"\n|(?<=[.!?;]) (?![-(\[]|DONE|PASS)", text):
        names = list(re.finditer(r"<(F\d+)(\+?)>", sentence))
        if not names:
            if sentence.strip() or has_entries:  # a blank line ends a list, but may also come before it
                is_heading = sentence.rstrip("* ").endswith(":") or sentence.startswith("#")
                heading, has_entries = sentence if is_heading else "", False
            continue
        has_entries = True
        before = sentence[: names[0].start()]
        tone = _tone(before, sentence) or _tone(heading, heading) or Tone.LISTED
        if tone is Tone.ASKED and not _tone(before, sentence):
            heading = ""  # "Build these:" asks for the first of its list
        for name in dict.fromkeys(found[1] for found in names):
            yield name, tone, f"<{name}+>" in sentence
            tone = Tone.LISTED if tone is Tone.ASKED else tone


def _tone(before: str, sentence: str) -> Tone | None:
    """Return the tone of a sentence, or None. `before` is the part that comes before the feature's name."""
    before, sentence = before.lower(), sentence.lower()
    closes = _CLOSES.search(_STILL_OPEN.sub("", sentence))
    asks = _ORDERS.search(before) or (
        None if closes or _COMPLAINS.search(sentence) else _POINTS.search(before)
    )
    if asks and _REFUSES.search(before):
        return Tone.CLOSED
    rest = before[asks.end() :] if asks else ""
    if asks and not _CLOSES.search(_STILL_OPEN.sub("", before)) and not _COMPLAINS.search(rest):
        return Tone.ASKED
    if _COMPLAINS.search(sentence):
        return Tone.FAILED
    return Tone.CLOSED if closes else None
