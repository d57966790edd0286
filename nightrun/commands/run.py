"""`nightrun run`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core import git
from ..core.types import HarnessError, Stop
from ..disk.notes import CHECKLIST_FILE
from ..loop.run import Run
from ..morning.standings import read_morning
from ..real.closing import see_through
from ..real.config import CONFIG_FILE, ToolFormat, read_config
from ..real.ending import Interrupted, alert, stop_for, undisturbed
from ..real.harness import WARNING, repository_run
from ..real.repository.home import home_of
from ..real.steering.options import remember_options
from .options import BaseUrl, Confine, MaxSteps, Model, Repo, StepTimeout, tell
from .report import hand_over
from .terminal import EXIT_CODES, err, live_progress, print_summary, unwatched


def run(
    repo: Repo = Path(),
    model: Model = None,
    base_url: BaseUrl = None,
    agent_cmd: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="A coding agent that reads its prompt on standard input."),
    ] = None,
    max_steps: MaxSteps = None,
    max_hours: Annotated[float | None, typer.Option(metavar="H", help="Stop after this long.")] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many tokens.")] = None,
    step_timeout: StepTimeout = None,
    tool_format: Annotated[ToolFormat | None, typer.Option(help="How the model calls tools.")] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="PROVIDER:NAME", help="A model to review features with no check.")
    ] = None,
    alert_cmd: Annotated[
        str | None, typer.Option("--alert", metavar="CMD", help="Run this on a halt.")
    ] = None,
    confine: Confine = None,
) -> None:
    """Build the features in feature_list.json on the branch `nightrun`, or resume doing so.

    Exit codes: 0 done, 2 bad input, 3 stalled, 4 out of budget, 5 crashed.
    """
    home_of(repo)
    worker = {"model": model, "base_url": base_url, "agent_cmd": agent_cmd, "tool_format": tool_format}
    budgets = {"max_steps": max_steps, "max_hours": max_hours, "max_tokens": max_tokens}
    others = {"step_timeout": step_timeout, "judge": judge, "alert": alert_cmd, "confine": confine}
    options = {**worker, **budgets, **others}
    config = read_config(repo, **options)
    with unwatched():
        night = repository_run(repo, config, tell)
        remember_options(night, options)
        if not config.confine:
            tell(WARNING)
        _mention_uncommitted(repo)
        try:
            with live_progress(night):
                stop = see_through(night)
        except (HarnessError, OSError):
            raise  # bad input, before the night began
        except (Exception, SystemExit) as error:  # setting up can take minutes, and the user may have left
            alert(night, repo.resolve(), config.alert, stop_for(night, error))
            raise
        with undisturbed():
            _sum_up(night, repo, stop)  # first, so that the alert command can send the report
        if problem := alert(night, repo.resolve(), config.alert, stop):
            tell(problem)
    raise typer.Exit(stop.exit_code if isinstance(stop, Interrupted) else EXIT_CODES[stop.outcome])


def _sum_up(night: Run, repo: Path, stop: Stop) -> None:
    """It raises nothing, since the alert is still to come."""
    err.print()
    try:
        print_summary(morning := read_morning(night.home))
        hand_over(repo, morning)
    except Exception as error:
        tell(stop.reason)
        tell(f"The report could not be written: {stop_for(night, error)}\n`nightrun report` tries again.")


def _mention_uncommitted(repo: Path) -> None:
    # Without this option, `status` would refresh the user's index.
    lines = git.command(repo, "--no-optional-locks", "status", "--porcelain", "--no-renames").splitlines()
    names = {line[3:] for line in lines}
    if CHECKLIST_FILE in names:
        tell(f"{CHECKLIST_FILE} is used with your uncommitted changes. Commit them before you merge.")
    if others := sorted(names - {CHECKLIST_FILE, CONFIG_FILE}):
        tell(f"The run starts from your last commit, without your changes to: {', '.join(others[:8])}.")
