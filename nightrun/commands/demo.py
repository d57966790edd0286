"""`nightrun demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..core.target import BLUEPRINTS, FACT, FACT_FILE
from ..core.types import Outcome
from ..demo.night import whole_night
from ..launch import launch
from ..morning.report import write_report
from ..morning.standings import read_morning
from .terminal import EXIT_CODES, err, live_progress, out, print_summary


def demo(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="[DIR]", help="A new folder, or the folder of a demo that you want to resume."
        ),
    ] = Path("nightrun-demo"),
) -> None:
    """Watch a scripted model build notekeeper, a small notes service, and recover from simulated faults.

    The demo needs no API key and no network, and it skips the waits between retries.
    You can stop it at any time. Run the same command again to resume.
    """
    run = whole_night(folder.resolve())
    err.print(f"The scripted model builds notekeeper in {folder / run.work.name}.")
    err.print("A green point is a commit that has passed its checks.\n")
    again = f"nightrun demo {shlex.quote(str(folder))}"
    try:
        with live_progress(run):
            stop = launch(run)
    except KeyboardInterrupt:
        err.print(f"\nInterrupted. The features that passed are saved. To resume: {again}")
        raise
    morning = read_morning(run.home)
    err.print()
    print_summary(morning)
    out.print(f"\nThe morning report is {write_report(morning)}")

    # The demo is meant to stall on exactly the features that need the missing fact, so that ending exits 0.
    need_the_fact = {name for name, blueprint in BLUEPRINTS.items() if blueprint.needs_fact}
    if stop.outcome is not Outcome.STALLED or set(run.state.set_aside) != need_the_fact:
        raise typer.Exit(EXIT_CODES[stop.outcome])
    facts = shlex.quote(str(folder / run.work.name / FACT_FILE))
    out.print("\nThese features need a fact that is not in the repository. Add the fact, and resume:\n")
    out.print(f'  echo "{FACT}" >> {facts}\n  {again}', style="bold")
