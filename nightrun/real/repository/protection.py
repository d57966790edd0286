"""The files that a step may not change, because the checks or the next step rely on them."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core import git
from ...disk.notes import AGENTS_FILE
from ..config import CONFIG_FILE

_LOOKS_LIKE_A_TEST = re.compile(r"(^|[/_.-])(tests?|checks?|specs?|e2e|verify)([/_.-]|\d|$)", re.IGNORECASE)
_STEERS_PYTEST = ("conftest.py", "*/conftest.py", "pytest.ini")


class Protection:
    def __init__(self, repo: Path, declared: Sequence[str] | None) -> None:
        """With nothing declared, the user's committed files that look like tests are protected."""
        self.guessed: set[str] = set()
        if declared is None:
            names = git.command(repo, "ls-tree", "-r", "--name-only", "-z", "HEAD").split("\0")
            self.guessed = {n for n in names if _LOOKS_LIKE_A_TEST.search(n) and not n.endswith(".md")}
        patterns = (CONFIG_FILE, AGENTS_FILE, *(_STEERS_PYTEST if declared is None else declared))
        self._patterns = [pattern.removeprefix("./").strip("/") for pattern in patterns]

    def among(self, names: Iterable[str]) -> list[str]:
        return sorted({name for name in names if name in self.guessed or self._matches(name)})

    def _matches(self, name: str) -> bool:
        """A pattern covers what it names and all below it. `*` crosses folders, and `**/` may be empty."""
        forms = (form for pattern in self._patterns for form in (pattern, pattern.replace("**/", "")))
        return any(
            fnmatch.fnmatchcase(name, form) or fnmatch.fnmatchcase(name, f"{form}/*") for form in forms
        )
