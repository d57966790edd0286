"""What the course knows about each day: the folders under `labs/` and their `lab.toml`."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from nightrun.core.types import HarnessError

T = TypeVar("T")

_PACKAGES = Path(__file__).resolve().parent.parent
_FOLDER_NAME = re.compile(r"day-(\d+)-[\w-]+")


@dataclass(frozen=True)
class Option:
    text: str
    correct: bool
    why: str


@dataclass(frozen=True)
class Question:
    question: str
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Lab:
    day: int
    slug: str  # the folder's name, "day-01-two-windows"
    folder: Path
    title: str
    module: str  # the exercise's file in the harness, "windows.py"
    function: str  # the hollow function
    adds: tuple[str, ...]  # what this day adds to the harness, `module` included
    headline_mutant: str = ""
    goals: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    quiz: tuple[Question, ...] = ()
    written_points: int = 0


def data_root() -> Path:
    """The folder that holds `labs/`: the checkout, or `course/_data` in an installed wheel."""
    packaged = _PACKAGES / "course" / "_data"
    return packaged if (packaged / "labs").is_dir() else _PACKAGES


def harness_source() -> Path:
    """The finished harness, from which every lab is copied."""
    return _PACKAGES / "nightrun"


def all_labs(root: Path | None = None) -> list[Lab]:
    """Every lab in `root` (by default the course's own), in order of day."""
    files = (root or data_root() / "labs").glob("day-*/lab.toml")
    return sorted((load_lab(file.parent) for file in files), key=lambda lab: lab.day)


def labs_up_to(lab: Lab) -> list[Lab]:
    """The days that make up this lab's harness: the earlier ones, then itself."""
    return [*(other for other in all_labs(lab.folder.parent) if other.day < lab.day), lab]


def find_lab(day: int) -> Lab:
    labs = all_labs()
    for lab in labs:
        if lab.day == day:
            return lab
    raise HarnessError(f"There is no Day {day}. Choose one of: {', '.join(str(lab.day) for lab in labs)}.")


def load_lab(folder: Path) -> Lab:
    name = _FOLDER_NAME.fullmatch(folder.name)
    if not name:
        raise HarnessError(f"{folder} is not named like a lab. Rename it to the form day-01-two-windows.")
    path = folder / "lab.toml"
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        return Lab(
            day=int(name[1]),
            slug=folder.name,
            folder=folder,
            title=_value(table, "title", str),
            module=_value(table, "module", str),
            function=_value(table, "function", str),
            adds=_values(table, "adds", str),
            headline_mutant=_value(table, "headline_mutant", str, ""),
            goals=_values(table, "goals", str),
            hints=_values(table, "hints", str),
            quiz=tuple(_question(entry) for entry in _values(table, "quiz", dict)),
            written_points=_value(table, "written_points", int, 0),
        )
    except (OSError, ValueError) as error:
        raise HarnessError(f"Cannot read {path}: {error}. Mend it, or install the course again.") from error


def _question(table: dict[str, Any]) -> Question:
    options = (
        Option(_value(entry, "text", str), _value(entry, "correct", bool, False), _value(entry, "why", str))
        for entry in _values(table, "options", dict)
    )
    return Question(_value(table, "question", str), tuple(options))


def _value(table: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    value = table.get(key, default)
    if not isinstance(value, kind):
        raise ValueError(f"`{key}` is missing" if value is None else f"`{key}` must be a {kind.__name__}")
    return value


def _values(table: dict[str, Any], key: str, kind: type[T]) -> tuple[T, ...]:
    values = table.get(key, [])
    if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
        raise ValueError(f"`{key}` must be a list of {kind.__name__}")
    return tuple(values)
