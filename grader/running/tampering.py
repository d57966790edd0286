"""Blocks an answer's access to the reference, and detects when an answer changes the checks.

This prevents the easy ways to forge a result. It does not stop an answer that searches the memory of its own
process.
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
    "Remove that part of your answer. Only the behaviour of your function earns points."
)
_GRADER = (
    *("grader.checking", "grader.problems", "grader.scenarios"),
    *(f"grader.running.{name}" for name in ("channel", "session", "tampering", "watchdog")),
)
_PYTEST = ("_pytest.python", "_pytest.runner", "pluggy._callers", "pluggy._hooks")


def withhold_reference(modules: Iterable[str], root: Path | None = None) -> None:
    """Prevent this process from opening these files of the installed harness, through any path."""
    root = root or harness_source()
    paths = [root / module for module in modules]
    paths += [Path(importlib.util.cache_from_source(str(path))) for path in paths]
    files = {_identity(path) for path in paths} - {None}

    def refuse(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and _identity(arguments[0]) in files:
            raise PermissionError("that file is the finished answer. Write the function yourself.")

    sys.addaudithook(refuse)  # an audit hook cannot be removed


class CodeSnapshot:
    """A snapshot of the checking code from before the answer ran, used to detect changes to that code."""

    def __init__(self, folder: Path) -> None:
        self._scripts = {path: path.read_bytes() for path in folder.glob("*.py")}
        self._members: list[tuple[Mapping[str, object], str, object]] = []
        self._functions: list[tuple[FunctionType, object]] = []
        self._add(_GRADER)
        self._add(_PYTEST, bodies=False)  # pytest has too many functions to compare after every check

    def load_checks(self) -> bool:
        """Import `checks.py`. Return False if the answer has replaced that file or one of its helpers."""
        for path, content in self._scripts.items():
            spec = None if path.stem in sys.modules else importlib.util.find_spec(path.stem)
            if not (spec and spec.origin == str(path) and path.read_bytes() == content):
                return False
        importlib.import_module("checks")
        self._add(path.stem for path in self._scripts)
        return self.intact()

    def intact(self) -> bool:
        """Return whether the checking code is unchanged."""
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
    """Return the device and inode of a file, or None if there is no such file."""
    try:
        status = os.stat(path) if isinstance(path, str | bytes | os.PathLike) else None
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status else None
