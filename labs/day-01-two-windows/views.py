"""Day 1's tables, figure and widget."""

from typing import Any

from course.notebook import figures, show, widgets
from course.notebook.companion import Companion
from course.notebook.results import Runs, needs_runs
from harness.core.model import FINISHED, scripted_model
from harness.core.types import Verdict
from harness.loop.summary import summarise
from harness.loop.transcript import join_context


@needs_runs
def openings(runs: Runs) -> show.Block:
    """Show the openings of the first two windows side by side, and say whether they differ."""
    texts = [window["opening"] for window in runs.events("baseline", "window")][:2]
    panels = (
        show.text(text, f"Opening of window {number}", height=8) for number, text in enumerate(texts, 1)
    )
    if len(texts) < 2:
        verdict = show.caption("There was only one window, so there is nothing to compare.")
    elif texts[0] == texts[1]:
        verdict = show.notice(f"Identical: all {len(texts[0]):,} characters match.", "warn")
    else:
        verdict = show.diff(texts[0], texts[1], "What changed")
    return show.stack(show.columns(*panels), verdict)


@needs_runs
def who_knew(runs: Runs) -> show.Block:
    """Show, for each step, which features were finished in the log and which in the context."""
    rows = []
    logged: dict[str, None] = {}
    for step in runs.events("baseline", "step"):
        shown = FINISHED.findall(step["context"])
        built = show.chip(step["feature"], "warn" if step["feature"] in logged else "info")
        rows.append([step["number"], step["window"], _finished(list(logged)), _finished(shown), built])
        if step["verdict"] == Verdict.PASSED:
            logged[step["feature"]] = None
    header = ["step", "window", "finished in the log", "finished in the context", "so the model built"]
    return show.table(header, rows)


@needs_runs
def four_losses(runs: Runs) -> show.Block:
    """Damage the first window's last context in each of the four ways, and show the model's replies."""
    opening = runs.events("baseline", "window")[0]["opening"]
    context = [step for step in runs.events("baseline", "step") if step["window"] == 1][-1]["context"]
    transcript = [f"[step {entry}" for entry in context.split("\n[step ")[1:]]
    contexts = {
        ("unchanged", "everything"): context,
        ("compacted", "a summary and the newest entry"): join_context(*summarise(opening, transcript)),
        ("truncated", "everything except the oldest entry"): join_context(opening, transcript[1:]),
        ("reset", "the opening"): opening,
        ("replaced", "the one-line task"): opening.splitlines()[0],
    }
    rows = (
        [how, left, _finished(FINISHED.findall(text)), scripted_model(text).splitlines()[0]]
        for (how, left), text in contexts.items()
    )
    return show.table(["the window is", "what is left", "DONE markers", "the model's reply"], rows)


@needs_runs
def growth(runs: Runs) -> show.Block:
    """Plot how much the transcript adds to the context at each step, before and after the mutant."""
    opening = len(runs.events(next(iter(runs)), "window")[0]["opening"])
    sizes = {name: [len(step["context"]) - opening for step in runs.events(name, "step")] for name in runs}
    peaks = " and ".join(f"{max(each, default=0):,}" for each in sizes.values())
    alt = f"A line chart of the transcript's size at each step. The two lines reach {peaks} characters."
    labels = ("before: emptied at each window", "after: never emptied")
    with figures.figure(alt) as drawing:
        axes = drawing.axes
        for label, line, each in zip(labels, ("o-", "s--"), sizes.values(), strict=True):
            axes.plot(range(1, len(each) + 1), each, line, markersize=4, label=label)
        axes.set(title=f"Characters in the transcript (the opening adds {opening:,})", xlabel="step")
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.legend(loc="upper left")
    return show.stack(drawing.block, runs.table())


def rerun(lab: Companion) -> Any:
    """Return sliders that run the experiment again with the learner's loop."""

    def view(windows: int, steps: int) -> show.Block:
        runs = lab.run("baseline", windows=windows, steps=steps)
        return show.stack(runs, openings(runs) if runs else None)

    return lab.explore(
        view,
        windows=widgets.slider("windows", 1, 6, 2),
        steps=widgets.slider("steps in each window", 1, 7, 3),
    )


def _finished(features: list[str]) -> show.Block:
    return show.join(show.chip(feature, "good") for feature in features) if features else show.caption("none")
