"""Loads each day's lab and each challenge from its folder under `labs/` and its `lab.toml`."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from nightrun.core.types import HarnessError

T = TypeVar("T")

_PACKAGES = Path(__file__).resolve().parent.parent
CHALLENGES = "challenges"  # the name of their folder under labs/, notebooks/ and the lessons
DEFAULT_TIMEOUT = 30.0  # for all of a lab's checks. An endless loop is stopped much sooner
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
class ScenarioCheck:
    """One check of a challenge. It plays the scenarios that have its id."""

    id: str
    points: int
    name: str
    share: float = 1.0  # the fraction of those scenarios that the answer must win


@dataclass(frozen=True)
class Design:
    """One of a challenge's naive designs. Its answer cell is `naive/NAME.py`."""

    name: str
    description: str
    caught_by: str  # the id of a check that it must fail


@dataclass(frozen=True)
class Lab:
    """One day's lab, or one challenge."""

    day: int  # for a challenge, the day that it follows
    slug: str  # its path under labs/: "day-01-two-windows", or "challenges/NAME"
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
    also: tuple[str, ...] = ()  # additional hollow functions
    hours: str = ""  # an estimate, such as "1 to 2"
    timeout: float = DEFAULT_TIMEOUT
    needs_processes: bool = False
    checks: tuple[ScenarioCheck, ...] = ()  # in place of a `checks.py`
    designs: tuple[Design, ...] = ()  # in place of a `mutants.py`

    @property
    def is_challenge(self) -> bool:
        return self.slug.startswith(f"{CHALLENGES}/")

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def key(self) -> int | str:
        """Return the value that identifies the lab in a command: a day's number or a challenge's name."""
        return self.name if self.is_challenge else self.day

    @property
    def label(self) -> str:
        return label_of(self.key)

    @property
    def functions(self) -> tuple[str, ...]:
        return (self.function, *self.also)

    @property
    def source(self) -> Path:
        """Return the folder that contains the reference answer and the other modules of the harness."""
        return self.folder / "harness" if self.is_challenge else harness_source()


def label_of(key: int | str) -> str:
    return f"Day {key}" if isinstance(key, int) else f"Challenge {key}"


def data_root() -> Path:
    """Return the folder that contains `labs/`: the checkout, or `course/_data` in an installed wheel."""
    packaged = _PACKAGES / "course" / "_data"
    return packaged if (packaged / "labs").is_dir() else _PACKAGES


def harness_source() -> Path:
    """Return the folder of the finished harness, from which every lab is copied."""
    return _PACKAGES / "nightrun"


def all_labs(root: Path | None = None) -> list[Lab]:
    """Return every day's lab in `root` (by default the course's `labs/` folder), sorted by day."""
    files = (root or data_root() / "labs").glob("day-*/lab.toml")
    return sorted((load_lab(file.parent) for file in files), key=lambda lab: lab.day)


def all_challenges(root: Path | None = None) -> list[Lab]:
    """Return every challenge, sorted by the day that it follows."""
    files = (root or data_root() / "labs").glob(f"{CHALLENGES}/*/lab.toml")
    return sorted((load_lab(file.parent) for file in files), key=lambda lab: (lab.day, lab.name))


def every_lab() -> list[Lab]:
    """Return the days' labs, followed by the challenges."""
    return [*all_labs(), *all_challenges()]


def labs_up_to(lab: Lab) -> list[Lab]:
    """Return the labs that form this lab's harness: the earlier days, then the lab itself.

    A challenge does not include any day.
    """
    if lab.is_challenge:
        return [lab]
    return [*(other for other in all_labs(lab.folder.parent) if other.day < lab.day), lab]


def find_lab(day: int | str) -> Lab:
    """Return the lab for a day's number or a challenge's name."""
    key = int(day) if re.fullmatch(r"\s*[+-]?[0-9]{1,9}\s*", str(day)) else str(day).strip().lower()
    labs = every_lab()
    for lab in labs:
        if lab.key == key:
            return lab
    wanted = f"Day {key}" if isinstance(key, int) else f"day or challenge called {day!r}"
    raise HarnessError(f"There is no {wanted}. Choose one of: {', '.join(str(lab.key) for lab in labs)}.")


_parse = cache(tomllib.loads)  # every job looks up every day, several times


def load_lab(folder: Path) -> Lab:
    name = _FOLDER_NAME.fullmatch(folder.name)
    if not name and folder.parent.name != CHALLENGES:
        raise HarnessError(f"{folder} is not named like a lab. Rename it to the form day-01-two-windows.")
    path = folder / "lab.toml"
    try:
        table = _parse(path.read_text(encoding="utf-8"))
        return Lab(
            day=int(name[1]) if name else _value(table, "day", int),
            slug=folder.name if name else f"{CHALLENGES}/{folder.name}",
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
            also=_values(table, "also", str),
            hours=_value(table, "hours", str, ""),
            timeout=float(table.get("timeout", DEFAULT_TIMEOUT)),
            needs_processes=_value(table, "needs_processes", bool, False),
            checks=tuple(_check(entry) for entry in _values(table, "checks", dict)),
            designs=tuple(_design(entry) for entry in _values(table, "designs", dict)),
        )
    except (OSError, ValueError, TypeError) as error:
        raise HarnessError(f"Cannot read {path}: {error}. Fix it, or reinstall the course.") from error


def _question(table: dict[str, Any]) -> Question:
    options = (
        Option(_value(entry, "text", str), _value(entry, "correct", bool, False), _value(entry, "why", str))
        for entry in _values(table, "options", dict)
    )
    return Question(_value(table, "question", str), tuple(options))


def _check(table: dict[str, Any]) -> ScenarioCheck:
    check_id = _value(table, "id", str)
    if not re.fullmatch(r"[a-z0-9-]+", check_id):
        raise ValueError(f"the check id {check_id!r} may contain only a to z, digits and hyphens")
    share = float(table.get("share", 1))
    return ScenarioCheck(check_id, _value(table, "points", int), _value(table, "name", str), share)


def _design(table: dict[str, Any]) -> Design:
    return Design(*(_value(table, key, str) for key in ("name", "description", "caught_by")))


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
