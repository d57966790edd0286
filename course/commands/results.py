"""Prints an experiment's results in the terminal. Every number comes from the auditor or the event log."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.text import Text

from grader.experiments import RunResult

from .terminal import count, out

MAX_WINDOWS = 8  # shown for each run; --json lists every window
_COLUMNS = ("outcome", "steps", "wasted_steps", "claimed", "verified", "violations", "refusals")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def show_runs(runs: Mapping[str, RunResult], stage: str = "") -> None:
    """Print each run's windows and counts. When a mutant is shown, `stage` is "before" or "after"."""
    many = len(runs) > 3
    for name, run in runs.items():
        out.print(f"\n{name} ({stage} the change)" if stage else f"\n{name}", style="bold cyan")
        lines = list(_window_lines(run.summary["windows"]))
        limit = 3 if many else MAX_WINDOWS
        if len(lines) > limit:
            lines[limit - 2 : -1] = [Text(f"  ... {len(lines) - limit + 1} more windows", "dim")]
        for line in lines:
            out.print(line)
        out.print(f"  {_counts(run.summary)}")
        if remark := run.summary.get("extra", {}).get("remark"):
            out.print(f"  {remark}")
        openings = [event["opening"] for event in run.events if event["kind"] == "window"]
        if len(openings) > 1 and len(set(openings)) == 1:
            out.print(
                f"  The {len(openings)} windows' openings are identical: {len(openings[0]):,} characters."
            )
        if run.output.strip():
            out.print(f"  Your answer printed:\n{textwrap.indent(run.output.rstrip(), '    ')}", style="dim")
    if many:
        _table(runs)


def show_diff(diff: str) -> None:
    for line in diff.splitlines():
        out.print(f"  {line}", style=_DIFF_STYLES.get(line[:1]))


def _window_lines(windows: Sequence[Sequence[str]]) -> Iterator[Text]:
    """Yield one line for each window. A feature is coloured if the agent has worked on it before."""
    seen: set[str] = set()
    for number, window in enumerate(windows, start=1):
        line = Text(f"  window {number}:" if window else f"  window {number}: no feature")
        for feature in window:
            line.append(f" {feature}", "yellow" if feature in seen else None)
            seen.add(feature)
        yield line


def _counts(summary: Mapping[str, Any]) -> str:
    parts = [
        count(summary["steps"], "step"),
        f"{summary['wasted_steps']} wasted",
        f"{summary['claimed']} claimed",
        f"{summary['verified']} of {summary['total']} verified",
        *(count(summary[f"{noun}s"], noun) for noun in ("violation", "refusal") if summary[f"{noun}s"]),
    ]
    return f"{', '.join(parts)}; outcome: {summary['outcome']}"


def _table(runs: Mapping[str, RunResult]) -> None:
    rows = [["run", *(column.removesuffix("_steps") for column in _COLUMNS)]]
    rows += [[name, *(str(run.summary[column]) for column in _COLUMNS)] for name, run in runs.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    out.print()
    for row in rows:
        cells = [
            cell.ljust(width) if index < 2 else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        out.print("  ".join(cells), style="bold" if row is rows[0] else None)
