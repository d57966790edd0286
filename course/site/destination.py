"""Replaces the output folder with a new build, but only if the folder is empty or an earlier build."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nightrun.core.types import HarnessError

MANIFEST = ".nightrun-site.json"
VERSION = 1
_ADVICE = "Nothing was changed. Choose a new or empty folder with --out"


def require_replaceable(out: Path) -> None:
    """Raise HarnessError if replacing `out` would delete a file that no build wrote."""
    if not out.exists():
        return
    if not out.is_dir():
        raise HarnessError(f"{out} is a file. {_ADVICE}.")
    if Path.cwd().is_relative_to(out):
        raise HarnessError(
            f"A build replaces {out}, but your current folder is inside it. "
            f"{_ADVICE}, or run the command from another folder."
        )
    if not any(out.iterdir()):
        return
    if not (out / MANIFEST).is_file():
        raise HarnessError(f"{out} is not empty, and `course site build` did not make it. {_ADVICE}.")
    if added := sorted(_files(out) - _listed(out / MANIFEST)):
        raise HarnessError(
            f"{out} contains {added[0]}, which is not part of the earlier build. "
            f"{_ADVICE}, or move that file."
        )


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a new folder, which replaces `out` if the `with` block ends without an error."""
    require_replaceable(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    beside = Path(tempfile.mkdtemp(prefix=f".{out.name}-", dir=out.parent))  # a rename cannot cross disks
    new, old = beside / "new", beside / "old"
    try:
        new.mkdir()
        yield new
        manifest = {"version": VERSION, "files": sorted(_files(new))}
        (new / MANIFEST).write_text(json.dumps(manifest, indent=0), encoding="utf-8")
        require_replaceable(out)  # again, because a build can take minutes
        if out.exists():
            out.rename(old)
        new.rename(out)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)
        shutil.rmtree(beside, ignore_errors=True)


def _files(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths if path.name not in (MANIFEST, ".DS_Store")}


def _listed(manifest: Path) -> set[str]:
    """Return the files that an earlier build listed in its manifest."""
    try:
        content = json.loads(manifest.read_bytes())
        if content["version"] != VERSION:
            raise HarnessError(f"Another version of the course made {manifest.parent}. {_ADVICE}.")
        return set(content["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise HarnessError(f"{manifest} is damaged. {_ADVICE}, or delete this folder yourself.") from error
