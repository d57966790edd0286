"""`nightrun merge`."""

from pathlib import Path
from typing import Annotated

import typer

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
    for line in take_work(repo.resolve(), home, squash).splitlines():
        out.print(line)
    if morning.running:
        out.print("The night is still running. Merge again to take what it adds.", style="yellow")
    elif awaited := morning.having(Status.UNCONFIRMED):
        features = count(len(awaited), "feature")
        out.print(f"No fresh clone has confirmed {features} yet. Run again, and then merge.", style="yellow")
