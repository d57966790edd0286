"""Writing a workspace's files so that nothing is torn and nothing is lost."""

import hashlib
import os
import secrets
import time
from pathlib import Path

from nightrun.core.types import HarnessError


class WorkspaceError(HarnessError):
    """A workspace cannot be used. The message says what happened, where, and what to do next."""


def fingerprint(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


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


def back_up(root: Path, slug: str, name: str, data: bytes) -> str:
    """Keep `data` under `backups/<slug>/`, once, and return where, relative to the workspace."""
    folder = root / "backups" / slug
    ending = f"-{fingerprint(data)[:8]}-{name}"
    for earlier in folder.glob("*"):
        if earlier.name.endswith(ending) and earlier.read_bytes() == data:
            return earlier.relative_to(root).as_posix()
    path = folder / (time.strftime("%Y%m%d-%H%M%S") + ending)
    write_atomically(path, data)
    return path.relative_to(root).as_posix()
