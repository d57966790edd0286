"""A run's folder: where the work directory lies in it, and whether it is a scenario's."""

import os
from pathlib import Path

from ..core.types import HarnessError

WORK = "work"
WORK_NOTE = "worktree"  # holds the path of a work directory that lies elsewhere
_OWNER = "ABOUT.txt"
_ABOUT = "A nightrun scenario. The scripted model may change or delete anything in this folder.\n"


def work_of(home: Path) -> Path:
    note = home / WORK_NOTE
    return Path(os.fsdecode(note.read_bytes())) if note.is_file() and note.stat().st_size else home / WORK


def is_scenario(home: Path) -> bool:
    """A scenario's product brings its own checks, so its features need none."""
    owner = home / _OWNER
    return owner.is_file() and owner.read_bytes() == _ABOUT.encode()


def claim_for_scenario(home: Path) -> None:
    """An unguarded model deletes things beside its work directory, so the folder must be ours alone."""
    if is_scenario(home):
        return
    owner = home / _OWNER
    interrupted = owner.is_file() and not owner.stat().st_size and list(home.iterdir()) == [owner]
    if home.exists() and not interrupted and (not home.is_dir() or any(home.iterdir())):
        raise HarnessError(f"{home} already holds something else. Give a new or empty folder.")
    home.mkdir(parents=True, exist_ok=True)
    owner.write_bytes(_ABOUT.encode())
