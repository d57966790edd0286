"""The morning report: one HTML page that needs no other file, no script and no network."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..disk.events import Event, FaultEvent, WaitEvent, select, stream_events
from ..disk.writing import write_atomically
from .charts import context_chart, progress_chart
from .reader import READER_FILE, write_reader
from .review import Review
from .standings import Morning, Status
from .timeline import Entry, Tone, count, describe, duration, opinion, tone_of, with_steps

REPORT_FILE = "report.html"
TEMPLATE = "report.html.jinja"
MAX_LISTED_FAULTS = 3  # a longer series of faults becomes one line of the timeline
_BETWEEN_RUNS = ("changes", "rejection", "decision", "confirmation", "baseline")  # can follow an "end" event


@dataclass(frozen=True)
class Row:
    """One line of the timeline."""

    kind: str
    time: float
    step: int
    entry: Entry
    last_step: int = 0  # for a row that covers several steps

    @property
    def steps(self) -> str:
        """The row's step or steps, as in "step 4" or "steps 4-7"."""
        return f"steps {self.step}-{self.last_step}" if self.last_step > self.step else f"step {self.step}"


def render_report(morning: Morning, review: Review | None = None, reader: str = "") -> str:
    """Return the page. Its step numbers link to the log reader at the address `reader`, if there is one."""
    # Replies and reasons come from a model and from code that it wrote, so everything is escaped.
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(counted=count, clock=_clock, opinion=opinion, tone=tone_of, visible=_visible)
    return pages.get_template(TEMPLATE).render(
        morning=morning,
        review=review or Review(),
        reader=reader,
        Status=Status,
        timeline=list(_timeline(morning)),
        progress=progress_chart(morning),
        context=context_chart(morning),
    )


def write_report(morning: Morning, path: Path | None = None, review: Review | None = None) -> Path:
    """Write the report and the log reader, each with links to the other, and return the report's path.

    By default the report goes into the run's folder. The log reader always goes there, because it contains
    complete contexts.
    """
    path, reader = path or morning.home / REPORT_FILE, morning.home / READER_FILE
    write_atomically(path, render_report(morning, review, _address(reader, path)))
    try:
        write_reader(stream_events(morning.home), reader, _address(path, reader))
    except OSError:  # a disk that is nearly full may have room for the report alone
        reader.unlink(missing_ok=True)
        write_atomically(path, render_report(morning, review))
    return path


def _address(target: Path, page: Path) -> str:
    """Return the address for a link from `page` to `target`."""
    if target.parent.samefile(page.parent) and {target.name, page.name} == {REPORT_FILE, READER_FILE}:
        return target.name  # a relative link still works when both pages are copied
    return target.resolve().as_uri()


def _timeline(morning: Morning) -> Iterator[Row]:
    """Yield the timeline's rows, without routine events.

    Consecutive green points share one row, so that unusual events are easy to see.
    """
    started, ended = False, False
    greens: list[Row] = []
    for step, event, entry in _described(morning.events):
        kind = event["kind"]
        if not entry or kind in ("compaction", "judgement"):  # other sections show these
            continue
        if event["kind"] == "green":
            greens.append(Row(kind, event["time"], step, Entry(entry.label, event["feature"], entry.tone)))
            continue
        yield from _merge_greens(greens)
        greens = []
        if kind == "start" and started:
            how = "The run was started again." if ended else "The previous process ended without an outcome."
            entry = Entry("resume", how, Tone.PLAIN if ended else Tone.WARN)
        started, ended = started or kind == "start", kind == "end" or (ended and kind in _BETWEEN_RUNS)
        yield Row(kind, event["time"], step, entry)
    yield from _merge_greens(greens)


def _described(events: Sequence[Event]) -> Iterator[tuple[int, Event, Entry | None]]:
    """Yield each event with its step and its description.

    An outage can log hundreds of faults and waits, so a long series of them gets a single description.
    """
    told = (event for event in events if event["kind"] != "usage")  # a failed request may be paid for
    for waiting, group in itertools.groupby(
        with_steps(told), lambda each: each[1]["kind"] in ("fault", "wait")
    ):
        numbered = list(group)
        stretch = [event for _, event in numbered]
        if waiting and len(faults := select(stretch, FaultEvent)) > MAX_LISTED_FAULTS:
            waited = duration(sum(wait["seconds"] for wait in select(stretch, WaitEvent)))
            text = (
                f"{len(faults)} attempts failed, with {waited} of waiting. "
                f"The last error was: {faults[-1]['reason']}"
            )
            yield *numbered[0], Entry("outage", text, Tone.BAD)
        else:
            yield from ((step, event, describe(event)) for step, event in numbered)


def _visible(line: str) -> str:
    """Escape invisible characters, such as a line break in a file name or a right-to-left mark."""
    return "".join(
        each if each.isprintable() or each == "\t" else each.encode("unicode_escape").decode()
        for each in line
    )


def _merge_greens(greens: list[Row]) -> Iterator[Row]:
    """Yield one row that lists the features of all these green points, if there are any."""
    if greens:
        label = "green point" if len(greens) == 1 else f"{len(greens)} green points"
        text = "Passed and committed: " + ", ".join(row.entry.text for row in greens)
        yield Row("green", greens[0].time, greens[0].step, Entry(label, text, Tone.GOOD), greens[-1].step)


def _clock(seconds: float, pattern: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime(pattern)
