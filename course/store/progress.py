"""Stores the latest scores, and the fingerprints of the files that the course wrote into the workspace.

The data is one JSON file, which contains no absolute path. The lock for this file protects the whole
workspace.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from grader.writing import write_atomically

from .files import WorkspaceError, read_if_present, require_known_format

VERSION = 2
FOLDER = ".course"
LOCK_SECONDS = 30


@dataclass(frozen=True)
class DayProgress:
    score: float | None = None  # of the last check
    max_score: float | None = None
    # Fingerprints of the files that the course wrote. They separate a learner's edit from an upgrade.
    files: dict[str, str] = field(default_factory=dict)
    # The edition of a notebook that does not record its own. These two are no longer written.
    notebook: str | None = None
    cells: dict[str, str] = field(default_factory=dict)
    # Format 1 kept these three here. They stay until the lab's history has them: see `answers.py`.
    saved: str | None = None  # the answer that was last run
    passed: str | None = None  # the last answer that passed every check
    hints: int = 0


Progress = dict[str, DayProgress]  # by the lab's slug

_FIELD_TYPES: dict[str, Any] = {
    "saved": str | None,
    "passed": str | None,
    "score": int | float | None,
    "max_score": int | float | None,
    "hints": int,
    "files": dict,
    "notebook": str | None,
    "cells": dict,
}


def progress_file(root: Path) -> Path:
    return root / FOLDER / "progress.json"


def _require_present(root: Path) -> None:
    """Raise an error if the workspace is no longer at `root`.

    A kernel remembers its workspace's path. After a move, it must not create an empty workspace at the old
    path.
    """
    if not (root / FOLDER).is_dir():
        raise WorkspaceError(
            f"The workspace is no longer at {root}. "
            "If you moved it, first copy any unsaved edits from this page. "
            "Then stop JupyterLab, and run `course start` in the workspace's new folder."
        )


def load_progress(root: Path) -> Progress:
    """Return the stored progress, by lab. Raise WorkspaceError if the file is damaged or too new."""
    _require_present(root)
    path = progress_file(root)
    data = read_if_present(path)
    if data is None:
        return {}
    try:
        document = json.loads(data)
        require_known_format(path, document["version"], VERSION)
        return {slug: _read_day(fields) for slug, fields in document["days"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise WorkspaceError(
            f"{path} is damaged ({error}). Nothing was changed, and your answers are still in labs/. "
            "Move the damaged file out of the workspace, and run `course init` on the workspace."
        ) from error


def _read_day(fields: dict[str, Any]) -> DayProgress:
    for name, value in fields.items():
        if name not in _FIELD_TYPES or not isinstance(value, _FIELD_TYPES[name]):
            raise ValueError(f"{name} cannot be {value!r:.40}")
    return DayProgress(**fields)


@contextmanager
def editing_progress(root: Path) -> Iterator[Progress]:
    """Hold the workspace's lock and yield the progress. Store any changes when the block ends."""
    from filelock import FileLock, Timeout  # slow to import, and not needed for reading

    _require_present(root)  # taking the lock would make the folder
    lock = FileLock(root / FOLDER / "lock", timeout=LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout as error:
        raise WorkspaceError(
            f"Another command or notebook has been changing {root} for {LOCK_SECONDS} seconds. "
            "Let it finish, or stop it, and try again."
        ) from error
    try:
        before = load_progress(root)
        progress = dict(before)
        yield progress
        if progress != before or not progress_file(root).exists():
            days = {slug: asdict(day) for slug, day in sorted(progress.items())}
            text = json.dumps({"version": VERSION, "days": days}, indent=1)
            write_atomically(progress_file(root), text.encode() + b"\n")
    finally:
        lock.release()
