"""Writes files atomically. The harness has its own version in `disk/writing.py`, because labs copy it."""

import os
import secrets
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file atomically. Even after a crash, it has either its old content or its new content."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if path.exists():  # skip the slow sync for a new file: a workspace has hundreds of them
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if path.suffix == ".py":
        # Python reuses bytecode if the source has the same size and the same time in whole seconds.
        for stale in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
            stale.unlink(missing_ok=True)


def remove_partial_files(folder: Path) -> None:
    """Delete the temporary files that killed calls of `write_atomically` left under a folder.

    Do not call this while a write to that folder is in progress.
    """
    for path in folder.rglob(f".*.{'[0-9a-f]' * 8}.tmp"):
        path.unlink()
