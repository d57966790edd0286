"""`nightrun log`."""

import heapq
import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Annotated, Any, cast

import typer
from rich.text import Text

from ..core.types import NOTHING, HarnessError, Verdict
from ..disk.events import EVENTS_FILE, Event, StepEvent, stream_events
from ..loop.alert import talk_in
from ..morning.reader import as_items
from ..morning.standings import Morning, is_held
from ..morning.timeline import Entry, Tone, count, describe
from ..real.agents.output import OLDER_FILE, OUTPUT_FILE
from .in_hand import clock
from .places import Folder, find_morning
from .terminal import STYLES, err, one_line, out

Record = dict[str, Any]

_PAUSE = 0.2  # seconds between looks
_INDENT = " " * 10


def log(
    folder: Folder = Path(),
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the run ends.")] = False,
    step: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show only this step, with its whole context.")
    ] = None,
) -> None:
    """Show the night's steps and the agent's output. It changes nothing, and works while a run is going."""
    morning = find_morning(folder)
    home, printer = morning.home, _Printer()
    if not morning.events and not is_held(home):
        err.print(f"Nothing has run in {folder.resolve()} yet. `nightrun run` starts a night.")
        return
    if step:
        _print_whole_step(morning, step)
        return
    with ExitStack() as files:
        tails = [_Tail(home / name, files) for name in (OLDER_FILE, OUTPUT_FILE, EVENTS_FILE)]
        while True:
            going = follow and is_held(home)  # asked first, so that the last look misses nothing
            for record in heapq.merge(*(tail.news() for tail in tails), key=lambda each: each["time"]):
                printer.show(record)
            if not going:
                return
            tails = tails[-2:]  # what becomes the older file from now on has been read
            time.sleep(_PAUSE)


def _print_whole_step(morning: Morning, step: int) -> None:
    """Print every event of one step, with the same texts as the log reader."""
    found = False
    for item in as_items(stream_events(morning.home)):
        if item.step == step:
            found = True
            _line(item.time or 0, Entry(item.label, item.text, item.tone))
            for title, text in item.parts:
                out.print(f"{_INDENT}{title}", style="bold")
                _quote(text)
    if not found:
        raise HarnessError(f"The log has no step {step}. It has {count(morning.state.steps, 'step')}.")


class _Tail:
    """The records that a file gains. It may not exist yet, and a new file may take its name."""

    def __init__(self, path: Path, files: ExitStack) -> None:
        self._path = path
        self._open = files.enter_context(ExitStack())
        self._file: IO[bytes] | None = None

    def news(self) -> Iterator[Record]:
        try:
            named = self._path.stat()
        except FileNotFoundError:
            named = None
        yield from self._lines()
        if named and not (self._file and os.path.samestat(named, os.fstat(self._file.fileno()))):
            self._open.close()
            self._file = None
            with suppress(FileNotFoundError):
                self._file = self._open.enter_context(self._path.open("rb"))
            yield from self._lines()

    def _lines(self) -> Iterator[Record]:
        while self._file and (line := self._file.readline()):
            if not line.endswith(b"\n"):  # the rest is on its way
                self._file.seek(-len(line), os.SEEK_CUR)
                return
            with suppress(ValueError):  # a kill cut it short
                yield json.loads(line)


class _Printer:
    def __init__(self) -> None:
        self._heard = False  # whether the agent's output for the step in hand has been shown

    def show(self, record: Record) -> None:
        when = record["time"]
        if record["kind"] == "call":
            self._heard = True
            _line(when, Entry("call", f"The agent works on {record['feature']}."))
        elif record["kind"] == "output":
            self._heard = True
            _quote(record["text"])
        elif record["kind"] == "step":
            self._step(cast(StepEvent, record))
        elif entry := describe(cast(Event, record)):
            _line(when, entry)

    def _step(self, step: StepEvent) -> None:
        passed = Entry("passed", f"{step['feature']} passed.", Tone.GOOD)
        entry = describe(step) or (passed if step["verdict"] == Verdict.PASSED else Entry("", "No claim."))
        text = entry.text if step["feature"] != NOTHING or not step["reason"] else step["reason"]
        _line(step["time"], Entry(f"step {step['number']}", text, entry.tone))
        calls = [one_line(f"@{call['tool']} {call['argument']}") for call in step["actions"]]
        talk = "" if self._heard else one_line(talk_in(step["reply"]), 600)
        if lines := list(filter(None, [talk, *calls])):
            _quote("\n".join(lines))
        self._heard = False


def _line(when: float, entry: Entry) -> None:
    label = (f"{entry.label:<15}", STYLES[entry.tone])
    out.print(Text.assemble((f"{clock(when)}  ", "dim"), label, one_line(entry.text, 800)))


def _quote(text: str) -> None:
    """Print the text behind a bar, to set it apart from nightrun's own."""
    bar = f"{_INDENT}| "
    out.verbatim(bar + text.replace("\n", f"\n{bar}"))
