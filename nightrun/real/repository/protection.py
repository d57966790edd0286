"""The files that a step may not change, because the checks or the next step rely on them."""

import fnmatch
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core import git
from ...disk.notes import AGENTS_FILE, INIT_FILE
from ..config import CONFIG_FILE
from .runners import SETTINGS, settings_in

BY_HAND = "Take in a person's changes"  # the subject of such a commit

_A_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|e2e|testdata)/|^checks?/"
    r"|(^|/)(test[_-][^/]*|tests?\.\w+|[^/]*[._-](tests?|spec|e2e)\.\w+)$"
)
_MAY_BE_ONE = re.compile(r"(^|[/_.-])(tests?|checks?|specs?|e2e|verify|lint)([/_.-]|\d|$)", re.IGNORECASE)
# The program at the start of a command, or the script that an interpreter is given.
_RUN = re.compile(
    r"""(?:^|[;&|(\n]|\b(?:(?:ba|z|da)?sh|python[\d.]*|PYTHON|node|tsx|ruby|perl|php|bats|run)\}?"?\s)"""
    r"""\s*(?:-\S+\s+)*["']?(?=(?:\./)?([\w./-]+))"""
)
_STEERS_PYTEST = ("conftest.py", "*/conftest.py", "pytest.ini")
_STEERS_TESTS = (".pytest.ini", "pytest.toml", ".npmrc", ".mocharc.*", "jest.config.*", "vitest.config.*")
_AN_IMPORT = re.compile(rb"\s*(import|use|from \S+ import)\s|\s*(const|let|var)\s.*\brequire\([^()]*\);?$")


class Protection:
    def __init__(self, repo: Path, declared: Sequence[str] | None, commands: Sequence[str] = ()) -> None:
        """With nothing declared, the user's committed tests are protected, and so is what runs them."""
        self.guessed: set[str] = set()  # tests, which may gain cases
        self.in_part: set[str] = set()  # files of which only the part about tests is fixed
        self.commands = list(dict.fromkeys(commands))
        patterns = [CONFIG_FILE, AGENTS_FILE, *(_STEERS_PYTEST if declared is None else declared)]
        if declared is None:
            names = git.command(repo, "ls-tree", "-r", "--name-only", "-z", "HEAD").split("\0")
            self.guessed = {n for n in names if _A_TEST.search(n) and not n.endswith(".md")}
            self.guessed |= _scripts_of(self.commands, names)
            self.in_part = {name for name in names if os.path.basename(name) in SETTINGS}
            if self.guessed:
                patterns += _STEERS_TESTS
                self.in_part |= {"pyproject.toml", "setup.cfg", "tox.ini"}  # even if they are yet to be made
        self.patterns = [pattern.removeprefix("./").strip("/") for pattern in patterns]
        self._start = ""
        self._extended: dict[str, str] = {}  # each test that the agent has added to, and its commit before

    def begin(self, work: Path, theirs: str) -> None:
        """Note how the tests stand, when the branch holds the user's commit `theirs`."""
        self._start = git.head(work)
        differ = git.command(work, "diff-tree", "-r", "-z", "--name-only", theirs, self._start).split("\0")
        if changed := self.guessed.intersection(differ):
            options = ("--format=%x01%an %s", "--name-only", "--no-renames", "-z")
            for entry in git.command(work, "log", *options, f"{theirs}..HEAD", "--").split("\x01"):
                heading, *names = (part.lstrip("\n") for part in entry.split("\0"))
                if heading == f"nightrun {BY_HAND}" or not heading.startswith("nightrun "):
                    changed -= set(names)
        self._extended = dict.fromkeys(changed, theirs)

    def among(self, names: Iterable[str]) -> list[str]:
        """Those that are protected, wholly or in part."""
        return sorted({n for n in names if n in self.guessed or n in self.in_part or self._matches(n)})

    def harm(self, work: Path, name: str, after: bytes | None) -> str:
        """Why one of those may not hold `after`, or "" if it may. None is no plain file at all."""
        if self._matches(name):
            return "it is protected"
        try:
            before = os.fsencode(git.show(work, name, self._extended.get(name, self._start)))
        except git.GitError:
            before = b""
        if name in self.in_part and name not in self.guessed:
            was, now = (settings_in(name, text or b"", self.commands) for text in (before, after))
            changed = [key for key in was if was[key] != now.get(key)]
            return f"its `{changed[0]}` decides how the tests run, and is protected" if changed else ""
        kept = iter(_lines(after or b""))
        if all(line in kept for line in _lines(before)):
            return ""
        return "it is a protected test, to which lines may only be added"

    def originals(self, changed: Iterable[str]) -> dict[str, str]:
        """A new line can switch a test off. So the checks must also pass with these as they were."""
        return dict.fromkeys(self.guessed.intersection(changed), self._start) | self._extended

    def note_accepted(self, changed: Iterable[str]) -> None:
        self._extended = self.originals(changed)

    def _matches(self, name: str) -> bool:
        """A pattern covers what it names and all below it. `*` crosses folders, and `**/` may be empty."""
        forms = (form for pattern in self.patterns for form in (pattern, pattern.replace("**/", "")))
        return any(
            fnmatch.fnmatchcase(name, form) or fnmatch.fnmatchcase(name, f"{form}/*") for form in forms
        )


def _scripts_of(commands: Sequence[str], names: list[str]) -> set[str]:
    """A file such as `check.py` is a test if a check runs it, and source code if none does."""
    run = {word for command in commands for word in _RUN.findall(command)}
    run |= {f"{word.replace('.', '/')}.py" for word in run}  # python -m
    tails = tuple(f"/{word}" for word in run)  # the check may change folder first
    return {
        name
        for name in names
        if _MAY_BE_ONE.search(name) and f"/{name}".endswith(tails)
        if name != INIT_FILE and not {"src", "lib"} & set(name.split("/"))
    }


def _lines(text: bytes) -> list[bytes]:
    """A new case may need another import, or a comma after the one before."""
    lines = (line.rstrip().removesuffix(b",") for line in text.splitlines())
    return [line for line in lines if line and not _AN_IMPORT.match(line)]
