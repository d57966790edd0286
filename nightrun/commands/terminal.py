"""A run in the terminal: progress while it goes, a summary when it ends, and its exit code."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO, cast

from rich.padding import Padding
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from ..core.types import Outcome
from ..disk.events import Event
from ..disk.folder import is_scenario
from ..loop.alert import last_words
from ..loop.printable import printable
from ..loop.run import Run
from ..morning.standings import Morning, Status
from ..morning.timeline import Tone, count, describe, opinion, tone_of
from .console import err as err
from .console import out as out

EXIT_CODES = {Outcome.DONE: 0, Outcome.STALLED: 3, Outcome.BUDGET: 4, Outcome.CRASHED: 5}

STYLES = {Tone.GOOD: "green", Tone.BAD: "red", Tone.WARN: "yellow", Tone.PLAIN: "cyan"}
_STATUS = {Status.PASSED: "green", Status.FAILED: "red", Status.UNVERIFIED: "yellow", Status.PENDING: "dim"}
_STATUS[Status.UNCONFIRMED] = "yellow"


def one_line(text: str, limit: int = 300) -> str:
    """Return the text as one line of at most `limit` characters, none of them a control code."""
    text = " ".join(printable(text.replace("\r", " ")).split())
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


class _Expendable:
    """Wraps a stream, and ignores any failure to write to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            # Or Python would try what is in the buffer again as it exits, and change the exit code.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def flush(self) -> None:
        self.write("")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def unwatched() -> Iterator[None]:
    """Ignore errors in writing the output, so that a night goes on when its terminal or pipe is gone."""
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = (stream and cast(TextIO, _Expendable(stream)) for stream in streams)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams


@contextmanager
def live_progress(run: Run) -> Iterator[None]:
    """Tell each event on standard error as it happens and, on a terminal, keep a bar below them."""
    columns = SpinnerColumn(), BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, TimeElapsedColumn(), console=err, transient=True, redirect_stdout=False)
    task = bar.add_task("starting", total=None)

    def listen(event: Event) -> None:
        state = run.state
        passed, total = sum(feature.passes for feature in state.features), len(state.features)
        where = f"{passed} of {total} verified, step {state.steps}, window {state.windows}"
        bar.update(task, completed=passed, total=total, description=where)
        if (entry := describe(event)) and event["kind"] != "end":
            step = f"step {state.steps:>3}  {passed:>{len(str(total))}}/{total}  "
            label = f"{entry.label:<15}"
            err.print(Text.assemble((step, "dim"), (label, STYLES[entry.tone]), one_line(entry.text, 200)))

    run.log.listeners.append(listen)
    if err.is_terminal:
        bar.start()
    try:
        yield
    finally:
        run.log.listeners.remove(listen)
        if err.is_terminal:
            bar.stop()


def print_summary(morning: Morning) -> None:
    """Print the outcome, the counts, and what needs a person and why."""
    headline = (morning.condition.capitalize(), f"bold {STYLES[tone_of(morning.condition)]}")
    out.print(Text.assemble(headline, f": {morning.tally}."))
    if morning.reason:
        out.print(one_line(morning.reason, 1500))
    if morning.state.outcome and not is_scenario(morning.home) and (quote := last_words(morning.events)):
        out.print(one_line(quote, 400))
    if morning.events:
        kinds = ("step", "window", "intervention", "fault", "refusal")
        out.print(", ".join(count(len(morning.of_kind(kind)), kind) for kind in kinds) + ".")
    if tokens := morning.tokens:
        out.print(f"{tokens[0]:,} tokens sent, {tokens[1]:,} received.")
    if refused := morning.refused_hosts:
        out.print(one_line(f"The sandbox refused: {', '.join(refused['hosts'])}.", 600), style="yellow")
        out.print("To allow the hosts that you trust, name them in nightrun.toml:")
        out.print(one_line(refused["setting"], 30_000))
    if morning.needs_a_person:
        out.print("\nNeeds a person:", style="bold")
    for each in morning.needs_a_person:
        name = (one_line(each.feature.id), _STATUS[each.status])
        out.print(Text.assemble("  ", name, " ", one_line(each.feature.description)))
        for line in (each.reason, opinion(each.judgement) if each.judgement else ""):
            if line:
                out.print(Padding(one_line(line), (0, 0, 0, 4), expand=False), soft_wrap=False)


def print_features(morning: Morning) -> None:
    width = max((len(each.feature.id) for each in morning.standings), default=0)
    for each in morning.standings:
        name, status = one_line(each.feature.id).ljust(width), (f"{each.status:<11}", _STATUS[each.status])
        out.print(Text.assemble(name, "  ", status, "  ", one_line(each.feature.description, 100)))
