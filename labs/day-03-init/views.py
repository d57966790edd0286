"""Day 3's timeline, its widget, and a workbench for trying the tools by hand."""

import re
from typing import Any

from matplotlib.patches import Patch

from course.notebook import figures, show, widgets
from course.notebook.companion import Companion
from course.notebook.results import Runs, needs_runs
from harness.core.types import ALL, NOTHING, SERVICE_UP
from harness.demo.initializer import initialize
from harness.demo.scenario import TASK_WITH_TRIAL, notekeeper_run
from harness.loop.operations import Operations
from harness.loop.run import Settings
from harness.loop.slots import Slots
from harness.tools import TOOLS

_CUT = re.compile(r"\n(\[\d+ bytes cut here.*\])\n")
_ADVICE = r"(?<=: )error:|withheld|for more, @read \S+|Correct that line.*"


class Workbench:
    """A new notekeeper repository, in which the learner takes the role of the model."""

    def __init__(self, lab: Companion) -> None:
        self._run = notekeeper_run(lab.scratch(), Slots(tools=TOOLS), Settings(), TASK_WITH_TRIAL, initialize)
        self.work = self._run.work

    def send(self, *replies: str) -> show.Block:
        """Show each reply next to the tools' answer. Then stop any process that the tools started."""
        ops = Operations(self._run, last_step=0)
        with self._run.until_window_ends:
            return show.stack(*(_exchange(reply, ops.apply(reply).output) for reply in replies))


@needs_runs
def calls(runs: Runs, name: str) -> show.Block:
    """Show each step's first tool call, and the last line of the answer."""
    rows = []
    for step in runs.events(name, "step"):
        call = next((line for line in step["reply"].splitlines() if line.startswith("@")), "")
        answer = step["observation"].rpartition("\n")[2].rpartition("/bin/")[2]
        answer = answer.removeprefix(f"{call[1:]}: ")
        answer = answer if len(answer) <= 60 else f"{answer[:59]}…"
        tone: show.Tone = "warn" if step["feature"] == NOTHING else "info"
        rows.append([step["window"], step["number"], show.chip(call, tone), answer])
    return show.table(["window", "step", "the model's call", "the answer's last line"], rows)


@needs_runs
def reports(runs: Runs, name: str) -> show.Block:
    """Show the start-up routine's report in each window, which is the last paragraph of the opening."""
    panels = (
        show.text(
            window["opening"].rpartition("\n\n")[2],
            f"The report in window {window['number']}",
            mark=rf"^Repair .*|{SERVICE_UP}",
        )
        for window in runs.events(name, "window")
    )
    return show.columns(*panels)


@needs_runs
def timeline(runs: Runs) -> show.Block:
    """Draw each run as a row of steps, with a gap where a window ends."""
    counts = " ".join(
        f"In {name}, {run.summary['wasted_steps']} of {run.summary['steps']} steps are wasted."
        for name, run in runs.items()
    )
    kinds = {"builds a feature": figures.INFO, "explores": figures.WARN, "claims the whole job": figures.BAD}
    used = set()
    with figures.figure(f"A timeline of steps. {counts}", height=1.1 + 0.6 * len(runs)) as drawing:
        axes, ticks = drawing.axes, {}
        for row, name in enumerate(runs):
            for step in runs.events(name, "step"):
                at = step["number"] + 0.5 * (step["window"] - 1)
                kind, label = _kind(step)
                used.add(kind)
                axes.barh(row, 0.92, left=at - 0.46, height=0.7, color=kinds[kind], linewidth=0)
                axes.text(at, row, label, ha="center", va="center", color=figures.PAPER, fontsize=9)
                ticks[at] = step["number"]
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_yticks(range(len(runs)), list(runs))
        axes.set(title="What the model does at each step (a gap starts a new window)")
        axes.margins(x=0.01)
        axes.invert_yaxis()
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        keys = [Patch(color=colour, label=kind) for kind, colour in kinds.items() if kind in used]
        drawing.figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return drawing.block


@needs_runs
def vary_window(lab: Companion, runs: Runs) -> Any:
    """Return a slider for the length of a window. It reuses `runs` for windows of six steps."""
    made = {6: runs}

    def view(steps: int) -> show.Block:
        if not made.get(steps):
            made[steps] = lab.run(steps=steps)
        return show.stack(timeline(made[steps]) if made[steps] else None, made[steps].table())

    return widgets.explore(view, steps=widgets.slider("steps in each window", 3, 8, 6))


def _kind(step: dict[str, Any]) -> tuple[str, str]:
    if step["feature"] == NOTHING:
        return "explores", step["actions"][0]["tool"] if step["actions"] else ""
    return "claims the whole job" if step["feature"] == ALL else "builds a feature", step["feature"]


def _exchange(reply: str, output: str) -> show.Block:
    sent = show.text(reply, "Your reply", height=8)
    if len(parts := _CUT.split(output)) != 3:
        return show.columns(sent, show.text(output, "What the model would read", mark=_ADVICE, height=8))
    # In one scrolling panel, the notice in the middle would be out of sight.
    start, notice, end = parts
    answer = show.stack(
        show.text(start, "What the model would read", height=4),
        show.notice(notice, "warn"),
        show.text(end, "After the cut", height=3, end=True),
    )
    return show.columns(sent, answer)
