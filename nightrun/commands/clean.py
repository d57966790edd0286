"""`nightrun clean`."""

from pathlib import Path
from typing import Annotated

import typer

from ..morning.timeline import count
from ..real.steering.cleaning import clear_up
from .options import Repo
from .terminal import one_line, out


def clean(
    repo: Repo = Path(),
    force: Annotated[
        bool, typer.Option("--force", help="Also remove work that you have not merged.")
    ] = False,
) -> None:
    """Remove what the nights left: the worktree, the branch `nightrun`, its refs, the log and the report.

    No commit that you have not merged is removed. While work waits for you, the log stays too.
    """
    done = clear_up(repo, force)
    for what in done.removed:
        out.print(one_line(f"Removed {what}.", 1000))
    for what in done.kept:
        out.print(one_line(f"Kept {what}.", 1000), style="yellow")
    if done.kept:
        advice = " To remove it all, add --force." if done.needs_force else ""
        out.print(f"The log and the report stay for as long as that does.{advice}")
    elif done.kept_refs:
        out.print(
            f"Kept {count(len(done.kept_refs), 'ref')} to commits that you have not merged, such as "
            "attempts that were rolled back. `git for-each-ref refs/nightrun` lists them, and --force "
            "removes them."
        )
    elif not done.removed:
        out.print("There is nothing to remove.")
