"""Finds a run from the folder that the user names, which is a repository or the run's own folder."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..disk.events import EVENTS_FILE
from ..disk.folder import WORK, is_scenario
from ..disk.state import STATE_FILE
from ..morning.standings import Morning, before_the_night, is_held, read_morning
from ..real.paths import LINKS, home_of, owner_of

Folder = Annotated[
    Path, typer.Argument(metavar="[DIR]", help="The top folder of your repository, or the folder of a demo.")
]
STILL_RUNNING = "A night is running here. Wait until it ends, or stop it with Ctrl-C. Then try again."


def find_morning(folder: Path) -> Morning:
    """Read the run that belongs to `folder`. Raises HarnessError if that is no repository and no demo."""
    if not folder.is_dir():
        raise HarnessError(f"{folder} is not a folder. Name your repository, or the folder of a demo.")
    if (folder / ".git").exists():
        return _in_repository(folder.resolve())
    if _contains_a_run(folder):
        return read_morning(folder)
    if is_scenario(folder):
        raise HarnessError(f"The demo in {folder} has not started. Run: nightrun demo {folder}")
    raise HarnessError(
        f"{folder.resolve()} contains no run, and is not the top folder of a git repository. "
        "Name your repository, or the folder of a demo."
    )


def _in_repository(repository: Path) -> Morning:
    """Read the repository's run. Before the first run, return its features with no results."""
    if owner := owner_of(repository):
        return read_morning(owner)
    if repository.name == WORK and _contains_a_run(repository.parent):
        return read_morning(repository.parent)  # a run's own work directory
    home = home_of(repository)
    for place in (home, repository / LINKS):  # an earlier release kept its run in the second place
        is_first_start = is_held(place) and not (place / STATE_FILE).exists()  # the log is written first
        if _contains_a_run(place) and not is_first_start:
            return read_morning(place)
    from ..real.feature_list import FeatureList  # pydantic is slow to import

    listed = FeatureList(repository)
    return before_the_night(home, listed.features, listed.claimed)


def _contains_a_run(home: Path) -> bool:
    """Return whether a run has begun in `home`. A log is enough, because the state may have been lost."""
    return (home / STATE_FILE).exists() or (home / EVENTS_FILE).exists()
