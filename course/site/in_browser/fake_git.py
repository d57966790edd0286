"""Replaces GitPython and git in the browser, so that `core/git.py` works unchanged.

It knows only the commands of `init`, `commit_all`, `head`, `branch`, `is_dirty`, `log` and `show`.
For any other command it says that the installed course is needed, and never guesses what git would do.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from . import unsupported

BRANCH = "main"


class GitCommandError(Exception):
    def __init__(self, stderr: str) -> None:
        super().__init__(stderr)
        self.stderr = f"stderr: '{stderr}'"


@dataclass(frozen=True)
class _Commit:
    parent: str
    subject: str
    files: dict[str, str]


class Git:
    """Implements the part of GitPython's `Git` that `core/git.py` uses. It stores commits as JSON files."""

    def __init__(self, work: Path) -> None:
        self._work = Path(work)
        self._store = self._work / ".git"
        self._tip = self._store / "refs/heads" / BRANCH

    def execute(self, words: Sequence[str], **_: object) -> str:
        match command := _without_settings([str(word) for word in words]):
            case ["init", "--quiet", "--template=", "--initial-branch=main"]:
                self._tip.parent.mkdir(parents=True, exist_ok=True)
            case ["config", "core.autocrlf" | "core.excludesFile", _]:
                pass
            case ["add", "--all" | "-A" | "."]:
                (self._store / "index").write_text(json.dumps(self._on_disk()), encoding="utf-8")
            case ["commit", "--quiet", "--allow-empty", "--message", message]:
                self._commit(message)
            case ["rev-parse", "HEAD"] if self._head():
                return f"{self._head()}\n"
            case ["branch", "--show-current"]:
                return f"{BRANCH}\n"
            case ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules"] if self._head():
                return "" if self._on_disk() == self._index() == self._read(self._head()).files else " M .\n"
            case ["log", limit, "--format=%H %s"] if self._head() and re.fullmatch(r"--max-count=\d+", limit):
                lines = [f"{name} {commit.subject}\n" for name, commit in self._history()]
                return "".join(lines[: int(limit.partition("=")[2])])
            case ["cat-file", "blob", place] if found := re.fullmatch(r"(HEAD|[0-9a-f]{40}):(\w.*)", place):
                return self._show(found[1], found[2])
            case _:
                unsupported.end_job(f"runs `git {' '.join(command[:1])}` in a way that needs a real git.")
        return ""

    def _head(self) -> str:
        return self._tip.read_text(encoding="utf-8").strip() if self._tip.exists() else ""

    def _index(self) -> dict[str, str]:
        index = self._store / "index"
        return dict(json.loads(index.read_bytes())) if index.exists() else {}

    def _read(self, name: str) -> _Commit:
        return _Commit(**json.loads((self._store / name).read_bytes()))

    def _history(self) -> Iterator[tuple[str, _Commit]]:
        name = self._head()
        while name:
            yield name, (commit := self._read(name))
            name = commit.parent

    def _on_disk(self) -> dict[str, str]:
        files = {}
        for path in (each for top in self._work.iterdir() if top != self._store for each in _walk(top)):
            if path.is_symlink() or path.name.startswith(".git"):
                unsupported.end_job(f"uses git on the file `{path.name}`, which needs a real git.")
            files[path.relative_to(self._work).as_posix()] = path.read_bytes().decode(
                errors="surrogateescape"
            )
        return files

    def _commit(self, message: str) -> None:
        lines = "\n".join(line.rstrip(" \t\r") for line in message.split("\n")).strip("\n")
        if not lines:
            raise GitCommandError("Aborting commit due to empty commit message.")
        subject = lines.partition("\n\n")[0].replace("\n", " ")
        content = json.dumps(asdict(_Commit(self._head(), subject, self._index()))).encode()
        name = hashlib.sha1(content).hexdigest()
        (self._store / name).write_bytes(content)
        self._tip.write_text(f"{name}\n", encoding="utf-8")

    def _show(self, commit: str, path: str) -> str:
        name = self._head() if commit == "HEAD" else commit
        files = self._read(name).files if (self._store / name).is_file() else {}
        if path not in files:
            raise GitCommandError(f"fatal: path '{path}' does not exist in '{commit}'")
        return files[path]


def _walk(path: Path) -> Iterator[Path]:
    if path.is_symlink() or path.name == ".git" or not path.is_dir():
        yield path
    else:
        yield from (each for inner in path.iterdir() for each in _walk(inner))


def _without_settings(words: list[str]) -> list[str]:
    """Return the git command without the options that `core/git.py` puts before every command."""
    words = words[words.index("git") + 1 :]
    while words[:1] == ["-c"]:
        words = words[2:]
    return words[2:] if words and words[0].startswith("--git-dir=") else words
