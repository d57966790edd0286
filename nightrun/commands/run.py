"""`nightrun run`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core import git
from ..core.types import HarnessError, Stop
from ..disk.notes import CHECKLIST_FILE
from ..launch import launch
from ..morning.standings import read_morning
from ..real.awake import keeping_awake
from ..real.config import CONFIG_FILE, ToolFormat, read_config
from ..real.confinement import keys_for
from ..real.harness import UNCONFINED, repository_run
from ..real.paths import home_of
from ..real.shutdown import Interrupted, alert, ignoring_signals, stop_for
from ..real.steering.options import remember_options
from ..tools.keys import Keys
from .options import (
    Agent,
    AgentCmd,
    BaseUrl,
    Confine,
    KeyEnv,
    MaxSteps,
    MaxUsd,
    Model,
    Repo,
    StepTimeout,
    tell,
)
from .report import hand_over
from .terminal import EXIT_CODES, err, live_progress, print_summary, unwatched


def run(
    repo: Repo = Path(),
    agent: Agent = None,
    model: Model = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    agent_cmd: AgentCmd = None,
    max_steps: MaxSteps = None,
    max_hours: Annotated[float | None, typer.Option(metavar="H", help="Stop after this long.")] = None,
    max_usd: MaxUsd = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many tokens.")] = None,
    step_timeout: StepTimeout = None,
    tool_format: Annotated[ToolFormat | None, typer.Option(help="How the model calls tools.")] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="PROVIDER:NAME", help="A second model, to review each feature.")
    ] = None,
    alert_cmd: Annotated[
        str | None, typer.Option("--alert", metavar="CMD", help="Run this on a halt.")
    ] = None,
    confine: Confine = None,
) -> None:
    """Build the features in feature_list.json on the branch `nightrun`, or resume doing so.

    Exit codes: 0 done, 2 bad input, 3 stalled, 4 out of budget, 5 crashed.
    """
    home = home_of(repo)
    server = {"model": model, "base_url": base_url, "key_env": key_env}
    worker = {"agent": agent, "agent_cmd": agent_cmd, "tool_format": tool_format}
    budgets = {"max_steps": max_steps, "max_hours": max_hours, "max_usd": max_usd, "max_tokens": max_tokens}
    others = {"step_timeout": step_timeout, "judge": judge, "alert": alert_cmd, "confine": confine}
    options = {**server, **worker, **budgets, **others}
    config = read_config(repo, **options)
    repo, keys = repo.resolve(), keys_for(repo, config)
    with unwatched(), keeping_awake(tell):
        try:
            night = repository_run(repo, config, tell)
            with night.until_run_ends, live_progress(night):
                remember_options(night, options, keys)
                if not config.confine:
                    tell(UNCONFINED)
                _mention_uncommitted(repo)
                stop = launch(night)
        except HarnessError:
            raise  # bad input, before the night began
        except (Exception, SystemExit) as error:  # starting can take minutes, and the user may have left
            alert(repo, config.alert, stop_for(error, home, keys))
            raise
        with ignoring_signals():
            _sum_up(repo, stop, keys)  # first, so that the alert command can send the report
        if problem := alert(repo, config.alert, stop):
            tell(problem)
    raise typer.Exit(stop.exit_code if isinstance(stop, Interrupted) else EXIT_CODES[stop.outcome])


def _sum_up(repo: Path, stop: Stop, keys: Keys) -> None:
    """Print the summary and write the report. It raises nothing, since the alert is still to come."""
    home = home_of(repo)
    err.print()
    try:
        print_summary(morning := read_morning(home))
        hand_over(repo, morning)
    except Exception as error:
        tell(stop.reason)
        problem = stop_for(error, home, keys).reason
        tell(f"The report could not be written: {problem}\n`nightrun report` tries again.")


def _mention_uncommitted(repo: Path) -> None:
    # Without this option, `status` would refresh the user's index.
    lines = git.command(repo, "--no-optional-locks", "status", "--porcelain", "--no-renames").splitlines()
    names = {line[3:] for line in lines}
    if CHECKLIST_FILE in names:
        tell(f"{CHECKLIST_FILE} is used with your uncommitted changes. Commit them before you merge.")
    if others := sorted(names - {CHECKLIST_FILE, CONFIG_FILE}):
        tell(f"The run starts from your last commit, without your changes to: {', '.join(others[:8])}.")
