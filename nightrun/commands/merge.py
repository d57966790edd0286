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
        bool, typer.Option("--squash", help="Stage all the work as one change, which you then commit.")
    ] = False,
) -> None:
    """Merge the branch `nightrun` into your current branch.

    Unlike `git merge`, this command never overwrites a file that git ignores.
    It also refuses to restore a commit that you removed from your branch.
    """
    home, morning = home_of(repo), find_morning(repo)
    repo, waiting = repo.resolve(), morning.having(Status.UNCONFIRMED)
    unconfirmed = f"nightrun has not yet confirmed {count(len(waiting), 'feature')} in a fresh clone"
    if waiting and not commit_of(repo, UNCONFIRMED_REF):  # release d98a36f put that work on the branch itself
        raise HarnessError(f"{unconfirmed}, so nothing was merged. Run `nightrun run`, and then merge.")
    for line in take_work(repo, home, squash).splitlines():
        out.print(line)
    if morning.running:
        out.print("The night is still running. Merge again later to get its new work.", style="yellow")
    elif waiting:
        out.print(
            f"{unconfirmed}, so that work was left out. Run `nightrun run`, and then merge again.",
            style="yellow",
        )
