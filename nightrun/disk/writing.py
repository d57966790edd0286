"""Atomic writes: a file is written completely or not at all."""

import os
from pathlib import Path


def write_atomically(path: Path, text: str) -> None:
    """Replace a file so that a crash at any moment leaves either the old text or the new text."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())  # otherwise the rename could reach the disk before the text
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
