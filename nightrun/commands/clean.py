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
    """Remove the worktree, the branch `nightrun`, the refs, the log and the report that nightrun created.

    Without --force, this command keeps every commit that you have not merged.
    It also keeps the log and the report while some work is waiting for you.
    """
    done = clear_up(repo, force)
    for what in done.removed:
        out.print(one_line(f"Removed {what}.", 1000))
    for what in done.kept:
        out.print(one_line(f"Kept {what}.", 1000), style="yellow")
    if done.kept:
        advice = " To remove everything, add --force." if done.needs_force else ""
        out.print(f"For that reason, the log and the report were kept too.{advice}")
    elif done.kept_refs:
        out.print(
            f"Kept {count(len(done.kept_refs), 'ref')} to commits that you have not merged, such as "
            "attempts that were rolled back. To list them, run `git for-each-ref refs/nightrun`. "
            "To remove them, add --force."
        )
    elif not done.removed:
        out.print("There is nothing to remove.")
