"""The geometry of the report's two charts.

Every position is a percentage of the plot. The page stretches the plot and writes the labels beside it
as ordinary text, so they keep their size on a phone.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.types import Verdict
from ..disk.events import CompactionEvent, StepEvent, select
from .standings import Morning, Status

_MOST_WINDOWS = 30  # more marks than this, side by side, would hide the line


@dataclass(frozen=True)
class Mark:
    x: float
    y: float  # from the top
    kind: str
    title: str


@dataclass(frozen=True)
class Chart:
    line: str  # the points of an SVG polyline
    marks: list[Mark]
    x_ticks: list[tuple[float, int]]  # position and value
    y_ticks: list[tuple[float, int]]


def progress_chart(morning: Morning) -> Chart | None:
    """Chart the number of features that pass after each step, and mark the claims that failed."""
    steps = select(morning.events, StepEvent)
    passing: set[str] = set()
    built = {}  # after each step, how many of the features built in this log pass
    for event in morning.events:
        if event["kind"] == "green":
            passing.add(event["feature"])
        elif event["kind"] == "rejection":
            passing.discard(event["feature"])
        elif event["kind"] == "confirmation":
            passing -= event["failed"].keys()
        elif event["kind"] != "step":
            continue
        built[event["number"] if event["kind"] == "step" else event["step"]] = len(passing)
    now = len(morning.having(Status.PASSED)) + len(morning.having(Status.UNCONFIRMED))
    values = {step["number"]: max(now - len(passing), 0) + built[step["number"]] for step in steps}
    marks = [(step["number"], "failed") for step in steps if step["verdict"] == Verdict.FAILED]
    return _chart(values, marks, len(morning.standings))


def context_chart(morning: Morning) -> Chart | None:
    """Chart the characters sent at each step, and mark new windows and compactions."""
    steps = select(morning.events, StepEvent)
    values = morning.context_sizes
    first_steps = {step["window"]: step["number"] for step in reversed(steps)}
    marks = [(number, "window") for number in first_steps.values()]
    if len(marks) == len(steps) > _MOST_WINDOWS:  # a coding agent has a new window at every step
        marks = []
    marks += [(event["step"], "compaction") for event in select(morning.events, CompactionEvent)]
    return _chart(values, marks, max(values.values(), default=0))


def _chart(values: Mapping[int, int], marks: Sequence[tuple[int, str]], highest: int) -> Chart | None:
    if not values:
        return None
    width, y_gap = max(values), _gap(highest)
    height = max(math.ceil(highest / y_gap), 1) * y_gap

    def x(step: int) -> float:
        return round(100 * step / width, 2)

    def y(value: int) -> float:
        return round(100 - 100 * value / height, 2)

    points = [(min(values) - 1, values[min(values)])] if len(values) == 1 else []  # a line needs two
    return Chart(
        line=" ".join(f"{x(step)},{y(value)}" for step, value in [*points, *values.items()]),
        marks=[Mark(x(n), y(values[n]), kind, f"step {n}: {kind}") for n, kind in marks if n in values],
        x_ticks=[(x(step), step) for step in range(0, width + 1, _gap(width))],
        y_ticks=[(y(value), value) for value in range(0, height + 1, y_gap)],
    )


def _gap(highest: int) -> int:
    """Return a round distance between ticks, so that the axis has at most six ticks above zero."""
    power = 10 ** max(len(str(highest)) - 2, 0)
    return next(int(power * each) for each in (1, 2, 5, 10, 20) if highest <= 6 * power * each)
