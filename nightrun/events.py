"""The event log: what happened, one JSON object a line, only ever appended to."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .core.types import HarnessError

EVENTS_FILE = "events.jsonl"
VERSION = 1

Event = dict[str, Any]


class EventLog:
    def __init__(self, home: Path) -> None:
        self.path = home / EVENTS_FILE
        self.listeners: list[Callable[[Event], None]] = []

    def append(self, kind: str, **details: object) -> None:
        event: Event = {"version": VERSION, "kind": kind, "time": round(time.time(), 3), **details}
        with self.path.open("ab+") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a kill cut the last line short; do not join it
                    file.write(b"\n")
            file.write(json.dumps(event).encode() + b"\n")
        for listener in self.listeners:
            listener(event)


def read_events(home: Path) -> list[Event]:
    """Every whole event, oldest first. A line that a kill cut short is no event."""
    path = home / EVENTS_FILE
    events = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if not isinstance(event, dict) or event.get("version") != VERSION:
            raise HarnessError(
                f"{path} is not an event log of version {VERSION}. If a newer nightrun wrote it, upgrade."
            )
        events.append(event)
    return events
