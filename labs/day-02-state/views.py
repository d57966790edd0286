"""Day 2's tables, figure and widget."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from course.notebook import figures, show, widgets
from course.notebook.companion import Companion
from course.notebook.results import Runs, needs_runs
from harness.core.model import scripted_model
from harness.core.types import HarnessError
from harness.demo.scenario import notekeeper_run
from harness.disk.state import STATE_FILE
from harness.launch import launch
from harness.loop.run import Settings
from harness.loop.slots import Slots
from harness.mechanisms import state

NOTICE = r"^\[the rest is on disk\]$"
# For each part of an opening: a pattern for its lines, and its colour. Any other line is a rule or a fact.
PARTS = {
    "task": (r"^Build notekeeper", figures.INK),
    "rules and facts": (r"(?!)", figures.OTHER),
    "finished": (r"^F\d\d DONE$", figures.GOOD),
    "to do": (r"^F\d\d: ", figures.INFO),
    "notes": (r"^- ", figures.WARN),
    "map": (r"^Files here", figures.MUTED),
    "cut notice": (NOTICE, figures.BAD),
}


@needs_runs
def openings(runs: Runs, name: str) -> show.Block:
    """Show what changed between the openings of a run's first two windows."""
    texts = [window["opening"] for window in runs.events(name, "window")]
    if len(texts) < 2:
        return show.caption("There was only one window, so there is nothing to compare.")
    return show.diff(texts[0], texts[1], f"Run {name}: changes in the opening, from window 1 to window 2")


def launch_on(lab: Companion, contents: Mapping[str, str]) -> show.Block:
    """Start a run with each of these state files. Show the run's message, and whether the file changed."""
    home, rows = lab.scratch(), []
    slots, path = Slots(load=state.load, save=state.save), home / STATE_FILE
    for name, content in contents.items():
        run = notekeeper_run(home, slots, Settings(windows=0))
        path.write_text(content, encoding="utf-8")
        try:
            launch(run)
            said = "The run started."
        except HarnessError as error:
            said = plain(error, home)
        kept = path.read_text(encoding="utf-8") == content
        rows.append([name, said, show.chip("unchanged", "good") if kept else show.chip("rewritten")])
    return show.table(["state.json", "message from launch", "the file afterwards"], rows)


def plain(error: Exception, home: Path) -> str:
    """Return an error's message, with a short name for the scratch folder."""
    return str(error).replace(str(home), "my-run")


@needs_runs
def filling(runs: Runs) -> show.Block:
    """Plot the size of each part of window 2's opening, as the budget shrinks or AGENTS.md grows."""
    cases = [("short", 3000), ("short", 1200), ("short", 600), ("huge", 3000)]
    bars = {
        f"budget {budget:,}\n{agents} AGENTS.md": (budget, _sizes(_opening(runs, agents, budget) or ""))
        for agents, budget in cases
    }
    described = " ".join(
        f"With {' and a '.join(label.splitlines())}: {', '.join(sizes)}."
        for label, (_, sizes) in bars.items()
    )
    with figures.figure(f"Stacked bars of the parts in an opening. {described}", height=3.4) as drawing:
        axes, labels = drawing.axes, list(bars)
        left = [0] * len(bars)
        for part, (_, colour) in PARTS.items():
            widths = [sizes[part] for _, sizes in bars.values()]
            axes.barh(labels, widths, left=left, height=0.6, color=colour, linewidth=0, label=part)
            left = [start + width for start, width in zip(left, widths, strict=True)]
        limits = [budget for budget, _ in bars.values()]
        axes.barh(labels, limits, height=0.6, fill=False, edgecolor=figures.MUTED, linewidth=0.8)
        axes.set(title="What fills the budget of window 2's opening", xlabel="characters", xlim=(0, 3050))
        axes.invert_yaxis()
        axes.grid(False)
        drawing.figure.legend(
            loc="outside lower center", ncols=7, columnspacing=1, handlelength=0.9, handletextpad=0.4
        )
    return drawing.block


@needs_runs
def squeeze(runs: Runs) -> Any:
    """Return a slider over the openings that the `budgets` run recorded."""

    def view(budget: int, huge: bool) -> show.Block:
        text = _opening(runs, "huge" if huge else "short", budget)
        if text is None:
            return show.notice(f"`ValueError`: the task does not fit in {budget} characters.", "bad")
        sizes = _sizes(text)
        rows = [[part, sizes[part], _bar(sizes[part] / budget)] for part in PARTS]
        return show.stack(
            show.columns(
                show.text(text, "Opening of window 2", mark=NOTICE, height=13, end=True),
                show.table(["part", "characters", f"share of {budget:,}"], rows),
            ),
            show.notice(f"The model replies: {scripted_model(text).splitlines()[0]}"),
        )

    return widgets.explore(
        view,
        budget=widgets.slider("budget", 50, 3000, 1200, step=50, live=True),
        huge=widgets.switch("huge AGENTS.md", False),
    )


def _opening(runs: Runs, agents: str, budget: int) -> str | None:
    text: str | None = runs["budgets"].summary["extra"][agents][str(budget)]
    return text


def _sizes(text: str) -> Counter[str]:
    sizes: Counter[str] = Counter()
    part = "task"
    for line in text.splitlines(keepends=True):
        if line.strip():  # a blank line counts with the part above it
            part = next(
                (name for name, (sign, _) in PARTS.items() if re.search(sign, line)), "rules and facts"
            )
        sizes[part] += len(line)
    return sizes


def _bar(share: float) -> show.Block:
    style = f"height:10px;width:{min(share, 1) * 120:.0f}px;background:var(--nr-info)"
    return show.html('<div style="width:120px"><div style="{}"></div></div>', style)
