"""`nightrun compare`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError, Outcome
from ..morning.timeline import dollars
from ..real.awake import keeping_awake
from ..real.comparison import MEASURES, Trial, spread, trial
from ..real.config import ToolFormat, read_config
from ..real.feature_list import read_features
from ..real.harness import UNCONFINED
from ..real.models.budget import Budget
from ..real.models.meter import price_notice
from ..real.paths import home_of
from ..real.providers.connect import connect
from .options import BaseUrl, Confine, KeyEnv, MaxUsd, Model, Repo, StepTimeout, tell
from .terminal import EXIT_CODES, err, out

LEGEND = (
    "Each cell shows the median. If the runs differ, it also shows the lowest and the highest value.\n"
    "idle: steps in which the model did nothing.\n"
    "claimed: features that the model said were finished.\n"
    "accepted: features that nightrun marked as passing.\n"
    "checked: features whose checks passed afterwards, in a fresh copy.\n"
    "If the ranges of two formats overlap, these runs do not show which format is better."
)


def compare(
    repo: Repo = Path(),
    model: Model = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    runs: Annotated[
        int, typer.Option(min=1, metavar="N", help="The number of runs for each tool format.")
    ] = 3,
    formats: Annotated[
        list[ToolFormat] | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="Run only this tool format: `native`, `xml` or `plain`. You can repeat this option.",
        ),
    ] = None,
    max_steps: Annotated[int, typer.Option(metavar="N", help="Each run stops after this many steps.")] = 30,
    max_usd: MaxUsd = None,
    step_timeout: StepTimeout = None,
    confine: Confine = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the results of all runs as one JSON document.")
    ] = False,
) -> None:
    """Build your features several times with each tool format, and compare the results.

    Each run works on a copy, so your repository does not change.
    """
    home_of(repo)
    total = len(read_features(repo))
    limits = {"max_steps": max_steps, "max_usd": max_usd, "step_timeout": step_timeout}
    config = read_config(repo, model=model, base_url=base_url, key_env=key_env, confine=confine, **limits)
    if not config.model:
        raise HarnessError("A comparison needs --model PROVIDER:NAME. An agent uses its own tool format.")
    if not config.confine:
        tell(UNCONFINED)
    budget = Budget(config)
    if notice := price_notice(connect(config.model, config.base_url, config.key_env), budget):
        tell(notice)
    trials: list[Trial] = []
    cut_short = False  # whether the last trial was stopped early
    # The formats take turns, so that a period of provider trouble does not affect only one format.
    plan = list(dict.fromkeys(formats or ToolFormat)) * runs
    try:
        for form in plan:
            with keeping_awake(tell):
                trials.append(last := trial(repo, config, form, budget))
            err.print(
                f"{len(trials)}/{len(plan)}  {form:<6}  {last.outcome}, {last.checked} of {total} checked"
            )
            out_of_budget = bool(budget.used_up) and last.outcome is Outcome.BUDGET
            if cut_short := out_of_budget or last.outcome is Outcome.CRASHED:
                reason = budget.used_up if out_of_budget else last.reason
                tell(f"{reason} The comparison stops here, and that run is not in the table.")
                raise typer.Exit(EXIT_CODES[last.outcome])
            if budget.used_up and len(trials) < len(plan):
                tell(f"{budget.used_up} The comparison stops here.")
                raise typer.Exit(EXIT_CODES[Outcome.BUDGET])
    finally:  # show the runs that were paid for, even after an error
        if as_json and trials:
            print(
                json.dumps({"model": config.model, "total": total, "runs": [*map(asdict, trials)]}, indent=2)
            )
        elif complete := trials[:-1] if cut_short else trials:
            _print_table(complete)
        if budget.usd:
            err.print(f"The comparison cost {dollars(budget.usd)}.")


def _print_table(trials: list[Trial]) -> None:
    """Print one row of results for each tool format."""
    rows = [["format", "done", *MEASURES]]
    for form in dict.fromkeys(each.format for each in trials):
        own = [each for each in trials if each.format is form]
        done = f"{sum(each.outcome is Outcome.DONE for each in own)} of {len(own)}"
        rows.append([form, done, *(spread([getattr(each, name) for each in own]) for name in MEASURES)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    out.print()
    for row in rows:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        out.print(line.rstrip(), style="bold" if row is rows[0] else None)
    out.print(f"\n{LEGEND}", style="dim")
