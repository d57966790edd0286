"""The agent's folder. Only the files that a step leaves count, and only by way of a commit."""

import contextlib
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from .branch.commits import File
from .history import REF, History, point
from .home import owner_of, remove
from .worktree import AWAY, attach


@dataclass(frozen=True)
class Changes:
    head: str = ""
    tracked: tuple[str, ...] = ()  # differ from the last commit
    unstaged: tuple[str, ...] = ()  # differ from the index
    new: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.tracked, *self.new)


class Tree:
    def __init__(self, work: Path, own: Path, history: History) -> None:
        self.work = work.resolve()
        # What commands take for the repository. It may lie beside the work only in a folder of ours.
        self.lent = self.work.with_name("git") if owner_of(self.work) else own / "lent"
        self.history = history
        self.changes = Changes()  # as `settle` last found them
        self._own = own

    def lend(self) -> None:
        """Before a command runs here."""
        point(self.work, self.lent)

    def reattach(self) -> None:
        attach(self.work, self._own)

    def look(self) -> Changes:
        options = ("--porcelain=v2", "--branch", "-z", "--no-renames", "--no-ahead-behind")
        listed = ("--untracked-files=all", "--ignore-submodules")
        lines = git.command(self.work, "status", *options, *listed).split("\0")
        rows = [line.split(" ", 8 if line[0] == "1" else 10) for line in lines if line[:2] in ("1 ", "u ")]
        rows = [row for row in rows if not self._only_in_gits_eyes(row)]
        return Changes(
            head=next(line.split()[-1] for line in lines if line.startswith("# branch.oid")),
            tracked=tuple(row[-1] for row in rows),
            unstaged=tuple(row[-1] for row in rows if row[1][1] != "."),
            new=tuple(line[2:] for line in lines if line.startswith("? ")),
        )

    def settle(self) -> None:
        """After a step: find what it changed, as plain files that a commit can hold."""
        self.reattach()
        self.changes = self.look()
        while sum(self._make_plain(self.work / name) for name in self.changes.paths):
            self.changes = self.look()

    def restore(self, names: Iterable[str]) -> None:
        """Make these paths what they were at the green point, which for a new one is nothing."""
        if not (names := list(names)):
            return
        for name in names:
            if self._is_inside(self.work / name):
                remove(self.work / name)
        if old := set(names).difference(self.changes.new):
            git.feed(self.work, "\0".join(old), "checkout-index", "--force", "--quiet", "-z", "--stdin")
        self.changes = self.look()

    def commit(self, message: str, records: Mapping[str, bytes] | None = None) -> str:
        """A commit of the changes and the harness's own `records`, on no branch. The index then holds it."""
        for name, content in (records or {}).items():
            remove(self.work / name)  # it may be a link, of either kind, to a file of the user's
            (self.work / name).write_bytes(content)
        self._stage([*self.changes.paths, *(records or ())])
        tree = git.command(self.work, "write-tree").strip()
        return git.feed(self.work, f"{message}\n", "commit-tree", tree, "-p", self.changes.head).strip()

    def commit_of(self, message: str, files: Mapping[str, File]) -> str:
        """A commit that differs from the last in these files, on no branch. The folder stays as it is."""
        nothing = "0" * len(self.changes.head)
        rows = [f"{file.mode} {file.blob or nothing}\t{name}" for name, file in files.items()]
        try:
            git.feed(self.work, "\0".join(sorted(rows)), "update-index", "-z", "--index-info")
            tree = git.command(self.work, "write-tree").strip()
        finally:
            self._unstage()
        return git.feed(self.work, f"{message}\n", "commit-tree", tree, "-p", self.changes.head).strip()

    @contextlib.contextmanager
    def proposing(self, message: str, records: Mapping[str, bytes]) -> Iterator[str]:
        """A commit to be tried. Afterwards all is as the agent left it, until `advance`."""
        before = {name: self.content(name) for name in records}
        try:
            yield self.commit(message, records)
        finally:
            shutil.copy2(self._own / "index", self._own / "index-proposed")
            self._unstage()
            for name, content in before.items():
                remove(self.work / name)
                if content is not None:
                    (self.work / name).write_bytes(content)

    def accept(self, commit: str, records: Mapping[str, bytes]) -> None:
        """Put the commit that was last proposed on the branch."""
        for name, content in records.items():
            remove(self.work / name)
            (self.work / name).write_bytes(content)
        (self._own / "index-proposed").replace(self._own / "index")
        self.advance(commit)

    def advance(self, commit: str) -> None:
        git.command(self.work, "update-ref", "-m", "nightrun", REF, commit, self.changes.head)
        self.note_clean(commit)

    def note_clean(self, green_point: str) -> None:
        """Nothing differs from this commit, and whatever the agent did with git is forgotten."""
        self.changes = Changes(head=green_point)
        shutil.copy2(self._own / "index", self._own / "index-clean")
        self.history.lend(self.lent, green_point, self._own / "index")

    def roll_back(self, commit: str) -> None:
        git.command(self.work, "reset", "--quiet", "--hard", commit)
        git.command(self.work, "clean", "--quiet", "--force", "--force", "-d")
        self.note_clean(commit)

    @contextlib.contextmanager
    def undoing(self) -> Iterator[None]:
        """For commands of the harness's own: what they write is not the agent's work."""
        self._stage(self.changes.paths)
        self.lend()
        yield
        self.reattach()
        if names := self.look().unstaged:
            git.feed(self.work, "\0".join(names), "checkout-index", "--force", "-z", "--stdin")
        git.command(self.work, "clean", "--quiet", "--force", "--force", "-d")
        self._unstage()

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Code that names this folder by its path works nowhere else, and now fails here too."""
        away = self.work.rename(self.work.with_name(AWAY))
        try:
            yield
        finally:
            remove(self.work)
            away.rename(self.work)

    def names_itself(self) -> bool:
        """Whether a changed file holds this folder's path."""
        mark = os.fsencode(f"{self.work.parent.name}/{self.work.name}")
        return any(mark in (self.content(name) or b"") for name in self.changes.paths)

    def left_out(self) -> dict[str, str]:
        """What the folder holds and the index does not, each with the reason."""

        def listed(*options: str) -> list[str]:
            return git.command(self.work, "ls-files", "-z", *options).split("\0")[:-1]

        others = ("--others", "--exclude-standard", "--directory")
        modules = [row.partition("\t")[2] for row in listed("--stage") if row.startswith("160000")]
        return (
            {name: "edits inside a submodule" for name in modules if any((self.work / name).glob("*"))}
            | dict.fromkeys(listed(*others), "a folder with no file to commit")
            | dict.fromkeys(listed(*others, "--ignored"), "git ignores it")
        )

    def content(self, name: str) -> bytes | None:
        """The bytes of a plain file, or None if there is none under that name."""
        return (self.work / name).read_bytes() if self.is_file(name) else None

    def is_file(self, name: str) -> bool:
        path = self.work / name
        return self._is_inside(path) and not path.is_symlink() and path.is_file()

    def is_link(self, name: str) -> bool:
        return self._is_inside(self.work / name) and (self.work / name).is_symlink()

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.changes.head.encode())
        for name in sorted(set(self.changes.paths)):
            digest.update(os.fsencode(name) + b"\0")
            if self.is_file(name):
                with (self.work / name).open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def _stage(self, names: Iterable[str]) -> None:
        there = {name: self.is_file(name) or self.is_link(name) for name in names}
        for options, wanted in ((("--force-remove",), False), (("--add", "--replace"), True)):
            if chosen := [name for name in there if there[name] == wanted]:
                git.feed(self.work, "\0".join(chosen), "update-index", *options, "-z", "--stdin")

    def _unstage(self) -> None:
        os.replace(shutil.copy2(self._own / "index-clean", self._own / "index-next"), self._own / "index")

    def _is_inside(self, path: Path) -> bool:
        return os.path.realpath(path.parent) == str(path.parent)

    def _make_plain(self, path: Path) -> bool:
        """Says whether that changed anything. Git would commit a nested repository as a mere pointer."""
        if not self._is_inside(path) or path.is_symlink() or not path.exists():
            return False
        if not os.access(path, os.R_OK):
            path.chmod(path.stat().st_mode | stat.S_IRUSR)
        odd = path / ".git" if path.is_dir() else None if path.is_file() else path
        if odd and os.path.lexists(odd):
            remove(odd)
            return True
        return False

    def _only_in_gits_eyes(self, row: list[str]) -> bool:
        """A file committed with line ends that its attributes forbid is "changed" with nobody touching it."""
        if row[1] != ".M" or row[3] != row[5] or not self.is_file(row[-1]):
            return False
        path, kind = self.work / row[-1], "sha1" if len(row[6]) == 40 else "sha256"
        with contextlib.suppress(OSError), path.open("rb") as file:
            start = hashlib.new(kind, b"blob %d\0" % path.stat().st_size)
            return hashlib.file_digest(file, lambda: start).hexdigest() == row[6]
        return False
