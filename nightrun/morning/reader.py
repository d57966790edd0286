"""The log reader: one HTML page in which to search a night, step through it and compare its contexts."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..core.types import NOTHING, Verdict
from ..disk.events import Event, StepEvent
from ..disk.writing import write_atomically
from ..loop.transcript import clip
from .packing import Item, pack
from .timeline import Entry, Tone, describe, with_steps

READER_FILE = "log.html"
_LONGEST_HEADLINE = 300  # characters
_TONES: dict[str, Tone] = {Verdict.PASSED: Tone.GOOD, Verdict.FAILED: Tone.BAD}


def as_items(events: Iterable[Event]) -> Iterator[Item]:
    """Yield each event with its headline and its texts."""
    codes: dict[str, str] = {}  # where each version of the code was first seen
    for step, event in with_steps(events):
        if event["kind"] == "step":
            entry, parts = _headline(event), _parts(event, codes.get(event["code"]))
            codes.setdefault(event["code"], f"after step {step}")
        else:
            entry, parts = describe(event) or _routine(event), _fields(event)
        if event["kind"] == "start":
            codes.setdefault(event["code"], "at the start")
        text = clip(entry.text, _LONGEST_HEADLINE, "...")
        yield Item(event["kind"], step, event.get("time"), entry.label, text, entry.tone, parts)


def items(events: Iterable[Event]) -> list[dict[str, object]]:
    """Return what `logReader` in reader.js takes, for a log that is short enough to need no packing."""
    return [asdict(item) for item in as_items(events)]


def templates(*folders: Path) -> Environment:
    """Return a Jinja environment with the log reader's templates and the templates in `folders`."""
    loader = FileSystemLoader([Path(__file__).parent, *folders])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined)


def write_reader(events: Iterable[Event], path: Path, report: str = "") -> Path:
    """Write the page, with a link to the address `report` if there is one, and return its path.

    The page contains the contexts and the replies, so it is as private as the log itself.
    """
    log = pack(as_items(events))
    data = {"headlines": log.headlines, "batches": log.batches}
    template = templates().get_template("reader.html.jinja")
    write_atomically(path, template.render(title="The night's log", data=data, log=log, report=report))
    return path


def _headline(step: StepEvent) -> Entry:
    if step["feature"] != NOTHING:
        text = f"{step['feature']} {step['verdict']}"
        return Entry(f"step {step['number']}", text, _TONES.get(step["verdict"], Tone.WARN))
    calls = ", ".join(f"{action['tool']} {action['argument']}" for action in step["actions"])
    return Entry(f"step {step['number']}", calls or "no tool call", _TONES.get(step["verdict"], Tone.PLAIN))


def _parts(step: StepEvent, code_seen: str | None) -> list[tuple[str, str]]:
    if step["feature"] == NOTHING:
        claim = "The agent did not claim that a feature is finished."
    else:
        claim = f"The agent claimed that {step['feature']} is finished."
    code = f"The code is the same as it was {code_seen}." if code_seen else "This version of the code is new."
    return [
        ("Context", step["context"]),
        ("Reply", step["reply"]),
        ("Observation", step["observation"]),
        ("Verdict", f"{claim} Result: {step['verdict']}. {step['reason']}".rstrip() + f"\n{code}"),
    ]


def _routine(event: Event) -> Entry:
    match event["kind"]:
        case "window":
            text = f"The window starts with {len(event['opening']):,} characters."
            return Entry(f"window {event['number']}", text)
        case "usage":
            text = f"{event['input_tokens']:,} tokens sent, {event['output_tokens']:,} received."
            return Entry("usage", text)
    return Entry(event["kind"], str(event.get("feature", "")))


def _fields(event: Event) -> list[tuple[str, str]]:
    return [
        (key.capitalize().replace("_", " "), value if isinstance(value, str) else json.dumps(value))
        for key, value in event.items()
        if key not in ("version", "kind", "time", "step", "number")
    ]
