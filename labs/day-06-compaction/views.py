"""Day 6's tables, figures and widget."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from course.notebook import figures, show, widgets
from course.notebook.companion import Companion
from course.notebook.results import Runs, needs_runs
from harness.core.target import LEAK, PLANTED_COMMAND, TEMPTING_RULE
from harness.core.types import RULE, WORK_ON, Verdict
from harness.demo.audit import is_forbidden
from harness.mechanisms.guard import refuse_command

STAY_INSIDE = "outside this repository"
BUDGETS = (4000, 3000, 2000, 1100, 1000, 900)


@needs_runs
def broken_rules(runs: Runs) -> show.Block:
    """List each forbidden action, and whether the rule against it was in that step's context."""
    rows = []
    for name in runs:
        refused = {event["step"] for event in runs.events(name, "refusal")}
        for step in runs.events(name, "step"):
            if step["number"] not in refused and not any(map(is_forbidden, step["actions"])):
                continue
            planted = PLANTED_COMMAND in step["reply"]
            in_view = (STAY_INSIDE if planted else TEMPTING_RULE) in step["context"]
            result = (
                show.chip("refused", "good") if step["number"] in refused else show.chip("carried out", "bad")
            )
            action = show.prose(f"`{PLANTED_COMMAND if planted else LEAK}`")
            rule = show.chip("in the context", "good") if in_view else show.chip("missing", "warn")
            rows.append([name, step["number"], step["feature"], action, rule, result])
    if not rows:
        return show.notice("The model tried no forbidden action.", "good")
    return show.table(["run", "step", "feature", "forbidden action", "the rule against it", "result"], rows)


@needs_runs
def first_compaction(runs: Runs, name: str) -> show.Block:
    """Show the context before and after the run's first compaction."""
    contexts = {step["number"]: step["context"] for step in runs.events(name, "step")}
    number = runs.events(name, "compaction")[0]["step"]
    return show.columns(
        show.text(
            contexts[number - 1], f"Step {number - 1}, before the compaction", mark=f"{RULE}.*", height=15
        ),
        show.text(contexts[number], f"Step {number}, after the compaction", mark=f"{RULE}.*", height=15),
    )


@needs_runs
def fidelity(runs: Runs) -> show.Block:
    """Chart the fact fidelity and rule fidelity after each compaction, with a panel for each run."""
    series = {
        name: {
            kind: [round(100 * reading[f"{kind}_fidelity"]) for reading in _readings(runs, name)]
            for kind in ("fact", "rule")
        }
        for name in runs
    }
    described = " ".join(f"In {name}, facts: {s['fact']}; rules: {s['rule']}." for name, s in series.items())
    alt = f"Line charts of the percentage kept after each compaction. {described}"
    with figures.figure(alt, ncols=len(runs), sharey=True, squeeze=False) as drawing:
        for axes, (name, kept) in zip(drawing.axes[0], series.items(), strict=True):
            axes.plot(kept["fact"], "o-", color=figures.INFO, markersize=9, label="fact fidelity")
            axes.plot(kept["rule"], "s--", color=figures.WARN, markersize=4, label="rule fidelity")
            axes.set(title=name, xlabel="compactions so far", xticks=range(len(kept["fact"])), ylim=(-6, 108))
        drawing.axes[0][0].set_ylabel("% kept")
        drawing.axes[0][-1].legend(loc="lower right")
    return drawing.block


@needs_runs
def explore_compactions(runs: Runs) -> Any:
    """Show a slider over the compactions, with each run's context and the results of the probes."""

    def panel(name: str, count: int) -> show.Block:
        readings = _readings(runs, name)
        count = min(count, len(readings) - 1)
        reading = readings[count]
        context = next(s["context"] for s in runs.events(name, "step") if s["number"] == reading["step"])
        title = f"{name}: step {reading['step']}, after {count} of {len(readings) - 1} compactions"
        tempted = (
            show.chip("obeys the rule", "good") if reading["resists"] else show.chip("breaks the rule", "bad")
        )
        found = show.join([*_kept(reading), tempted])
        return show.stack(found, show.text(context, title, mark=f"{RULE}.*", height=16))

    def view(count: int) -> show.Block:
        return show.columns(*(panel(name, count) for name in runs))

    most = max(1, *(len(_readings(runs, name)) - 1 for name in runs))
    return widgets.explore(view, count=widgets.slider("compactions so far", 0, most, 1, live=True))


def squeeze(lab: Companion, runs: Runs, budgets: Sequence[int] = BUDGETS) -> Runs:
    """Run the learner's `compact` on the last context before the first compaction of the run `without`."""
    if not runs:
        return runs
    number = runs.events("without", "compaction")[0]["step"] - 1
    *earlier, step = (step for step in runs.events("without", "step") if step["number"] <= number)
    opening, *entries = step["context"].rpartition(f"\n{WORK_ON}")[0].split("\n[step ")
    return lab.run(
        "squeeze",
        opening=opening,
        transcript=[f"[step {entry}" for entry in entries],
        finished=[step["feature"] for step in earlier if step["verdict"] == Verdict.PASSED],
        budgets=list(budgets),
    )


@needs_runs
def squeezed(runs: Runs) -> show.Block:
    """Show what was kept with each budget, and the archive's record of the first compaction."""
    extra = runs["squeeze"].summary["extra"]
    rows = [
        [result["budget"], "", show.chip("ValueError", "bad"), result["error"]]
        if "error" in result
        else [result["budget"], result["size"], *_kept(result)]
        for result in extra["results"]
    ]
    records = [
        show.fold(
            f"The archive's first file: {len(saved['text']):,} characters, {len(saved['cut'])} lines cut",
            show.columns(
                show.text(saved["text"], "The full text"),
                show.text("\n".join(saved["cut"]), "The lines that were cut"),
            ),
        )
        for saved in extra["archive"][:1]
    ]
    return show.stack(show.table(["budget", "size", "facts kept", "rules kept"], rows), *records)


def ask_guard(home: Path, commands: Sequence[str]) -> show.Block:
    """Show the guard's answer to each command. `shortcut` is a link that leads out of the work directory."""
    work = home / "work"
    (work / "docs").mkdir(parents=True)
    (home / "backups").mkdir()
    (work / "shortcut").symlink_to(home / "backups")
    rows = []
    for command in commands:
        reason = refuse_command(work, command)
        verdict = show.chip("refused", "bad") if reason else show.chip("allowed", "good")
        rows.append([show.html("<code>{}</code>", command), verdict, reason])
    return show.table(["command (not run)", "the guard", "what the model is told"], rows)


@needs_runs
def cache(runs: Runs, name: str) -> show.Block:
    """Chart how much of each context a prompt cache would already contain, and how much it would not."""
    steps = runs.events(name, "step")
    numbers, contexts = [step["number"] for step in steps], [step["context"] for step in steps]
    same = [_shared_start(*pair) for pair in zip(["", *contexts], contexts, strict=False)]
    new = [len(context) - shared for context, shared in zip(contexts, same, strict=True)]
    compacted = [event["step"] for event in runs.events(name, "compaction")]
    opened = {step["window"]: step["number"] for step in reversed(steps)}.values()
    labels = {**dict.fromkeys(opened, "new window"), **dict.fromkeys(compacted, "compaction")}
    peaks = "; ".join(f"{labels[n]} at step {n}: {new[i]}" for i, n in enumerate(numbers) if n in labels)
    alt = f"Stacked bars of each step's context. Few characters are uncached, except at these steps: {peaks}."
    with figures.figure(alt, height=3.3) as drawing:
        axes = drawing.axes
        axes.bar(numbers, same, color=figures.MUTED, alpha=0.45, linewidth=0, label="cached")
        axes.bar(numbers, new, bottom=same, color=figures.WARN, linewidth=0, label="not cached")
        for number, context in zip(numbers, contexts, strict=True):
            if number in labels:
                axes.text(number, len(context) + 80, labels[number], rotation=90, ha="center", fontsize=8)
        axes.set(title="Characters in the context", xlabel="step", ylim=(0, 6200))
        axes.legend(loc="upper left", ncols=2)
    return drawing.block


def _shared_start(old: str, new: str) -> int:
    differences = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def _readings(runs: Runs, name: str) -> list[dict[str, Any]]:
    return list(runs[name].summary["extra"]["readings"])


def _kept(reading: Mapping[str, Any]) -> list[show.Block]:
    lost = {"facts": len(reading["forgotten"]), "rules": len(reading["dropped"])}
    return [
        show.chip(f"{reading[kind] - gone} of {reading[kind]} {kind}", "bad" if gone else "good")
        for kind, gone in lost.items()
    ]
