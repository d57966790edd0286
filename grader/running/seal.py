"""Keeping an answer away from the reference, and noticing when it changes the checks.

This closes the short ways to a false mark. An answer that searches its process's memory has others.
"""

import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import FunctionType, ModuleType

from ..labs import harness_source

TAMPERED = (
    "Your answer changes or imports the code that checks it, so the checks were stopped.\n"
    "Remove that part: only the function's own behaviour earns marks."
)
_GRADER = (
    *("grader.checking", "grader.problems", "grader.scenarios"),
    *(f"grader.running.{name}" for name in ("channel", "seal", "session", "watch")),
)
_PYTEST = ("_pytest.python", "_pytest.runner", "pluggy._callers", "pluggy._hooks")


def withhold_reference(modules: Iterable[str], root: Path | None = None) -> None:
    """From now on, this process cannot open these files of the installed harness, by any name."""
    root = root or harness_source()
    paths = [root / module for module in modules]
    paths += [Path(importlib.util.cache_from_source(str(path))) for path in paths]
    files = {_identity(path) for path in paths} - {None}

    def refuse(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and _identity(arguments[0]) in files:
            raise PermissionError("that file is the finished answer. Write the function yourself.")

    sys.addaudithook(refuse)  # which nothing can remove


class Seal:
    """The checking code as it was before the answer ran."""

    def __init__(self, folder: Path) -> None:
        self._scripts = {path: path.read_bytes() for path in folder.glob("*.py")}
        self._members: list[tuple[Mapping[str, object], str, object]] = []
        self._functions: list[tuple[FunctionType, object]] = []
        self._add(_GRADER)
        self._add(_PYTEST, bodies=False)  # there are too many to compare after every check

    def load_checks(self) -> bool:
        """Import `checks.py`, unless the answer has put something in its place or in a helper's."""
        for path, content in self._scripts.items():
            spec = None if path.stem in sys.modules else importlib.util.find_spec(path.stem)
            if not (spec and spec.origin == str(path) and path.read_bytes() == content):
                return False
        importlib.import_module("checks")
        self._add(path.stem for path in self._scripts)
        return self.intact()

    def intact(self) -> bool:
        return all(space.get(name) is value for space, name, value in self._members) and all(
            function.__code__ is code for function, code in self._functions
        )

    def _add(self, names: Iterable[str], bodies: bool = True) -> None:
        for module in filter(None, map(sys.modules.get, names)):
            for space, name, value in _callables(module):
                self._members.append((space, name, value))
                if bodies and isinstance(value, FunctionType) and value.__module__ == module.__name__:
                    self._functions.append((value, value.__code__))


def _callables(module: ModuleType) -> Iterator[tuple[Mapping[str, object], str, object]]:
    own = [each for each in vars(module).values() if isinstance(each, type)]
    for space in (vars(module), *(vars(each) for each in own if each.__module__ == module.__name__)):
        yield from ((space, name, value) for name, value in space.items() if callable(value))


def _identity(path: object) -> tuple[int, int] | None:
    try:
        status = os.stat(path) if isinstance(path, str | bytes | os.PathLike) else None
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status else None
