"""Runs the same task several times in each tool format, and reports the median and the range."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.types import NOTHING, Outcome
from ..disk.events import StepEvent, UsageEvent, read_events, select
from ..launch import launch
from .config import Config, ToolFormat
from .copies import copy_of, try_checks
from .harness import repository_run
from .models.budget import Budget, usage_of
from .shutdown import Interrupted

MEASURES = ("steps", "tokens", "idle", "claimed", "accepted", "checked")


@dataclass(frozen=True)
class Trial:
    format: ToolFormat
    outcome: Outcome
    reason: str
    steps: int
    tokens: int
    idle: int  # steps in which no call was carried out and nothing was claimed
    claimed: int  # features that the model said were finished
    accepted: int  # features that the harness marked as passing
    checked: int  # features whose check passes afterwards, in a fresh copy of the result
    usd: float | None  # None if no price is known


def trial(repo: Path, config: Config, form: ToolFormat, budget: Budget) -> Trial:
    """Run one night in one tool format, on a copy of the repository. All the trials share `budget`."""
    with copy_of(repo) as copy:
        config = config.model_copy(update={"tool_format": form, "max_usd": budget.usd_left})
        repo = repo.resolve()
        run = repository_run(copy, config, lambda _: None, copied_from=repo)
        stop = launch(run)
        if isinstance(stop, Interrupted):
            raise SystemExit(stop.exit_code)
        events = read_events(run.home)
        steps, used = select(events, StepEvent), [usage_of(event) for event in select(events, UsageEvent)]
        for usage in used:
            budget.add(usage)
        costs = [usage.usd for usage in used if usage.usd is not None]
        found = try_checks(copy, run.state.green_point, repo, config, run.state.features)
        checked = [f for f in run.state.features if f.check and f.id not in found.failures]
        return Trial(
            form,
            stop.outcome,
            stop.reason,
            steps=len(steps),
            tokens=sum(usage.input_tokens + usage.output_tokens for usage in used),
            idle=sum(not step["actions"] and step["feature"] == NOTHING for step in steps),
            claimed=len({step["feature"] for step in steps} - {NOTHING}),
            accepted=sum(feature.passes for feature in run.state.features),
            checked=0 if found.init_failure else len(checked),
            usd=sum(costs) if costs else None,
        )


def spread(values: Sequence[int]) -> str:
    """Return the median and, if the runs differ, the lowest and the highest."""
    median = f"{statistics.median(values):,.1f}".removesuffix(".0")
    return median if min(values) == max(values) else f"{median} ({min(values):,}-{max(values):,})"
