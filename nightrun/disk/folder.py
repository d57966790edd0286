"""A run's folder: where its work directory is, and whether the folder belongs to a scenario."""

import os
from pathlib import Path

from ..core.types import HarnessError

WORK = "work"
WORK_NOTE = "worktree"  # this file has the path of the work directory, if that is somewhere else
_OWNER = "ABOUT.txt"
_ABOUT = "A nightrun scenario. The scripted model may change or delete anything in this folder.\n"


def work_of(home: Path) -> Path:
    note = home / WORK_NOTE
    return Path(os.fsdecode(note.read_bytes())) if note.is_file() and note.stat().st_size else home / WORK


def is_scenario(home: Path) -> bool:
    """Return whether the folder belongs to a scenario, whose product supplies the features' checks."""
    owner = home / _OWNER
    return owner.is_file() and owner.read_bytes() == _ABOUT.encode()


def claim_for_scenario(home: Path) -> None:
    """Mark a new or empty folder as a scenario's folder, and refuse any other folder.

    A model with no guard deletes files next to its work directory, so nothing else may be stored there.
    """
    if is_scenario(home):
        return
    owner = home / _OWNER
    interrupted = owner.is_file() and not owner.stat().st_size and list(home.iterdir()) == [owner]
    if home.exists() and not interrupted and (not home.is_dir() or any(home.iterdir())):
        raise HarnessError(f"{home} already contains something else. Give a new or empty folder.")
    home.mkdir(parents=True, exist_ok=True)
    owner.write_bytes(_ABOUT.encode())
