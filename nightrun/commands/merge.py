"""`nightrun merge`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..morning.standings import Status
from ..morning.timeline import count
from ..real.paths import home_of
from ..real.steering.taking import take_work
from .options import Repo
from .places import find_morning
from .terminal import out


def merge(
    repo: Repo = Path(),
    squash: Annotated[
        bool, typer.Option("--squash", help="Stage the work as one change, for you to commit.")
    ] = False,
) -> None:
    """Merge the branch `nightrun` into your current branch.

    Unlike `git merge`, it never replaces a file that git ignores, or brings back a commit that you dropped.
    """
    home, morning = home_of(repo), find_morning(repo)
    if morning.running:
        raise HarnessError("A night is running here. Wait for it, or stop it with Ctrl-C, and then merge.")
    if awaited := morning.having(Status.UNCONFIRMED):
        raise HarnessError(
            f"No fresh clone has confirmed {count(len(awaited), 'feature')} yet, so nothing was merged. "
            "`nightrun run` does that first."
        )
    for line in take_work(repo.resolve(), home, squash).splitlines():
        out.print(line, markup=False)
