"""The log reader: one HTML page in which to search a night, step through it and compare its contexts."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..core.types import NOTHING, Verdict
from ..disk.events import Event, StepEvent
from ..disk.writing import write_atomically
from .timeline import Entry, Tone, describe

READER_FILE = "log.html"
_BEFORE_A_STEP = ("start", "window", "fault", "wait")
_TONES: dict[str, Tone] = {Verdict.PASSED: Tone.GOOD, Verdict.FAILED: Tone.BAD}


@dataclass(frozen=True)
class Item:
    """One event, as reader.js shows it."""

    kind: str
    step: int
    time: float | None
    label: str
    text: str
    tone: Tone
    parts: list[tuple[str, str]]  # titled texts. A step's first is its context


def with_steps(events: Iterable[Event]) -> Iterator[tuple[int, Event]]:
    """Each event with the step that it belongs to. A fault belongs to the step that it held up."""
    finished = 0
    for event in events:
        if event["kind"] == "step":
            finished = event["number"]
        upcoming = event["kind"] in _BEFORE_A_STEP
        yield finished + 1 if upcoming else cast(int, event.get("step", finished)), event


def items(events: Iterable[Event]) -> list[dict[str, object]]:
    """What `logReader` in reader.js takes."""
    listed = []
    codes: dict[str, str] = {}  # where each version of the code was first seen
    for step, event in with_steps(events):
        if event["kind"] == "step":
            entry, parts = _headline(event), _parts(event, codes.get(event["code"]))
            codes.setdefault(event["code"], f"after step {step}")
        else:
            entry, parts = describe(event) or _routine(event), _fields(event)
        if event["kind"] == "start":
            codes.setdefault(event["code"], "at the start")
        item = Item(event["kind"], step, event.get("time"), entry.label, entry.text, entry.tone, parts)
        listed.append(asdict(item))
    return listed


def templates(*folders: Path) -> Environment:
    """The reader's templates, and those in `folders`, which may extend reader.html.jinja."""
    loader = FileSystemLoader([Path(__file__).parent, *folders])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined)


def render_reader(events: Iterable[Event], title: str = "The night's log") -> str:
    return templates().get_template("reader.html.jinja").render(title=title, data=items(events))


def write_reader(events: Iterable[Event], path: Path) -> Path:
    """The page holds every context and reply, so treat it with the same care as the log."""
    write_atomically(path, render_reader(events))
    return path


def _headline(step: StepEvent) -> Entry:
    if step["feature"] != NOTHING:
        text = f"{step['feature']} {step['verdict']}"
        return Entry(f"step {step['number']}", text, _TONES.get(step["verdict"], Tone.WARN))
    calls = ", ".join(f"{action['tool']} {action['argument']}" for action in step["actions"])
    return Entry(f"step {step['number']}", calls or "no call", _TONES.get(step["verdict"], Tone.PLAIN))


def _parts(step: StepEvent, code_seen: str | None) -> list[tuple[str, str]]:
    claim = "No claim" if step["feature"] == NOTHING else f"Claim {step['feature']}"
    code = f"The code is the same as {code_seen}." if code_seen else "This version of the code is new."
    return [
        ("Context", step["context"]),
        ("Reply", step["reply"]),
        ("Observation", step["observation"]),
        ("Verdict", f"{claim}: {step['verdict']}. {step['reason']}".rstrip() + f"\n{code}"),
    ]


def _routine(event: Event) -> Entry:
    match event["kind"]:
        case "window":
            return Entry(f"window {event['number']}", f"Opens with {len(event['opening']):,} characters.")
        case "usage":
            return Entry("usage", f"{event['input_tokens']:,} tokens in, {event['output_tokens']:,} out.")
    return Entry(event["kind"], "")


def _fields(event: Event) -> list[tuple[str, str]]:
    return [
        (key.capitalize().replace("_", " "), value if isinstance(value, str) else json.dumps(value))
        for key, value in event.items()
        if key not in ("version", "kind", "time", "step", "number")
    ]
