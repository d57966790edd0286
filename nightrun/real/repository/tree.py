"""The worktree between steps. An agent may do anything to git there; only the files that it leaves count."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from ...disk.notes import CHECKLIST_FILE, NOTES_FILE
from ...tools.keys import Keys
from .home import BRANCH
from .worktree import REF, attach, remove

_HALF_DONE = ("rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_SWITCH = re.compile(r"checkout: moving from \S+ to (\S+)")


@dataclass(frozen=True)
class Changes:
    head: str = ""
    tracked: tuple[str, ...] = ()  # differ from the last commit
    unstaged: tuple[str, ...] = ()  # differ from the index
    new: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.tracked, *self.new)


class Tree:
    def __init__(self, work: Path, own: Path, keys: Keys) -> None:
        self.work = work
        self._own = own
        self._keys = keys
        self._reflog_read = len(self._reflog())
        self.changes = Changes()  # as `settle` last found them
        self._clean_index: bytes | None = None

    def look(self) -> Changes:
        options = ("--porcelain=v2", "--branch", "-z", "--no-renames", "--no-ahead-behind")
        text = git.command(self.work, "status", *options, "--untracked-files=all", "--ignored=matching")
        lines = text.split("\0")
        tracked = [line.split(" ", 8 if line[0] == "1" else 10) for line in lines if line[:2] in ("1 ", "u ")]
        return Changes(
            head=next(line.split()[-1] for line in lines if line.startswith("# branch.oid")),
            tracked=tuple(words[-1] for words in tracked),
            unstaged=tuple(words[-1] for words in tracked if words[1][1] != "."),
            new=tuple(line[2:] for line in lines if line.startswith("? ")),
            ignored=tuple(line[2:] for line in lines if line.startswith("! ")),
        )

    def reattach(self) -> None:
        """Put git back on our branch, with no operation half done. The files stay as they are."""
        attach(self.work, self._own)
        for path in (*self._own.glob("*.lock"), *(self._own / name for name in _HALF_DONE)):
            remove(path)
        if (self._own / "HEAD").read_bytes().strip() != f"ref: {REF}".encode():
            git.command(self.work, "symbolic-ref", "HEAD", REF)
        self._restore_other_branches()

    def settle(self, green_point: str) -> list[str]:
        """Turn all that a step did into uncommitted changes. Returns the files that held a key."""
        self.reattach()
        untouched = self._index() == self._clean_index
        changes = self.look()
        flags = "" if untouched else git.command(self.work, "ls-files", "-v", "-z")
        if re.search(r"(^|\0)[a-zS] ", flags):  # git was told to overlook a file
            (self._own / "index").unlink()
            changes = Changes()
        if nested := [name for name in changes.new if name.endswith("/")]:
            for name in nested:  # git would commit a pointer in place of such a folder's files
                remove(self.work / name / ".git")
        if nested or changes.head != green_point:
            git.command(self.work, "reset", "--quiet", "--mixed", green_point)
            return self._settled(self.look())
        return self._settled(changes)

    def note_clean(self, green_point: str) -> None:
        """After a commit or a rollback, nothing differs. Saying so spares two calls of git."""
        self.changes, self._clean_index = Changes(head=green_point), self._index()

    def restore(self, names: list[str], green_point: str) -> None:
        """Make these paths what they were at the green point, which for a new one is nothing."""
        listed = set(git.command(self.work, "ls-tree", "-r", "--name-only", "-z", green_point).split("\0"))
        for name in names:
            if (self.work / name).parent.resolve().is_relative_to(self.work):
                remove(self.work / name)
        git.command(self.work, "reset", "--quiet", "--mixed", green_point)
        if old := [name for name in names if name in listed]:
            git.command(self.work, "checkout-index", "--force", "--", *old)
        self.changes = self.look()

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.changes.head.encode())
        for name in sorted(set(self.changes.paths)):
            path = self.work / name
            digest.update(os.fsencode(name) + b"\0")
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def _settled(self, changes: Changes) -> list[str]:
        self.changes = changes
        for path in (self.work / CHECKLIST_FILE, self.work / NOTES_FILE):
            if path.is_dir() or (path.is_symlink() and path.name in changes.paths):
                remove(path)  # the harness writes to these, and a link could lead it anywhere
        return [name for name in changes.paths if self._keys.scrub(self.work / name)]

    def _index(self) -> bytes:
        path = self._own / "index"
        return hashlib.sha256(path.read_bytes()).digest() if path.exists() else b""

    def _reflog(self) -> list[str]:
        path = self._own / "logs" / "HEAD"
        return os.fsdecode(path.read_bytes()).split("\n")[:-1] if path.exists() else []

    def _restore_other_branches(self) -> None:
        """Undo commits that were made from this worktree on a branch that is not ours."""
        entries, branch = self._reflog(), BRANCH
        moved: dict[str, tuple[str, str]] = {}
        for entry in entries[self._reflog_read :]:
            old, new, _ = entry.split(" ", 2)
            message = entry.partition("\t")[2]
            if switch := _SWITCH.match(message):
                branch = switch[1]
            elif branch != BRANCH and message:
                moved[branch] = (moved.get(branch, (old, new))[0], new)
        self._reflog_read = len(entries)
        for branch, (before, after) in moved.items():
            ref = f"refs/heads/{branch}"
            # Only if it is still where the agent left it: the user may have committed since.
            if git.command(self.work, "for-each-ref", "--format=%(objectname)", ref).strip() == after:
                git.command(self.work, "update-ref", "-m", "nightrun: put back", ref, before, after)
