"""The full text of compacted windows. It may hold secrets, so it stays private and out of git."""

from pathlib import Path

from .state import write_atomically

ARCHIVE = "archive"


class Archive:
    def __init__(self, home: Path) -> None:
        self.folder = home / ARCHIVE

    def save(self, text: str, cut: list[str]) -> Path:
        """Keep a context as it was before compaction, and beside it the lines that were cut."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")  # in case the run's folder lies in a repository
        number = 1 + max((int(path.stem) for path in self.folder.glob("[0-9]*.txt")), default=0)
        path = self.folder / f"{number:04}.txt"
        write_atomically(path, text)
        write_atomically(path.with_suffix(".cut"), "".join(f"{line}\n" for line in cut))
        return path
