"""Writing a file whole or not at all. The harness has its own, in `disk/writing.py`, since labs copy that."""

import os
import secrets
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` so that a reader, or a crash, sees the whole old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if path.exists():  # a new file has nothing to lose, and a workspace has hundreds
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if path.suffix == ".py":
        # Python trusts bytecode whose source has the same size and the same time, to the second.
        for stale in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
            stale.unlink(missing_ok=True)


def remove_partial_files(folder: Path) -> None:
    """Delete what killed calls of `write_atomically` left under a folder. No call may be writing there."""
    for path in folder.rglob(f".*.{'[0-9a-f]' * 8}.tmp"):
        path.unlink()
