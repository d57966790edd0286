"""`course measure`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer
from rich.table import Table

from nightrun.core.types import HarnessError
from nightrun.morning.timeline import dollars
from nightrun.real.config import Config, check_config
from nightrun.real.models.budget import Budget
from nightrun.real.models.meter import Metered, price_notice
from nightrun.real.providers.connect import connect
from nightrun.tools.keys import Keys

from ..measure.experiments import EXPERIMENTS, find_experiment
from ..measure.results import Result, Results, recorded, recorded_setup, tally
from ..measure.running import ModelClient, count_requests, measure, open_run
from ..workspace import Workspace
from .arguments import AsJson, BaseUrl, KeyEnv, MaxUsd
from .terminal import count, err, out, print_json, working

DEFAULT_RUNS = 30
FOLDER = "measurements"


def command(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]", help=f"The experiment: {', '.join(EXPERIMENTS)}. Default: all five."
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:NAME", help="Repeat the experiments on this model.")
    ] = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    max_usd: MaxUsd = None,
    runs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=1000,
            help="How many times to repeat each experiment. "
            "One repeat tests the model on three different prompts. "
            "Requires --model. Default: "
            f"{DEFAULT_RUNS}.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a real model did in five small experiments, or repeat them on a model of your own.

    Nothing that a model writes is run. If a run is interrupted, the same command continues it.
    """
    if name is not None:
        find_experiment(name)
    if model is None and (base_url or key_env or max_usd or runs):
        raise HarnessError("--base-url, --key-env, --max-usd and --runs need --model PROVIDER:NAME.")
    names = [name] if name else list(EXPERIMENTS)

    by_model = {}
    if model is not None:
        config = check_config({}, model=model, base_url=base_url, key_env=key_env, max_usd=max_usd)
        by_model[model] = _measure(names, config, runs or DEFAULT_RUNS)
    if model is None or not as_json:
        by_model[f"{recorded_setup()['model']} (recorded)"] = recorded()
    if as_json:
        (results,) = by_model.values()
        experiments = {each: {arm: _to_json(found) for arm, found in results[each].items()} for each in names}
        print_json({"model": model or recorded_setup()["model"], "experiments": experiments})
        return
    for each in names:
        _show(each, by_model)
    out.print("The brackets show the 95% Wilson interval. Other models may behave differently.")
    if model is None:
        out.print("To repeat this on your own model, add --model PROVIDER:NAME.")


def _measure(names: Sequence[str], config: Config, runs: int) -> Results:
    """Run the named experiments on the configured model, reusing any saved replies."""
    model, budget = config.model, Budget(config)
    provider = connect(model, config.base_url, config.key_env)
    ask = ModelClient(Metered(provider, Keys(), budget))
    if notice := price_notice(provider, budget):
        err.print(notice, style="yellow")
    workspace = Workspace.find(Path.cwd())
    file = (workspace.root if workspace else Path.cwd()) / FOLDER / f"{quote(model, safe='')}.jsonl"
    total = count_requests(names, runs)
    if file.exists():
        err.print(f"Using the replies that are already in {file}. To start again, delete that file.")
    else:
        err.print(f"Sending {count(total, 'request')}, which you may be charged for. Replies go to {file}.")
    trials = []
    with open_run(file, model), working(f"Asking {count(total, 'question')}", total) as advance:
        for trial in measure(names, range(runs), ask, file):
            trials.append(trial)
            advance(f"{trial.experiment}, {trial.arm}")
    if budget.usd:
        err.print(f"The requests cost {dollars(budget.usd)}.")
    if unfinished := sum(bool(trial.reply.unfinished) for trial in trials):
        err.print(
            f"Incomplete replies: {unfinished}. For each, the part that arrived was judged.", style="yellow"
        )
    return tally(trials)


def _to_json(result: Result) -> dict[str, float]:
    return {"successes": result.successes, "trials": result.trials, "low": result.low, "high": result.high}


def _show(name: str, by_model: dict[str, Results]) -> None:
    experiment = EXPERIMENTS[name]
    out.print(f"{name}: how often the model {experiment.counted}", style="bold")
    table = Table(box=None, header_style="dim")
    for heading in ("arm", *by_model):
        table.add_column(heading, overflow="fold")
    for arm, description in experiment.arms.items():
        cells = [_cell(results[name][arm], experiment.compares_tokens) for results in by_model.values()]
        table.add_row(f"{arm}: {description}", *cells)
    out.print(table, "", soft_wrap=False)


def _cell(result: Result, with_tokens: bool) -> str:
    if with_tokens and (tokens := result.mean_tokens):
        return f"{result}\n{tokens[0]} tokens in, {tokens[1]} out"
    return str(result)
