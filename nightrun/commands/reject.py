"""`nightrun reject`."""

import difflib
from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..morning.standings import Morning, read_morning, rejections
from ..morning.timeline import count
from ..real.commits import work_on_features
from ..real.config import read_config
from ..real.paths import BRANCH, home_of
from ..real.steering.options import confinement_of
from ..real.steering.rejection import Request, take_out
from ..real.steering.taking import why_cut_short
from .options import Confine, Repo, tell
from .places import find_morning
from .report import hand_over
from .terminal import one_line, out


def reject(
    feature: Annotated[str, typer.Argument(metavar="ID", help="The feature, as `nightrun status` names it.")],
    repo: Repo = Path(),
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The next night's agent is told.")] = "",
    with_later: Annotated[
        bool, typer.Option("--with-later", help="Also take out later features that changed the same lines.")
    ] = False,
    confine: Confine = None,
) -> None:
    """Take one feature's work off the branch `nightrun`, keep the rest, and open the feature again.

    The other features' checks are then run, and any that needed that work is opened again too.
    """
    home, repo, name = home_of(repo), repo.resolve(), " ".join(feature.split())
    _require_work(repo, find_morning(repo), name)
    config = read_config(repo, confine=confinement_of(home) if confine is None else confine)
    done = take_out(repo, config, Request(name, reason, with_later), tell)

    if done.files:
        files = f"{count(len(done.files), 'file')}: {', '.join(done.files)}"
        effect = f"takes the work off the branch {BRANCH}, and changes {files}"
    else:
        effect = f"opens it again on the branch {BRANCH}. It had no work of its own to take out."
    out.print(one_line(f"Rejected {', '.join(done.features)}.", 600), style="bold")
    out.print(one_line(f"Commit {done.commit[:7]} {effect}"))
    for line in (*(f"Opened again: {why}" for why in done.opened.values()), *done.warnings):
        out.print(one_line(line), style="yellow")
    if done.merged:
        out.print("Your own branch still holds that work, until you run `nightrun merge`.", style="yellow")
    hand_over(repo, read_morning(home))


def _require_work(repo: Path, morning: Morning, name: str) -> None:
    """Raise HarnessError unless the branch holds work for this feature. It writes nothing."""
    if morning.running:
        raise HarnessError("A night is running here. Wait for it, or stop it with Ctrl-C, and then reject.")
    if any(name == built for built, _ in work_on_features(repo, morning.state.features)):
        return
    if why := why_cut_short(repo):
        raise HarnessError(f"{why} `nightrun run` finishes the rejection first.")
    if name in rejections(morning.events):
        raise HarnessError(f"{name} is rejected already, and has not been built since.")
    ids = {each.feature.id.casefold(): each.feature.id for each in morning.standings}
    if any(each.feature.id == name for each in morning.standings):
        raise HarnessError(f"No commit of nightrun's holds work for {name}, so there is nothing to take out.")
    near = [f" Did you mean {ids[each]}?" for each in difflib.get_close_matches(name.casefold(), ids, 1)]
    raise HarnessError(
        one_line(f'There is no feature "{name}".{"".join(near)} `nightrun status` lists them.')
    )
