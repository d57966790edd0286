"""Tables and charts that show how luck affects a comparison, and how an answer scores on each batch."""

from collections import Counter
from collections.abc import Callable
from random import Random
from types import SimpleNamespace
from typing import Any

from course.measure.results import recorded, recorded_setup, wilson_interval
from course.notebook import figures, show, widgets
from course.notebook.companion import Companion
from grader.checks import chosen_seed
from harness.families import HELPS, NOTHING
from harness.scenarios import CANNOT_TELL, LEAST_FOUND, MOST_FALSE, draw, play
from harness.study import BASELINE, Run, Study
from harness.world import Effect, World, changed_chances

Conclude = Callable[[list[Run]], dict[str, str]]
CHANGE, TASKS, REPEATS = "new-prompt", 20, 500
# The experiment `claims` is left out: its arms are different situations, and not changes to a harness.
COUNTED_IS_GOOD = {"state": True, "formats": True, "rules": False, "rot": True}


def _example(effect: Effect, runs: int, seed: object) -> list[Run]:
    """Run the baseline and one change this many times each, on 20 tasks from hard to easy."""
    tasks = [f"T{number:02}" for number in range(1, TASKS + 1)]
    baseline = [0.2 + 0.6 * number / (TASKS - 1) for number in range(TASKS)]
    chances = {
        BASELINE: dict(zip(tasks, baseline, strict=True)),
        CHANGE: dict(zip(tasks, changed_chances(baseline, effect.solved), strict=True)),
    }
    world = World({CHANGE: effect}, chances, dict.fromkeys(tasks, 20_000), budget=2 * runs)
    study = world.study(Random(f"example:{seed}"))
    return [study.run(arm, tasks[number % TASKS]) for number in range(runs) for arm in chances]


def one_night_each(seed: int) -> show.Block:
    """Show one run of each arm on each task, for a change that does nothing."""
    runs = _example(NOTHING, TASKS, seed)
    rows = []
    for arm in (BASELINE, CHANGE):
        solved = [run.solved for run in runs if run.arm == arm]
        signs = show.join(show.chip("✓", "good") if each else show.chip("✗", "bad") for each in solved)
        rows.append([arm, show.html("<b>{}</b>&nbsp;of&nbsp;{}", sum(solved), TASKS), signs])
    return show.table(["arm", "solved", "result of each task"], rows)


def luck(runs: int) -> show.Block:
    """Draw the gains that many repeats of one comparison measure, for a useless change and a good one."""
    alt = "Two histograms of the measured gain: for a change that does nothing, and for one that helps."
    large = {}
    with figures.figure(alt) as drawing:
        axes = drawing.axes
        for effect, label, colour in (
            (NOTHING, "a change that does nothing", figures.WARN),
            (HELPS, f"a change that gains {HELPS.solved * 100:.0f} points", figures.INFO),
        ):
            leads = Counter(_lead(_example(effect, runs, f"{label}:{seed}")) for seed in range(REPEATS))
            gains = [100 * lead / runs for lead in leads]
            axes.bar(gains, list(leads.values()), width=90 / runs, color=colour, alpha=0.65, label=label)
            large[effect] = sum(times for lead, times in leads.items() if abs(lead) * 100 >= 15 * runs)
        axes.set(
            xlabel="measured gain in the success rate, in percentage points",
            ylabel="comparisons",
            xlim=(-60, 80),
        )
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    words = (
        f"With {runs} runs of each arm, the useless change differs from the baseline by at least 15 points "
        f"in {large[NOTHING]} of {REPEATS} comparisons. The good change differs that much in {large[HELPS]}."
    )
    return show.stack(drawing.block, show.caption(words))


def _lead(runs: list[Run]) -> int:
    return sum(-1 if run.arm == BASELINE else 1 for run in runs if run.solved)


def more_runs(lab: Companion) -> Any:
    """Return a widget that draws `luck` for a chosen number of runs."""
    choice = widgets.choice("runs of each arm", ["20", "40", "80", "160"])
    return lab.explore(lambda runs: luck(int(runs)), runs=choice)


def batches() -> show.Block:
    """Return a table of the batches, with the size of their studies."""
    rows = []
    for batch in draw(chosen_seed()):
        family = batch.family
        runs, maker = f"up to {family.budget}", "you"
        if family.spend:
            made = [len(batch.study(number + 1).runs) for number in range(family.studies)]
            runs = str(made[0]) if min(made) == max(made) else f"{min(made)} to {max(made)}"
            maker = "somebody else"
        rows.append([batch.name, family.studies, family.changes, family.tasks, runs, maker])
    return show.table(
        ["batch", "studies", "changes per study", "tasks", "runs per study", "runs made by"], rows
    )


def found_and_false(spend_runs: Callable[[Study], None], conclude: Conclude) -> show.Block:
    """Draw, for each batch, the share of real effects found and the share of claims that were false."""
    answer = SimpleNamespace(spend_runs=spend_runs, conclude=conclude)
    found, false = {}, {}
    for batch in draw(chosen_seed()):
        try:
            played = play(batch, answer)
        except NotImplementedError:
            continue
        if not played.counts:
            return show.notice(played.verdict, "bad")
        right, wrong = played.counts["effects found"], played.counts["false claims"]
        found[batch.name] = 100 * right / played.counts["real effects"]
        false[batch.name] = 100 * wrong / max(1, right + wrong)
    if not found:
        return show.notice(
            "`conclude` is still hollow: it has no body yet. Write it, run its cell, and run this cell again."
        )
    alt = "For each batch, the share of real effects found and the share of false claims, with their limits."
    with figures.figure(alt, height=3.4, ncols=2, sharey=True) as drawing:
        panels = (
            (found, LEAST_FOUND, 1, f"Effects found: at least {LEAST_FOUND}%", 122),
            (false, MOST_FALSE, -1, f"False claims: at most {MOST_FALSE}%", 1.22 * max(25, *false.values())),
        )
        for axes, (shares, limit, direction, title, end) in zip(drawing.axes, panels, strict=True):
            met = [direction * (share - limit) >= 0 for share in shares.values()]
            colours = [figures.GOOD if each else figures.BAD for each in met]
            axes.barh(list(shares), list(shares.values()), color=colours)
            for row, (share, is_met) in enumerate(zip(shares.values(), met, strict=True)):
                label = f"{share:.0f}% {'✓' if is_met else '✗'}"
                axes.text(end, row, label, ha="right", va="center", fontsize=9)
            axes.axvline(limit, color=figures.INK, linewidth=1.2, linestyle="--")
            axes.set(title=title, xlim=(0, end), ylim=(len(shares) - 0.4, -0.6), xticks=[])
            axes.grid(False)
    return drawing.block


def on_the_recording(conclude: Conclude) -> show.Block:
    """Apply `conclude` to each recorded experiment, with its first arm as the baseline."""
    rows = []
    for name, arms in recorded().items():
        if name not in COUNTED_IS_GOOD:
            continue
        first = next(iter(arms))
        runs = [
            Run(
                BASELINE if arm == first else arm,
                f"T{trial.seed}",
                trial.counted == COUNTED_IS_GOOD[name],
                max(1, (trial.reply.input_tokens or 0) + (trial.reply.output_tokens or 0)),
            )
            for arm, result in arms.items()
            for trial in result.records
        ]
        # The trials are independent requests, so the arms are listed in turn, task by task.
        runs.sort(key=lambda run: run.task)
        try:
            said = conclude(list(runs))
        except NotImplementedError:
            return show.notice(
                "`conclude` is still hollow: it has no body yet. "
                "Write it, run its cell, and run this cell again."
            )
        for arm in arms:
            own = [run for run in runs if run.arm == (BASELINE if arm == first else arm)]
            solved, tokens = sum(run.solved for run in own), sum(run.tokens for run in own) // len(own)
            low, high = wilson_interval(solved, len(own))
            conclusion = "(the baseline)" if arm == first else said.get(arm, CANNOT_TELL)
            rows.append(
                [name, arm, f"{solved} of {len(own)}", f"{low:.0%} to {high:.0%}", tokens, conclusion]
            )
    table = show.table(["experiment", "arm", "solved", "95% interval", "mean tokens", "conclusion"], rows)
    return show.stack(table, show.caption(f"Recorded with {recorded_setup()['model']}."))
