"""The morning report: one HTML page that needs no other file, no script and no network."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..disk.events import Event, FaultEvent, WaitEvent, select
from ..disk.writing import write_atomically
from .charts import context_chart, progress_chart
from .standings import Morning, Status
from .timeline import Entry, Tone, count, describe, duration, opinion, tone_of

REPORT_FILE = "report.html"
TEMPLATE = "report.html.jinja"
FOLDED = 3  # more faults in a row than this share a line of the timeline
_BY_DAY = ("changes", "rejection", "confirmation")  # these may come between two runs


@dataclass(frozen=True)
class Command:
    purpose: str
    text: str


@dataclass(frozen=True)
class Work:
    """What the branch holds for one feature."""

    files: Mapping[str, str]  # each name, and what was done to it
    reject: str  # the command that takes it out


@dataclass(frozen=True)
class Review:
    """What only a real repository has."""

    work: Mapping[str, Work] = field(default_factory=dict)
    commands: tuple[Command, ...] = ()


@dataclass(frozen=True)
class Row:
    """One line of the timeline."""

    kind: str
    time: float
    step: int
    entry: Entry


def render_report(morning: Morning, review: Review | None = None) -> str:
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
        Status=Status,
        timeline=list(_timeline(morning)),
        progress=progress_chart(morning),
        context=context_chart(morning),
    )


def write_report(morning: Morning, path: Path | None = None, review: Review | None = None) -> Path:
    """Write the page, by default into the run's folder, and return its path."""
    path = path or morning.home / REPORT_FILE
    write_atomically(path, render_report(morning, review))
    return path


def _timeline(morning: Morning) -> Iterator[Row]:
    """Everything but the routine. Green points in a row share a line, so that the exceptions stand out."""
    step, started, ended = 0, False, False
    greens: list[Row] = []
    for event, entry in _described(morning.events):
        kind = event["kind"]
        step = _step_of(event, step)
        if not entry or kind == "compaction":
            continue
        if event["kind"] == "green":
            greens.append(Row(kind, event["time"], step, Entry(entry.label, event["feature"], entry.tone)))
            continue
        yield from _together(greens)
        greens = []
        if kind == "start" and started:
            how = "Started again." if ended else "The last process ended without an outcome."
            entry = Entry("resume", how, Tone.PLAIN if ended else Tone.WARN)
        started, ended = started or kind == "start", kind == "end" or (ended and kind in _BY_DAY)
        yield Row(kind, event["time"], step, entry)
    yield from _together(greens)


def _described(events: Sequence[Event]) -> Iterator[tuple[Event, Entry | None]]:
    """An outage of hours is a hundred faults and waits, and one line."""
    for waiting, group in itertools.groupby(events, lambda event: event["kind"] in ("fault", "wait")):
        stretch = list(group)
        if waiting and len(faults := select(stretch, FaultEvent)) > FOLDED:
            waited = duration(sum(wait["seconds"] for wait in select(stretch, WaitEvent)))
            text = (
                f"{len(faults)} attempts failed, with {waited} of waiting. The last: {faults[-1]['reason']}"
            )
            yield stretch[0], Entry("outage", text, Tone.BAD)
        else:
            yield from ((event, describe(event)) for event in stretch)


def _visible(name: str) -> str:
    """A file's name may hold a line break, or a mark that turns the rest of it round."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in name)


def _step_of(event: Event, latest: int) -> int:
    if event["kind"] == "step":
        return event["number"]
    return cast(int, event.get("step", latest))


def _together(greens: list[Row]) -> Iterator[Row]:
    if greens:
        label = "green point" if len(greens) == 1 else f"{len(greens)} green points"
        names = ", ".join(row.entry.text for row in greens)
        yield Row("green", greens[0].time, greens[0].step, Entry(label, names, Tone.GOOD))


def _clock(seconds: float, pattern: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime(pattern)
