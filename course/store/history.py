"""The history of an exercise: every text that the learner wrote for it, numbered from 1.

Versions are only added, so changing the current version never loses another version. This module defines the
data and the rule for merging two histories. `answers.py` stores a history in a workspace, and `work_file.py`
moves it between a workspace and the website.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from grader.answers import MARKER


class Origin(StrEnum):
    """Where a version was first seen."""

    RUN = "run"
    SAVED = "saved"  # in a saved notebook, or typed into the site's page
    FILE = "file"  # in the answer file
    EARLIER = "earlier"  # stored by a release that kept no history


_ORIGIN_WORDS: dict[str, str] = {
    Origin.RUN: "run as code",
    Origin.SAVED: "saved in a notebook or on the site",
    Origin.FILE: "edited in the answer file",
    Origin.EARLIER: "kept by an earlier release",
}


@dataclass(frozen=True)
class Version:
    text: str
    time: str | None = None  # in ISO 8601
    origin: str = Origin.SAVED  # a plain string, since a newer course may know more origins

    def __post_init__(self) -> None:
        self.text.encode()  # raises an error if the text cannot be written as UTF-8
        if self.time is not None:
            datetime.fromisoformat(self.time)

    @property
    def local_time(self) -> str:
        return f"{datetime.fromisoformat(self.time).astimezone():%Y-%m-%d %H:%M}" if self.time else ""

    @property
    def origin_in_words(self) -> str:
        return _ORIGIN_WORDS.get(self.origin, self.origin)


def timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def same_text(one: str | None, other: str | None) -> bool:
    """Return whether two texts are equal, ignoring line endings, the marker line and trailing whitespace."""
    return one is not None and other is not None and _normalised(one) == _normalised(other)


def _normalised(text: str) -> str:
    return f"{text}\n".replace("\r\n", "\n").removeprefix(f"{MARKER}\n").rstrip(" \t\n")


@dataclass
class History:
    """The numbered versions of one answer, with the numbers of the current and the last passed version."""

    versions: list[Version] = field(default_factory=list)
    current: int | None = None  # None while the exercise is as the course supplied it
    passed: int | None = None  # the version that last passed every check

    def __post_init__(self) -> None:
        for number in (self.current, self.passed):
            if number is not None and not 1 <= number <= len(self.versions):
                raise ValueError(f"there is no version {number}")

    @property
    def current_text(self) -> str | None:
        return self.versions[self.current - 1].text if self.current else None

    @property
    def passed_text(self) -> str | None:
        return self.versions[self.passed - 1].text if self.passed else None

    def number_of(self, text: str | None) -> int | None:
        """Return the number of the version that has this text, or None."""
        if text is None:
            return None
        wanted = _normalised(text)
        return next(
            (n for n, version in enumerate(self.versions, 1) if _normalised(version.text) == wanted), None
        )

    def labels(self, number: int) -> list[str]:
        """Return which of "current" and "passed" apply to this version."""
        return [word for word, at in (("current", self.current), ("passed", self.passed)) if at == number]

    def add(self, text: str, origin: Origin, time: str | None = None) -> int:
        """Append the text unless the history has it already, and return its number."""
        text = text.encode(errors="replace").decode()  # half of a surrogate pair can be pasted into a cell
        if number := self.number_of(text):
            return number
        if origin is not Origin.EARLIER:
            time = timestamp(datetime.now(UTC))
        self.versions.append(Version(text, time, origin))
        return len(self.versions)

    def merge(self, other: "History", unrun_cells: Iterable[str] = ()) -> None:
        """Append the other history's new versions, and take its current version if no work here is replaced.

        No work is replaced in two cases. In the first case, this history has no work in use. In the second
        case, the other history continues this one: its current version is new here, and it contains all the
        work in use here.

        The work in use is the current version and `unrun_cells`, the texts in the notebook that were not run.
        """
        in_use = [*filter(None, [self.current_text]), *unrun_cells]
        continues_this = self.number_of(other.current_text) is None and all(map(other.number_of, in_use))
        known = {_normalised(version.text) for version in self.versions}
        for version in other.versions:
            if _normalised(version.text) not in known:
                known.add(_normalised(version.text))
                self.versions.append(version)
        if other.current and (not in_use or continues_this):
            self.current = self.number_of(other.current_text)


@dataclass
class LabWork:
    """Everything that a learner has done in one lab. Only the website shows the last three fields."""

    answer: History = field(default_factory=History)
    explanation: History = field(default_factory=History)  # the written answer
    hints: int = 0  # how many were shown
    goals: list[int] = field(default_factory=list)  # the goals that are marked as done
    quiz: dict[str, int] = field(default_factory=dict)  # the option chosen for each question
    mysteries: dict[str, dict[str, int]] = field(default_factory=dict)  # the answers, by the night's seed

    def includes(self, other: "LabWork") -> bool:
        """Return whether this work has every version, goal and chosen answer that `other` has."""
        pairs = ((self.answer, other.answer), (self.explanation, other.explanation))
        return (
            all(own.number_of(version.text) for own, theirs in pairs for version in theirs.versions)
            and set(other.goals) <= set(self.goals)
            and other.quiz.keys() <= self.quiz.keys()
            and other.mysteries.keys() <= self.mysteries.keys()
        )

    def merge(self, other: "LabWork", unrun_cells: Iterable[str] = ()) -> None:
        """Add the work in `other` to this work.

        A pass in `other` is not copied, because it was not checked here.
        """
        self.answer.merge(other.answer, unrun_cells)
        self.explanation.merge(other.explanation)
        self.hints = max(self.hints, other.hints)
        self.goals = sorted({*self.goals, *other.goals})
        self.quiz = other.quiz | self.quiz
        self.mysteries = other.mysteries | self.mysteries
