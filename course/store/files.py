"""Reads, fingerprints and backs up a workspace's files."""

import hashlib
import time
from pathlib import Path

from grader.writing import write_atomically
from nightrun.core.types import HarnessError


class WorkspaceError(HarnessError):
    """A workspace cannot be used. The message says what happened, where, and what to do next."""


def require_known_format(path: Path, version: int, newest: int) -> None:
    """Raise an error if the file's format is newer than this version of the course can read."""
    if version > newest:
        raise WorkspaceError(
            f"{path} was written by a newer version of the course (format {version}; "
            f"this version reads format {newest}). Nothing was changed. Upgrade the course and try again."
        )


def fingerprint(content: str | bytes) -> str:
    """Return a short hash of the content."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def back_up(root: Path, slug: str, name: str, data: bytes) -> str:
    """Save `data` under `backups/<slug>/`, and return the backup's path relative to the workspace.

    If an identical backup already exists, it is reused.
    """
    folder = root / "backups" / slug
    ending = f"-{fingerprint(data)[:8]}-{name}"
    for earlier in folder.glob("*"):
        if earlier.name.endswith(ending) and earlier.read_bytes() == data:
            return earlier.relative_to(root).as_posix()
    path = folder / (time.strftime("%Y%m%d-%H%M%S") + ending)
    write_atomically(path, data)
    return path.relative_to(root).as_posix()
