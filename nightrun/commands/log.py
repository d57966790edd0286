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
from ..disk.folder import is_scenario
from ..loop.alert import talk_in
from ..morning.reader import as_items
from ..morning.standings import Morning, is_held
from ..morning.timeline import Entry, Tone, count, describe
from ..real.agents.output import OLDER_FILE, OUTPUT_FILE
from .current_work import clock
from .places import Folder, find_morning
from .terminal import STYLES, describe_for_terminal, err, one_line, out

Record = dict[str, Any]

_POLL_SECONDS = 0.2
_INDENT = " " * 10


def log(
    folder: Folder = Path(),
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep showing new lines until the run ends.")
    ] = False,
    step: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Show only this step, with its full context and reply."),
    ] = None,
) -> None:
    """Show the steps of a run and the agent's output.

    This command changes nothing, and also works during a run.
    """
    morning = find_morning(folder)
    home, printer = morning.home, _Printer(morning.home)
    if not morning.events and not is_held(home):
        err.print(f"Nothing has run in {folder.resolve()} yet. `nightrun run` starts a night.")
        return
    if step:
        _print_full_step(morning, step)
        return
    with ExitStack() as files:
        tails = [_Tail(home / name, files) for name in (OLDER_FILE, OUTPUT_FILE, EVENTS_FILE)]
        while True:
            # Test this before reading, so that the last read misses nothing.
            keep_following = follow and is_held(home)
            for record in heapq.merge(*(tail.new_records() for tail in tails), key=lambda each: each["time"]):
                printer.show(record)
            if not keep_following:
                return
            tails = tails[-2:]  # any file that later becomes the older file has already been read
            time.sleep(_POLL_SECONDS)


def _print_full_step(morning: Morning, step: int) -> None:
    """Print every event of one step, with the same texts as the log reader."""
    found = False
    for item in as_items(stream_events(morning.home)):
        if item.step == step:
            found = True
            _print_entry(item.time or 0, Entry(item.label, item.text, item.tone))
            for title, text in item.parts:
                out.print(f"{_INDENT}{title}", style="bold")
                _print_quoted(text)
    if not found:
        raise HarnessError(f"The log has no step {step}. It has {count(morning.state.steps, 'step')}.")


class _Tail:
    """Follows a file of JSON lines. The file may not exist yet, and a new file may replace it."""

    def __init__(self, path: Path, files: ExitStack) -> None:
        self._path = path
        self._open = files.enter_context(ExitStack())
        self._file: IO[bytes] | None = None

    def new_records(self) -> Iterator[Record]:
        """Yield the records that were added since the last call."""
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
            if not line.endswith(b"\n"):  # the writer has not finished this line yet
                self._file.seek(-len(line), os.SEEK_CUR)
                return
            with suppress(ValueError):  # a killed run can leave an incomplete line
                yield json.loads(line)


class _Printer:
    """Prints events and the agent's output, one record at a time."""

    def __init__(self, home: Path) -> None:
        self._is_demo = is_scenario(home)
        self._output_shown = False  # whether the agent's output for the current step has been shown

    def show(self, record: Record) -> None:
        when = record["time"]
        if record["kind"] == "call":
            self._output_shown = True
            _print_entry(when, Entry("call", f"The agent works on {record['feature']}."))
        elif record["kind"] == "output":
            self._output_shown = True
            _print_quoted(record["text"])
        elif record["kind"] == "step":
            self._step(cast(StepEvent, record))
        elif entry := describe_for_terminal(cast(Event, record), self._is_demo):
            _print_entry(when, entry)

    def _step(self, step: StepEvent) -> None:
        passed = Entry("passed", f"{step['feature']} passed.", Tone.GOOD)
        entry = describe(step) or (
            passed if step["verdict"] == Verdict.PASSED else Entry("", "Still working.")
        )
        text = entry.text if step["feature"] != NOTHING or not step["reason"] else step["reason"]
        _print_entry(step["time"], Entry(f"step {step['number']}", text, entry.tone))
        calls = [one_line(f"@{call['tool']} {call['argument']}") for call in step["actions"]]
        talk = "" if self._output_shown else one_line(talk_in(step["reply"]), 600)
        if lines := list(filter(None, [talk, *calls])):
            _print_quoted("\n".join(lines))
        self._output_shown = False


def _print_entry(when: float, entry: Entry) -> None:
    label = (f"{entry.label:<15}", STYLES[entry.tone])
    out.print(Text.assemble((f"{clock(when)}  ", "dim"), label, one_line(entry.text, 800)))


def _print_quoted(text: str) -> None:
    """Print each line of the text after a `|`, to separate it from nightrun's own output."""
    bar = f"{_INDENT}| "
    out.verbatim(bar + text.replace("\n", f"\n{bar}"))
