"""Finding a run from the folder that a person names: the run's own folder, or their repository."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.types import HarnessError
from ..disk.events import EVENTS_FILE
from ..disk.folder import WORK, is_scenario
from ..disk.state import STATE_FILE
from ..morning.standings import Morning, before_the_night, is_held, read_morning
from ..real.paths import LINKS, home_of, owner_of

Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help="Your repository, or the folder of a demo.")]


def find_morning(folder: Path) -> Morning:
    if not folder.is_dir():
        raise HarnessError(f"{folder} is not a folder. Name your repository, or the folder of a demo.")
    if (folder / ".git").exists():
        return _in_repository(folder.resolve())
    if _holds_a_run(folder):
        return read_morning(folder)
    if is_scenario(folder):
        raise HarnessError(f"The demo in {folder} has not started. Run: nightrun demo {folder}")
    raise HarnessError(
        f"{folder.resolve()} holds no run and is not the top of a git repository. "
        "Name your repository, or the folder of a demo."
    )


def _in_repository(repository: Path) -> Morning:
    if owner := owner_of(repository):
        return read_morning(owner)
    if repository.name == WORK and _holds_a_run(repository.parent):
        return read_morning(repository.parent)  # a run's own work directory
    home = home_of(repository)
    for place in (home, repository / LINKS):  # the second, for an earlier release's run
        is_first_start = is_held(place) and not (place / STATE_FILE).exists()  # it logs before it saves
        if _holds_a_run(place) and not is_first_start:
            return read_morning(place)
    from ..real.feature_list import FeatureList  # pydantic is slow to import

    listed = FeatureList(repository)
    return before_the_night(home, listed.features, listed.claimed)


def _holds_a_run(home: Path) -> bool:
    """Return whether a run has begun in `home`. A log with no state is a run that has lost its state."""
    return (home / STATE_FILE).exists() or (home / EVENTS_FILE).exists()
