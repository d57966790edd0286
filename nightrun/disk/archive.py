"""The full text of compacted windows. It may contain secrets, so it stays private and out of git."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..core.types import HarnessError
from .writing import write_atomically

ARCHIVE = "archive"
VERSION = 1


@dataclass(frozen=True)
class Compaction:
    text: str  # the context before compaction
    cut: list[str]  # the lines that compaction removed


class Archive:
    def __init__(self, home: Path) -> None:
        self.folder = home / ARCHIVE

    def save(self, text: str, cut: list[str]) -> Path:
        """Save the context from before a compaction, and the lines that were cut, in a new file."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")  # in case the run's folder is in a repository
        number = 1 + max((int(path.stem) for path in self._files()), default=0)
        path = self.folder / f"{number:04}.json"
        write_atomically(path, json.dumps({"version": VERSION, "text": text, "cut": cut}, indent=1) + "\n")
        return path

    def read(self) -> list[Compaction]:
        """Return every saved compaction, oldest first."""
        return [_read(path) for path in self._files()]

    def _files(self) -> list[Path]:
        numbered = (path for path in self.folder.glob("*.json") if path.stem.isdecimal())
        return sorted(numbered, key=lambda path: int(path.stem))


def _read(path: Path) -> Compaction:
    try:
        document = json.loads(path.read_bytes())
        if (version := document["version"]) != VERSION:
            raise HarnessError(f"{path} has format version {version}, not {VERSION}. Upgrade nightrun.")
        return Compaction(document["text"], document["cut"])
    except (ValueError, KeyError, TypeError) as error:
        advice = "Move it out of its folder to read the other archives."
        raise HarnessError(f"{path} is torn, or is not an archive. {advice}") from error
