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
from .options import ConfineLikeLastRun, FeatureId, Reason, Repo, tell
from .places import STILL_RUNNING, find_morning
from .report import report_and_advise
from .terminal import one_line, out


def reject(
    feature: FeatureId,
    repo: Repo = Path(),
    reason: Reason = "",
    with_later: Annotated[
        bool, typer.Option("--with-later", help="Also reject later features that changed the same lines.")
    ] = False,
    confine: ConfineLikeLastRun = None,
) -> None:
    """Undo one feature's work on the branch `nightrun`, so that the next run builds the feature again.

    The other features keep their work, and their checks run again.
    If one of those checks now fails, that feature is reopened too.
    """
    home, repo, name = home_of(repo), repo.resolve(), " ".join(feature.split())
    _require_work(repo, find_morning(repo), name)
    config = read_config(repo, confine=confinement_of(home) if confine is None else confine)
    done = take_out(repo, config, Request(name, reason, with_later), tell)

    if done.files:
        files = f"{count(len(done.files), 'file')}: {', '.join(done.files)}"
        effect = f"removes the work from the branch {BRANCH}, and changes {files}"
    else:
        effect = f"reopens the feature on the branch {BRANCH}. It had no work of its own to remove."
    out.print(one_line(f"Rejected {', '.join(done.features)}.", 600), style="bold")
    out.print(one_line(f"Commit {done.commit[:7]} {effect}"))
    for line in (*(f"Reopened: {why}" for why in done.opened.values()), *done.warnings):
        out.print(one_line(line), style="yellow")
    if done.merged:
        out.print(
            "Your own branch still contains that work. To remove it, run `nightrun merge`.", style="yellow"
        )
    report_and_advise(repo, read_morning(home))


def _require_work(repo: Path, morning: Morning, name: str) -> None:
    """Raise HarnessError unless the branch contains work for this feature. Nothing is written."""
    if morning.running:
        raise HarnessError(STILL_RUNNING)
    if any(name == built for built, _ in work_on_features(repo, morning.state.features)):
        return
    if why := why_cut_short(repo):
        raise HarnessError(f"{why} Run `nightrun run` to finish that rejection first.")
    if name in rejections(morning.events):
        raise HarnessError(f"{name} is already rejected, and has not been built again yet.")
    ids = {each.feature.id.casefold(): each.feature.id for each in morning.standings}
    if any(each.feature.id == name for each in morning.standings):
        raise HarnessError(f"nightrun has not committed any work for {name}, so there is nothing to reject.")
    near = [f" Did you mean {ids[each]}?" for each in difflib.get_close_matches(name.casefold(), ids, 1)]
    raise HarnessError(
        one_line(f'There is no feature "{name}".{"".join(near)} `nightrun status` lists the features.')
    )
