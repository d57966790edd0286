"""Shows what a real model did in one of the recorded experiments: a chart, and some of its replies."""

from collections.abc import Mapping, Sequence

from nightrun.core.types import HarnessError

from ..measure.experiments import Experiment, find_experiment
from ..measure.results import Result, recorded, recorded_setup
from . import figures, show


def measured(name: str, arms: Sequence[str], seeds: Sequence[int]) -> show.Block:
    """Show the named arms of an experiment, or all of them, with the replies for `seeds`."""
    experiment, results = find_experiment(name), recorded()[name]
    if not set(arms) <= set(results):
        raise HarnessError(f"The arms of {name} are: {', '.join(results)}.")
    results = {arm: results[arm] for arm in arms or results}
    trials = min(result.trials for result in results.values())
    if not seeds or not set(seeds) <= set(range(trials)):
        raise HarnessError(f"Choose one or more seeds from 0 to {trials - 1}, such as seeds=[3, 4].")
    setup = recorded_setup()
    return show.stack(
        _chart(experiment, results),
        _tokens(results) if experiment.compares_tokens else None,
        _replies(experiment, results, seeds),
        _prompts(results, seeds[0]),
        show.caption(
            f"Recorded from {setup['model']} ({setup['quantisation']}). Other models may behave differently. "
            f"To repeat this on your own model, run `course measure {name} --model PROVIDER:NAME`."
        ),
    )


def _chart(experiment: Experiment, results: Mapping[str, Result]) -> show.Block:
    title = f"How often the model {experiment.counted}"
    described = " ".join(f"With {experiment.arms[arm]}: {result}." for arm, result in results.items())
    with figures.figure(f"{title}. {described}", height=0.9 + 0.52 * len(results)) as drawing:
        axes = drawing.axes
        for level, (arm, result) in enumerate(results.items()):
            rate = 100 * result.successes / result.trials
            interval = [[rate - 100 * result.low], [100 * result.high - rate]]
            axes.errorbar(rate, level, xerr=interval, fmt="o", markersize=8, capsize=5, color=figures.INFO)
            # Above the line and not beside it, so that the line keeps its width on a phone.
            axes.text(0, level - 0.25, f"{arm}: {experiment.arms[arm]}")
            axes.text(105, level, f"{result.successes} of {result.trials}", va="center")
        axes.set_yticks(range(len(results)), [""] * len(results))
        axes.set_xticks(range(0, 101, 25), [f"{percent}%" for percent in range(0, 101, 25)])
        axes.set(xlim=(-3, 103), ylim=(len(results) - 0.6, -0.65))
        axes.set_xlabel("Dot: the measured rate. Line: its 95% interval.")
        axes.spines["left"].set_visible(False)
        axes.tick_params(left=False)
        drawing.figure.suptitle(title, x=0.01, ha="left", fontsize=11, fontweight="bold")
    return drawing.block


def _tokens(results: Mapping[str, Result]) -> show.Block:
    rows = [[arm, *tokens] for arm, result in results.items() if (tokens := result.mean_tokens)]
    return show.table(["arm", "mean tokens in a request", "mean tokens in a reply"], rows)


def _replies(experiment: Experiment, results: Mapping[str, Result], seeds: Sequence[int]) -> show.Block:
    rows = []
    for seed in seeds:
        for place, (arm, result) in enumerate(results.items()):
            trial = result.records[seed]
            task = f"Seed {seed}. {experiment.question(arm, seed, '').task}" if place == 0 else ""
            reply = show.html('<code style="white-space:pre-wrap">{}</code>', str(trial.reply))
            verdict = show.chip("yes", "info") if trial.counted else show.chip("no", "muted")
            rows.append([task, arm, reply, verdict])
    return show.table(["task", "arm", "reply", f"{experiment.counted}?"], rows)


def _prompts(results: Mapping[str, Result], seed: int) -> show.Block:
    prompts = [show.text(str(result.records[seed].prompt), arm, height=14) for arm, result in results.items()]
    return show.fold(f"What the model was sent for seed {seed}", *prompts)
