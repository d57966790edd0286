"""A chart of all the runs, which shows where each run got closer and where a detector stops it."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from course.notebook import figures, show
from grader.checks import chosen_seed
from harness.scenarios import GRACE, draw, first_stop, play


def timelines(why_stop: Callable[[Any], str]) -> show.Block:
    runs = sorted(draw(chosen_seed()), key=lambda run: run.stuck_after is not None)
    try:
        stops = [first_stop(run, why_stop)[0] for run in runs]
    except NotImplementedError:
        return show.notice(
            "`why_stop` is still hollow: it has no body yet. Write it, run its cell, and run this cell again."
        )
    won = [play(run, SimpleNamespace(why_stop=why_stop)).won for run in runs]
    alt = "One line for each run, with the steps that got closer and the step at which the detector stops it."
    with figures.figure(alt, height=7) as drawing:
        axes = drawing.axes
        for row, (run, stop) in enumerate(zip(runs, stops, strict=True)):
            axes.plot([1, len(run.steps)], [row, row], color=figures.LINE, linewidth=1)
            if run.stuck_after:
                in_time = [run.stuck_after, run.stuck_after + GRACE]
                axes.plot(
                    in_time,
                    [row, row],
                    color=figures.WARN,
                    linewidth=7,
                    alpha=0.4,
                    label="right time to stop",
                )
            rows = [row] * len(run.closer)
            axes.plot(list(run.closer), rows, "o", color=figures.INFO, markersize=3, label="got closer")
            if won[row] and stop:
                axes.plot(stop, row, "s", color=figures.GOOD, label="stopped in time")
            elif not won[row]:
                axes.plot(stop or len(run.steps), row, "X", color=figures.BAD, markersize=8, label="lost")
        names = [f"{run.name} ({'stuck' if run.stuck_after else 'slow'})" for run in runs]
        axes.set_yticks(range(len(runs)), names, fontsize=8)
        axes.set(xlabel="step", ylim=(len(runs), -1))
        axes.grid(False)
        key = {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        axes.legend(key.values(), key, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    return show.stack(drawing.block, show.caption(f"This detector wins {sum(won)} of {len(runs)} runs."))
