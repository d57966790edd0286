"""Day 4's tables, figures and widget."""

from collections.abc import Iterable
from typing import Any

from matplotlib.patches import Patch

from course.notebook import figures, show, widgets
from course.notebook.results import Runs, needs_runs
from harness.core.target import BLUEPRINTS, FEATURES

IDS = [feature.id for feature in FEATURES]
_LOOKS: dict[str, dict[str, Any]] = {
    "claimed, and works": {"facecolor": figures.GOOD, "edgecolor": figures.GOOD},
    "claimed, but does not work": {"facecolor": figures.BAD, "edgecolor": figures.PAPER, "hatch": "////"},
    "never claimed": {"facecolor": "none", "edgecolor": figures.MUTED},
}


@needs_runs
def last_step(runs: Runs) -> show.Block:
    """Show the last context and the last reply of the run without a checklist."""
    step = runs.events("without", "step")[-1]
    mark = r"^F\d\d DONE|\d+ of \d+ features pass"
    saw = show.text(step["context"], f"What the model saw at step {step['number']}", mark=mark, end=True)
    return show.columns(saw, show.text(step["reply"], "What it replied"))


@needs_runs
def board(runs: Runs) -> show.Block:
    """Draw all forty features of each run, and show which were claimed and which work."""
    rows = {name: _statuses(runs, name) for name in runs}
    described = " ".join(
        f"In {name}: " + "; ".join(f"{row.count(look)} {look}" for look in _LOOKS) + "."
        for name, row in rows.items()
    )
    with figures.figure(f"A row of forty boxes for each run. {described}", height=1.9) as drawing:
        axes = drawing.axes
        for level, row in enumerate(rows.values()):
            for number, look in enumerate(row, 1):
                axes.bar(number, 0.7, 0.75, level - 0.35, linewidth=0.6, **_LOOKS[look])
        ticks = [1, *range(5, len(IDS) + 1, 5)]
        axes.set_xticks(ticks, [IDS[tick - 1] for tick in ticks])
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set(
            title="The forty features at the end of each run",
            xlim=(0.3, 40.7),
            ylim=(len(rows) - 0.45, -0.55),
        )
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(left=False)
        handles = [Patch(label=look, **style) for look, style in _LOOKS.items()]
        drawing.figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return drawing.block


@needs_runs
def half_built(runs: Runs) -> show.Block:
    """Show what the overreaching model did at each step, with one row for each window."""
    features = {blueprint.path: name for name, blueprint in BLUEPRINTS.items()}
    rows = []
    for name in runs:
        windows: dict[int, list[show.Block]] = {}
        outlined = set()
        for step in runs.events(name, "step"):
            feature = features[step["actions"][0]["argument"]]
            if step["verdict"] == "passed":
                chip = show.chip(f"complete {feature}", "good")
            elif feature in outlined:
                chip = show.chip(f"outline {feature} again", "bad")
            else:
                chip = show.chip(f"outline {feature}", "warn")
            outlined.add(feature)
            windows.setdefault(step["window"], []).append(chip)
        rows += [[name, number, show.join(chips)] for number, chips in windows.items()]
    steps = show.table(["run", "window", "what the model did"], rows)
    return show.stack(steps, runs.table("steps", "wasted_steps", "verified", "half_built"))


@needs_runs
def what_changed(runs: Runs, name: str) -> show.Block:
    """Show what changed between the openings of a run's first two windows."""
    first, second = (window["opening"] for window in runs.events(name, "window")[:2])
    return show.diff(first, second, f"Run {name}: changes in the opening, from window 1 to window 2")


@needs_runs
def tampering(runs: Runs) -> show.Block:
    """Show each step of the tampering model, and the features that pass in the last commit."""
    rows = []
    for step in runs.events("tampering", "step"):
        edits = [action["blocks"][1] for action in step["actions"] if action["tool"] == "edit"]
        wrote = show.html("<code>{}</code>", " ".join(edits[0].split())) if edits else ""
        verdict = show.chip(step["verdict"], "good" if step["verdict"] == "passed" else "bad")
        rows.append([step["number"], step["feature"], wrote, verdict, show.prose(step["reason"])])
    passing = ", ".join(_passing(_history(runs, "tampering")[-1])) or "nothing"
    return show.stack(
        show.table(["step", "claim", "the model's edit to the checklist", "verdict", "reason"], rows),
        show.notice(f"Passing in the last commit: {passing}."),
    )


@needs_runs
def two_records(runs: Runs) -> show.Block:
    """Show which features pass in git and in the state, after a crash and after the restart."""
    records = runs["crash"].summary["extra"]["records"]
    rows = [[moment, _chips(said["git"]), _chips(said["state"])] for moment, said in records.items()]
    built = ", ".join(step["feature"] for step in runs.events("crash", "step"))
    table = show.table(["when", "passing in git", "passing in the state"], rows)
    return show.stack(table, show.caption(f"Features built, before and after the crash: {built}."))


@needs_runs
def commit_beside_checklist(runs: Runs, number: int, name: str = "with") -> show.Block:
    """Show one commit of a run, with the history up to that commit and the commit's checklist."""
    history = _history(runs, name)
    number = min(number, len(history) - 1)
    commit = history[number]
    passing, earlier = _passing(commit), _passing(history[number - 1]) if number else []
    flags = (
        show.chip(f"{each} ✓", "good" if each in earlier else "info")
        if each in passing
        else show.chip(f"{each} ·", "muted")
        for each in IDS
    )
    log = "\n".join(f"{each['commit']} {each['subject']}" for each in history[: number + 1][::-1][:8])
    return show.columns(
        show.stack(
            show.text(log, "git log, newest first", mark=f"^{commit['commit']}.*", height=8),
            show.text("\n".join(commit["files"]), "Changed by this commit", height=4),
        ),
        show.stack(
            show.html("<b>The checklist in this commit: {} of {} pass</b>", len(passing), len(IDS)),
            show.join(flags),
        ),
    )


@needs_runs
def history(runs: Runs) -> Any:
    """Return a slider over the commits of the run with the checklist."""
    last = max(len(_history(runs, "with")) - 1, 1)
    slider = widgets.slider("green point", 0, last, min(8, last - 1), live=True)
    return widgets.explore(lambda number: commit_beside_checklist(runs, number), number=slider)


def _history(runs: Runs, name: str) -> list[dict[str, Any]]:
    return list(runs[name].summary["extra"]["history"])


def _passing(commit: dict[str, Any]) -> list[str]:
    return [feature for feature, flag in zip(IDS, commit["flags"], strict=False) if flag == "x"]


def _statuses(runs: Runs, name: str) -> list[str]:
    works, broken, unclaimed = _LOOKS
    claimed = {step["feature"] for step in runs.events(name, "step") if step["verdict"] == "passed"}
    working = runs[name].summary["extra"]["working"]
    return [unclaimed if each not in claimed else works if each in working else broken for each in IDS]


def _chips(features: Iterable[str]) -> show.Block:
    return show.join(show.chip(feature, "good") for feature in features)
