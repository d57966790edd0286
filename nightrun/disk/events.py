"""The event log, which records what happened. It has one JSON object on each line, and is append-only.

Each kind of event has a type here, and a row in docs/nightrun.md. An event is a plain dict, as it is stored.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, TypeVar, cast, get_args

from ..core.types import HarnessError

EVENTS_FILE = "events.jsonl"
VERSION = 1


class _Stamped(TypedDict, total=False):
    """The fields that the log adds to every event when it writes the event."""

    version: int
    time: float


class StartEvent(_Stamped):
    kind: Literal["start"]
    code: str
    total: int


class WindowEvent(_Stamped):
    kind: Literal["window"]
    number: int
    opening: str


class AssignmentEvent(_Stamped):
    kind: Literal["assignment"]
    step: int
    feature: str


class CompactionEvent(_Stamped):
    kind: Literal["compaction"]
    step: int
    before: int
    after: int


class RefusalEvent(_Stamped):
    kind: Literal["refusal"]
    step: int
    action: str
    reason: str


class StepEvent(_Stamped):
    kind: Literal["step"]
    number: int
    window: int
    context: str
    reply: str
    actions: list[dict[str, Any]]
    feature: str
    verdict: str
    reason: str
    observation: str
    code: str


class GreenEvent(_Stamped):
    kind: Literal["green"]
    step: int
    feature: str
    commit: str


class InterventionEvent(_Stamped):
    kind: Literal["intervention"]
    step: int
    action: Literal["roll back", "switch task", "halt and alert"]
    reason: str
    feature: NotRequired[str]
    kept: NotRequired[str]


class FaultEvent(_Stamped):
    kind: Literal["fault"]
    step: int
    error: str
    reason: str


class WaitEvent(_Stamped):
    kind: Literal["wait"]
    step: int
    seconds: float


class ChangesEvent(_Stamped):
    kind: Literal["changes"]
    step: int
    commit: str


class HintEvent(_Stamped):
    kind: Literal["hint"]
    step: int
    commit: str
    features: list[str]


class RejectionEvent(_Stamped):
    kind: Literal["rejection"]
    step: int
    feature: str
    reason: str
    commit: str


class ProposalEvent(_Stamped):
    kind: Literal["proposal"]
    step: int
    feature: str
    description: str
    check: str
    commit: str
    files: list[str]
    diff: str
    reason: str
    failure: str
    waits: bool


class DecisionEvent(_Stamped):
    kind: Literal["decision"]
    step: int
    feature: str
    proposal: str
    accepted: bool
    commit: str


class UsageEvent(_Stamped):
    kind: Literal["usage"]
    step: int
    input_tokens: int
    output_tokens: int
    estimated: bool
    # Logs from earlier releases do not have the fields below.
    cache_read_tokens: NotRequired[int]
    cache_write_tokens: NotRequired[int]
    usd: NotRequired[float | None]
    feature: NotRequired[str]


class JudgementEvent(_Stamped):
    kind: Literal["judgement"]
    step: int
    feature: str
    verdict: str
    reason: str


class ConfirmationEvent(_Stamped):
    kind: Literal["confirmation"]
    step: int
    commit: str
    failed: dict[str, str]


class BaselineEvent(_Stamped):
    kind: Literal["baseline"]
    step: int
    commit: str
    failed: dict[str, str]
    passed: dict[str, str]


class FlakyEvent(_Stamped):
    kind: Literal["flaky"]
    step: int
    feature: str
    reason: str


class RefusedHostsEvent(_Stamped):
    kind: Literal["refused hosts"]
    step: int
    hosts: list[str]
    setting: str


class EndEvent(_Stamped):
    kind: Literal["end"]
    outcome: str
    reason: str


Event = (
    StartEvent
    | WindowEvent
    | AssignmentEvent
    | CompactionEvent
    | RefusalEvent
    | StepEvent
    | GreenEvent
    | InterventionEvent
    | FaultEvent
    | WaitEvent
    | ChangesEvent
    | HintEvent
    | RejectionEvent
    | ProposalEvent
    | DecisionEvent
    | UsageEvent
    | JudgementEvent
    | ConfirmationEvent
    | BaselineEvent
    | FlakyEvent
    | RefusedHostsEvent
    | EndEvent
)
E = TypeVar("E", bound=Event)


def select(events: Iterable[Event], event_type: type[E]) -> list[E]:
    """Return the events of one kind, in order."""
    (kind,) = get_args(event_type.__annotations__["kind"])
    return [cast(E, event) for event in events if event["kind"] == kind]


class EventLog:
    def __init__(self, home: Path) -> None:
        self.path = home / EVENTS_FILE
        self.listeners: list[Callable[[Event], None]] = []

    def add(self, event: Event) -> None:
        self.append(**event)

    def append(self, kind: str, **details: object) -> None:
        """Append an event of any kind, such as a program's own kind. Readers skip unknown kinds."""
        event = cast(Event, {"version": VERSION, "kind": kind, "time": round(time.time(), 3), **details})
        with self.path.open("ab+") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a killed run left an incomplete line, so start a new line
                    file.write(b"\n")
            file.write(json.dumps(event).encode() + b"\n")
        for listener in self.listeners:
            listener(event)


def stream_events(home: Path) -> Iterator[Event]:
    """Yield every complete event, oldest first. Skip any incomplete line that a killed run left."""
    path = home / EVENTS_FILE
    if not path.exists():
        return
    with path.open("rb") as file:
        for line in file:
            try:
                event = json.loads(line)
            except ValueError:
                continue
            if not isinstance(event, dict) or event.get("version") != VERSION:
                raise HarnessError(
                    f"{path} is not an event log of version {VERSION}. If a newer nightrun wrote it, upgrade."
                )
            yield cast(Event, event)


def read_events(home: Path) -> list[Event]:
    """Return every complete event, oldest first. The list needs about as much memory as the log's size."""
    return list(stream_events(home))


def read_outline(home: Path) -> list[Event]:
    """Return every event without its long texts. The list is small even after a long night."""
    return [outline_of(event) for event in stream_events(home)]


def outline_of(event: Event) -> Event:
    """Return the event with empty values in place of the texts that the model received and sent."""
    if event["kind"] == "step":
        return {**event, "context": "", "reply": "", "actions": [], "observation": ""}
    if event["kind"] == "window":
        return {**event, "opening": ""}
    return event
