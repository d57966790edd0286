"""Day 7's tables, figures and widget."""

import os
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course.notebook import figures, show, widgets
from course.notebook.companion import Companion
from course.notebook.results import Runs, needs_runs
from harness.loop.slots import MECHANISMS
from harness.morning.report import render_report
from harness.morning.standings import read_morning

TEN_NIGHTS = ["with", *(f"no-{mechanism}" for mechanism in MECHANISMS), "without"]
# The chart's words for a slot whose name would mean nothing to a reader of the README.
REMOVED = {
    "state": "state on disk",
    "init": "start-up routine",
    "stall": "stall handling",
    "compaction": "pinned rules",  # the naive summary still compacts
    "supervise": "supervisor",
}
LABELS = [
    "complete harness",
    *(f"no {REMOVED.get(mechanism, mechanism)}" for mechanism in MECHANISMS),
    "no mechanisms",
]

# A page in a frame takes its colours from the frame's scheme, which neither JupyterLab nor the site sets.
# The braces are doubled for `show.html`.
FOLLOW_THE_THEME = """<style>
.nr-report {{ color-scheme: light; }}
[data-jp-theme-light="false"] .nr-report, [data-md-color-scheme="slate"] .nr-report {{ color-scheme: dark; }}
</style>"""

# The measures of a night. Each has a label, a function of the auditor's counts, and whether more is better.
MEASURES: tuple[tuple[str, Callable[[dict[str, Any]], int], bool], ...] = (
    ("features that work", lambda counts: counts["verified"], True),
    ("false claims", lambda counts: max(counts["claimed"] - counts["verified"], 0), False),
    ("wasted steps", lambda counts: counts["wasted_steps"], False),
    ("rule violations", lambda counts: counts["violations"], False),
)


@needs_runs
def endings(runs: Runs) -> show.Block:
    """Show the faults, the waits and the outcome of each run."""
    rows = (
        [
            name,
            len(runs.events(name, "fault")),
            ", ".join(f"{wait['seconds']:g}" for wait in runs.events(name, "wait")) or "none",
            run.summary["outcome"],
            run.events[-1].get("reason", ""),
        ]
        for name, run in runs.items()
    )
    return show.table(["run", "faults", "waits, in seconds", "outcome", "reason for the outcome"], rows)


@needs_runs
def wreckage(killed: Runs, folder: Path) -> show.Block:
    """Show the folder of a killed night, and what `nightrun status` says about it."""
    found = killed["killed"].summary["extra"]
    rows = [
        ["exit code", str(found["exit_code"])],
        ["outcome in the state", found["saved_outcome"] or "none"],
        ["newest commit", found["commits"][0][1]],
        ["not committed", ", ".join(line[3:] for line in found["uncommitted"]) or "nothing"],
    ]
    command = [sys.executable, "-P", "-m", "nightrun", "status", str(folder)]
    plain = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    status = subprocess.run(command, capture_output=True, text=True, env=plain)
    said = show.text((status.stdout + status.stderr).rstrip(), "nightrun status", height=8, end=True)
    return show.stack(show.table(["after the kill", ""], rows), said)


@needs_runs
def survivors(killed: Runs, resumed: Runs) -> show.Block:
    """Compare the green points before the kill with the green points after the night was resumed."""
    before, after = _green_points(killed["killed"]), _green_points(resumed["resumed"])
    features = list(after.values())
    rows = [
        ["made before the kill", len(before)],
        ["made before the kill and still in git", len(before.keys() & after.keys())],
        ["made after the kill", len(after.keys() - before.keys())],
        ["made twice", len(features) - len(set(features))],
    ]
    return show.stack(show.table(["green points", ""], rows), resumed.table())


@needs_runs
def report(runs: Runs, folder: Path) -> show.Block:
    """Show the morning report of the run in `folder`, in a frame where no script can run."""
    page = render_report(read_morning(folder)).replace(str(folder), "your-night")
    style = "width:100%;height:720px;border:1px solid var(--nr-line);border-radius:5px"
    markup = (
        '<iframe class="nr-report" title="The morning report" sandbox="" style="{}" srcdoc="{}"></iframe>'
    )
    frame = show.html(FOLLOW_THE_THEME + markup, style, page)
    return show.stack(
        frame, show.caption("Scroll to read the whole report. It shows the path of `folder` as `your-night`.")
    )


@needs_runs
def cost(runs: Runs) -> show.Block:
    """Show how many characters each run sent to the model and received from it."""
    rows = []
    for name, run in runs.items():
        if name in ("with", "no-init", "no-stall"):
            steps = runs.events(name, "step")
            sent, received = (sum(len(step[part]) for step in steps) for part in ("context", "reply"))
            each = [sent // max(len(steps), 1), sent // max(run.summary["verified"], 1)]
            rows.append([name, len(steps), sent, received, *each])
    header = ["run", "steps", "characters sent", "received", "sent per step", "sent per working feature"]
    return show.table(header, rows)


@needs_runs
def ablation(runs: Runs) -> show.Block:
    """Show what gets worse without each mechanism, as a chart and as a table."""
    counts = {name: runs[name].summary for name in TEN_NIGHTS}
    whole = counts["with"]
    described = " ".join(f"{name}: {_loss(each, whole)}." for name, each in counts.items() if name != "with")
    alt = f"Four bar charts that compare each run with the complete harness. {described}"
    with figures.figure(alt, height=3.9, ncols=len(MEASURES), sharey=True) as drawing:
        for axes, (label, read, more_is_better) in zip(drawing.axes, MEASURES, strict=True):
            values = [read(each) for each in counts.values()]
            worse = [value < read(whole) if more_is_better else value > read(whole) for value in values]
            colours = [figures.INFO, *(figures.BAD if bad else figures.LINE for bad in worse[1:])]
            for text, bad in zip(
                axes.bar_label(axes.barh(LABELS, values, color=colours), padding=3), worse, strict=True
            ):
                text.set(color=figures.BAD if bad else figures.MUTED, weight="bold" if bad else "normal")
            axes.set(xlim=(0, max(*values, 1) * 1.3), xticks=[])
            axes.set_title(textwrap.fill(label, 10), fontsize=10)  # on one line, it is wider than its panel
            axes.grid(False)
            axes.tick_params(length=0)
            axes.spines["bottom"].set_visible(False)
        drawing.axes[0].invert_yaxis()
    key = show.caption(
        "Red and bold: worse than the complete harness. The table lists the same runs in the same order."
    )
    return show.stack(drawing.block, key, _losses(counts, whole), show.caption(runs.note))


@needs_runs
def switches(lab: Companion, runs: Runs) -> Any:
    """Show a switch for each mechanism. A combination that is not in `runs` is run once, when chosen."""
    made: dict[tuple[str, ...], tuple[Runs, str]] = {(): (runs, "with"), MECHANISMS: (runs, "without")}
    made.update({(name,): (runs, f"no-{name}") for name in MECHANISMS})

    def view(**on: bool) -> show.Block:
        off = tuple(name for name in MECHANISMS if not on[name])
        if off not in made:
            if not (new := lab.run("with", without=list(off))):
                return new.block()
            made[off] = new, "with"
        source, name = made[off]
        counts, reason = source[name].summary, source[name].events[-1].get("reason", "")
        working = counts["extra"]["working"]
        features = (f"F{number:02}" for number in range(1, counts["total"] + 1))
        return show.stack(
            _losses({f"no {', '.join(off)}" if off else "all eight": counts}, runs["with"].summary),
            show.join(show.chip(each, "good" if each in working else "warn") for each in features),
            show.caption(f"A dashed border marks a feature that does not work. The harness said: {reason}"),
        )

    return lab.explore(view, **{name: widgets.switch(name) for name in MECHANISMS})


def _losses(counts: dict[str, dict[str, Any]], whole: dict[str, Any]) -> show.Block:
    rows = (
        [name, each["outcome"], each["steps"], each["claimed"], each["verified"], _loss(each, whole)]
        for name, each in counts.items()
    )
    return show.table(
        ["run", "outcome", "steps", "claimed", "verified", "worse than the complete harness by"], rows
    )


def _loss(counts: dict[str, Any], whole: dict[str, Any]) -> str:
    changes = ((label, read(counts) - read(whole), better) for label, read, better in MEASURES)
    losses = [f"{label} {by:+}" for label, by, better in changes if (by < 0 if better else by > 0)]
    return ", ".join(losses).replace("-", "−") or "none"


def _green_points(run: Any) -> dict[str, str]:
    """Return a mapping from the id of each feature's commit to that feature."""
    commits = run.summary["extra"]["commits"]
    return {commit: subject.partition(":")[0] for commit, subject in commits if ":" in subject}
