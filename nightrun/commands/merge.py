"""`nightrun merge`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..morning.standings import Status
from ..morning.timeline import count
from ..real.commits import commit_of
from ..real.paths import UNCONFIRMED_REF, home_of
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
    repo, awaited = repo.resolve(), morning.having(Status.UNCONFIRMED)
    unconfirmed = f"No fresh clone has confirmed {count(len(awaited), 'feature')} yet"
    if awaited and not commit_of(repo, UNCONFIRMED_REF):  # release d98a36f put that work on the branch itself
        raise HarnessError(f"{unconfirmed}, so nothing was merged. `nightrun run` does that first.")
    for line in take_work(repo, home, squash).splitlines():
        out.print(line)
    if morning.running:
        out.print("The night is still running. Merge again to take what it adds.", style="yellow")
    elif awaited:
        out.print(f"{unconfirmed}, so that work was left out. Run again, and then merge.", style="yellow")
