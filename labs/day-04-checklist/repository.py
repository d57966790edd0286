"""A small real repository for Day 4's checks, and ways to see what an answer did to it."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from harness.core import git
from harness.disk.notes import CHECKLIST_FILE, append_note

Entries = list[dict[str, Any]]

_VERBS = ("Archive", "Export", "Label", "Merge", "Print", "Rename", "Share")


@dataclass(frozen=True)
class Repository:
    work: Path
    start: str  # the id of its last commit
    entries: Entries  # the checklist in that commit

    def ids(self, passes: bool) -> list[str]:
        return [entry["id"] for entry in self.entries if entry["passes"] is passes]

    def with_flags(self, flags: dict[str, bool]) -> Entries:
        return [{**copy.deepcopy(e), "passes": flags.get(e["id"], e["passes"])} for e in self.entries]

    def put_checklist(self, entries: Entries) -> None:
        (self.work / CHECKLIST_FILE).write_text(json.dumps(entries), encoding="utf-8")

    def starting_from(self, entries: Entries) -> "Repository":
        """Commit this checklist, and return the repository with that commit as its start."""
        self.put_checklist(entries)
        return Repository(self.work, git.commit_all(self.work, "Another checklist"), entries)

    def head(self) -> str:
        """Return the id of the last commit. Reading git's own file is much quicker than running git."""
        return (self.work / ".git/refs/heads/main").read_text(encoding="utf-8").strip()

    def committed(self, name: str) -> str:
        try:
            return git.show(self.work, name)
        except git.GitError:
            return ""

    def contents(self) -> dict[str, bytes]:
        files = {path.name: path.read_bytes() for path in self.work.iterdir() if path.is_file()}
        return files | {"the git history": self.head().encode()}


def make_repository(work: Path, rng: Random) -> Repository:
    """Create a repository with F01 to F07, two of them passing. The entries also have an extra key."""
    passing = rng.sample(range(7), 2)
    entries = [
        {
            "id": f"F{at + 1:02}",
            "description": f"{verb} up to {rng.randint(2, 99)} notes",
            "passes": at in passing,
            "steps": [f"send request {rng.randint(100, 999)}"],
        }
        for at, verb in enumerate(_VERBS)
    ]
    git.init(work)
    (work / CHECKLIST_FILE).write_text(json.dumps(entries), encoding="utf-8")
    for name in ("app.py", "old.py"):
        (work / name).write_text(f"SIZE = {rng.randint(1, 999)}\n", encoding="utf-8")
    append_note(work, "Set up.")
    return Repository(work, git.commit_all(work, "Start"), entries)
