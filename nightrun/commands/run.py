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
    Model,
    Repo,
    StepTimeout,
    help_for,
    tell,
)
from .report import report_and_advise
from .terminal import EXIT_CODES, err, ignoring_output_errors, live_progress, print_summary


def run(
    repo: Repo = Path(),
    agent: Agent = None,
    model: Model = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    agent_cmd: AgentCmd = None,
    max_steps: Annotated[int | None, typer.Option(metavar="N", help=help_for("max_steps"))] = None,
    max_hours: Annotated[float | None, typer.Option(metavar="HOURS", help=help_for("max_hours"))] = None,
    max_usd: Annotated[float | None, typer.Option(metavar="DOLLARS", help=help_for("max_usd"))] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help=help_for("max_tokens"))] = None,
    step_timeout: StepTimeout = None,
    tool_format: Annotated[
        ToolFormat | None, typer.Option(metavar="FORMAT", help=help_for("tool_format"))
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="PROVIDER:NAME", help=help_for("judge"))] = None,
    alert_cmd: Annotated[str | None, typer.Option("--alert", metavar="CMD", help=help_for("alert"))] = None,
    confine: Confine = None,
) -> None:
    """Build the features in feature_list.json on the branch `nightrun`, or resume a stopped run.

    An option overrides the setting with the same name in nightrun.toml.

    The exit code is 0 if every feature passes, 2 for bad input, 3 if the remaining features need your
    attention, 4 if the steps, time, money or tokens are used up, and 5 after a fatal error.
    """
    home = home_of(repo)
    server = {"model": model, "base_url": base_url, "key_env": key_env}
    worker = {"agent": agent, "agent_cmd": agent_cmd, "tool_format": tool_format}
    budgets = {"max_steps": max_steps, "max_hours": max_hours, "max_usd": max_usd, "max_tokens": max_tokens}
    others = {"step_timeout": step_timeout, "judge": judge, "alert": alert_cmd, "confine": confine}
    options = {**server, **worker, **budgets, **others}
    config = read_config(repo, **options)
    repo, keys = repo.resolve(), keys_for(repo, config)
    with ignoring_output_errors(), keeping_awake(tell):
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
            _summarise(repo, stop, keys)  # first, so that the alert command can send the report
        if problem := alert(repo, config.alert, stop):
            tell(problem)
    raise typer.Exit(stop.exit_code if isinstance(stop, Interrupted) else EXIT_CODES[stop.outcome])


def _summarise(repo: Path, stop: Stop, keys: Keys) -> None:
    """Print the summary and write the report. Errors are only printed, so that the alert still runs."""
    home = home_of(repo)
    err.print()
    try:
        print_summary(morning := read_morning(home))
        report_and_advise(repo, morning)
    except Exception as error:
        tell(stop.reason)
        problem = stop_for(error, home, keys).reason
        tell(f"The report could not be written: {problem}\nTo try again, run `nightrun report`.")


def _mention_uncommitted(repo: Path) -> None:
    """Tell the user which uncommitted changes the run uses, and which it ignores."""
    # Without --no-optional-locks, `git status` would refresh the user's index.
    lines = git.command(repo, "--no-optional-locks", "status", "--porcelain", "--no-renames").splitlines()
    names = {line[3:] for line in lines}
    if CHECKLIST_FILE in names:
        tell(f"The run uses your uncommitted changes to {CHECKLIST_FILE}. Commit them before you merge.")
    if others := sorted(names - {CHECKLIST_FILE, CONFIG_FILE}):
        tell(f"The run starts from your last commit, without your changes to: {', '.join(others[:8])}.")
