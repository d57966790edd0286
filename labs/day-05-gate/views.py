"""Day 5's tables, figures and widget."""

from typing import Any

from course.notebook import figures, show, widgets
from course.notebook.results import Runs, needs_runs
from harness.core.target import FEATURES
from harness.core.types import Verdict

_TONES: dict[str, show.Tone] = {Verdict.PASSED: "good", Verdict.FAILED: "bad", Verdict.NOT_VERIFIED: "warn"}


@needs_runs
def over_time(runs: Runs) -> show.Block:
    """Chart the claimed and verified features at each step, for runs made with `over_time=True`."""
    described = " ".join(
        f"The run {name} ends with {run.summary['claimed']} claimed and {run.summary['verified']} verified."
        for name, run in runs.items()
    )
    alt = f"Line charts of the features claimed and verified at each step. {described}"
    with figures.figure(alt, ncols=len(runs), sharex=True, sharey=True, squeeze=False) as drawing:
        for axes, (name, run) in zip(drawing.axes[0], runs.items(), strict=True):
            steps = range(run.summary["steps"] + 1)
            claimed, working = zip(*(map(len, _at(runs, name, step)) for step in steps), strict=True)
            axes.fill_between(steps, claimed, working, step="post", color=figures.BAD, alpha=0.25, lw=0)
            axes.step(steps, working, where="post", color=figures.GOOD, label=f"verified: {working[-1]}")
            label = f"claimed: {claimed[-1]}"
            axes.step(steps, claimed, ":", where="post", color=figures.INK, lw=1.6, label=label)
            for event in runs.events(name, "intervention"):
                if event["action"] == "switch task":
                    at = event["step"], working[event["step"]]
                    arrow = {"arrowstyle": "-", "color": figures.MUTED}
                    words = f"{event['feature']}\nset aside"
                    axes.annotate(words, at, (at[0] + 2, at[1] - 13), ha="center", arrowprops=arrow)
            axes.set(title=name, xlabel="step", ylim=(0, 42))
            axes.legend(loc="upper left", reverse=True)
        drawing.axes[0][0].set_ylabel("features")
    return drawing.block


@needs_runs
def repairs(runs: Runs, name: str) -> show.Block:
    """List the first failure of each feature, and the step at which the feature passed."""
    failed: dict[str, list[dict[str, Any]]] = {}
    passed = {}
    for step in runs.events(name, "step"):
        if step["verdict"] == Verdict.FAILED:
            failed.setdefault(step["feature"], []).append(step)
        elif step["verdict"] == Verdict.PASSED:
            passed[step["feature"]] = f"step {step['number']}"
    rows = (
        [feature, steps[0]["number"], steps[0]["reason"], len(steps), passed.get(feature, "never")]
        for feature, steps in failed.items()
    )
    return show.table(
        ["feature", "first failed at step", "what the gate told the model", "failures", "passed at"], rows
    )


@needs_runs
def interventions(runs: Runs) -> show.Block:
    """List every stall signal in the event logs, with the interventions that followed it."""
    rows = []
    for name in runs:
        by_signal: dict[tuple[int, str], list[str]] = {}
        for event in runs.events(name, "intervention"):
            by_signal.setdefault((event["step"], event["reason"]), []).append(event["action"])
        for at, ((step, reason), actions) in enumerate(by_signal.items()):
            chips = show.join(show.chip(action, "warn") for action in actions)
            rows.append([show.html("<nobr>{}</nobr>", "" if at else name), step, _gist(reason), chips])
    return show.table(["run", "step", "signal", "intervention"], rows)


@needs_runs
def alert(runs: Runs, name: str) -> show.Block:
    return show.text(runs[name].summary["extra"]["alert"] or "This run wrote no alert.", "ALERT.txt")


@needs_runs
def ending(runs: Runs, name: str) -> show.Block:
    """Show a run's last steps and its outcome."""
    rows = (
        [step["number"], step["feature"], _verdict(step["verdict"]), step["reason"]]
        for step in runs.events(name, "step")[-4:]
    )
    return show.stack(show.table(["step", "claim", "verdict", "reason"], rows), runs.table())


@needs_runs
def page_verdicts(runs: Runs) -> show.Block:
    rows = (
        [each["page"], each["how"], _verdict(each["verdict"]), each["reason"]]
        for each in runs["page"].summary["extra"]["verdicts"]
    )
    return show.table(["page", "checked with", "verdict", "reason"], rows)


@needs_runs
def late(runs: Runs) -> show.Block:
    """Show how many checks the run `rationed` ran, and the regressions that it found late."""
    summary = runs["rationed"].summary
    extra = summary["extra"]
    totals = [[extra["checks"], extra["passing"], summary["verified"], summary["outcome"]]]
    rows = ([each["broke"], each["found"], each["tries"], each["told"]] for each in extra["late"])
    return show.stack(
        show.table(["checks run", "marked as passing", "verified", "outcome"], totals),
        show.table(
            ["broke at step", "found at step", "checks to find the commit", "what the model was told"], rows
        ),
    )


@needs_runs
def side_by_side(runs: Runs, step: int) -> show.Block:
    """Show which features worked at each run's latest green point, after this many steps."""
    panels = []
    for name in runs:
        claimed, working = _at(runs, name, step)
        chips = (
            show.chip(f"{each.id} ·", "muted")
            if each.id not in claimed
            else show.chip(f"{each.id} ✓", "good")
            if each.id in working
            else show.chip(f"{each.id} ✗", "bad")
            for each in FEATURES
        )
        counts = show.html("<b>{}</b>: {} claimed, {} verified", name, len(claimed), len(working))
        taken = runs.events(name, "step")[step - 1 : step]
        said = [f"Step {step}: {each['feature']} {each['verdict']}. {each['reason']}" for each in taken]
        panels.append(
            show.stack(
                counts, show.join(chips), show.caption(said[0] if said else "This run has already ended.")
            )
        )
    return show.columns(*panels)


@needs_runs
def audits(runs: Runs) -> Any:
    """Show a slider over the steps of runs made with `over_time=True`."""
    last = max(2, *(run.summary["steps"] for run in runs.values()))
    slider = widgets.slider("step", 1, last, min(22, last - 1), live=True)
    return widgets.explore(lambda step: side_by_side(runs, step), step=slider)


def _at(runs: Runs, name: str, step: int) -> tuple[set[str], set[str]]:
    """Return the features claimed up to this step, and the features that worked at the latest green point."""
    so_far = [audit for audit in runs[name].summary["extra"]["over_time"] if audit["step"] <= step]
    return {audit["feature"] for audit in so_far}, set(so_far[-1]["working"] if so_far else ())


def _verdict(verdict: str) -> show.Block:
    return show.html("<nobr>{}</nobr>", show.chip(verdict, _TONES[verdict]))


def _gist(reason: str) -> str:
    """Return the signal, without the failure that it quotes."""
    return reason.partition(". ")[0].rstrip(".")
