"""Computes and records the hashes of the frozen files, in the format of `sha256sum`."""

import hashlib
from pathlib import Path

CORE = "nightrun/core"


def hashes_file(data: Path) -> Path:
    return data / "labs" / "frozen.sha256"


def current_hashes(source: Path) -> dict[str, str]:
    """Return the hash of each frozen file, by path. `source` is the folder that contains `nightrun`."""
    hashes = {}
    for path in sorted((source / CORE).rglob("*")):
        name = path.relative_to(source)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts):
            hashes[name.as_posix()] = hashlib.sha256(path.read_bytes()).hexdigest()
    return hashes


def recorded_hashes(data: Path) -> dict[str, str]:
    """Return the hashes that `freeze` last recorded, by path."""
    lines = hashes_file(data).read_text(encoding="utf-8", errors="replace").splitlines()
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines if line)}


def freeze(source: Path, data: Path) -> int:
    """Record the current hashes of the frozen files, and return the number of files."""
    hashes = current_hashes(source)
    lines = [f"{digest}  {name}\n" for name, digest in hashes.items()]
    hashes_file(data).write_text("".join(lines), encoding="utf-8")
    return len(hashes)
