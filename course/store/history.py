"""The history of an exercise: every text that the learner wrote for it, numbered from 1.

A history only grows, so choosing one version as the current one never loses another. This module holds the
data and the rule for merging two copies of it. `answers.py` keeps it in a workspace, and `work_file.py`
carries it between a workspace and the site's pages.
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
    FILE = "file"  # in the lab's file
    EARLIER = "earlier"  # stored by a release that kept no history


_ORIGIN_WORDS: dict[str, str] = {
    Origin.RUN: "run",
    Origin.SAVED: "saved",
    Origin.FILE: "edited in the lab's file",
    Origin.EARLIER: "kept by an earlier release",
}


@dataclass(frozen=True)
class Version:
    text: str
    time: str | None = None  # in ISO 8601
    origin: str = Origin.SAVED  # a plain string, since a newer course may know more origins

    def __post_init__(self) -> None:
        self.text.encode()  # raises for a text that no file can hold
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
    """Return whether two texts are equal but for their line endings, the marker line and space at the end."""
    return one is not None and other is not None and _plain(one) == _plain(other)


def _plain(text: str) -> str:
    return f"{text}\n".replace("\r\n", "\n").removeprefix(f"{MARKER}\n").rstrip(" \t\n")


@dataclass
class History:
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
        if text is None:
            return None
        wanted = _plain(text)
        return next((n for n, version in enumerate(self.versions, 1) if _plain(version.text) == wanted), None)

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

    def merge(self, other: "History", unrun: Iterable[str] = ()) -> None:
        """Append the other history's versions. Its current one becomes current only if that replaces nothing.

        It replaces nothing if there is no work here. Nor does it if it is new here, and the other history has
        all that is in use here: the current version, and any `unrun` text in the learner's notebook.
        """
        in_use = [*filter(None, [self.current_text]), *unrun]
        continues_this = self.number_of(other.current_text) is None and all(map(other.number_of, in_use))
        known = {_plain(version.text) for version in self.versions}
        for version in other.versions:
            if _plain(version.text) not in known:
                known.add(_plain(version.text))
                self.versions.append(version)
        if other.current and (not in_use or continues_this):
            self.current = self.number_of(other.current_text)


@dataclass
class LabWork:
    """All that a learner has done in one lab. Only the site's pages show the last three fields."""

    answer: History = field(default_factory=History)
    explanation: History = field(default_factory=History)  # the written answer
    hints: int = 0  # how many were shown
    goals: list[int] = field(default_factory=list)  # those that are ticked
    quiz: dict[str, int] = field(default_factory=dict)  # the option chosen for each question
    mysteries: dict[str, dict[str, int]] = field(default_factory=dict)  # the answers, by the night's seed

    def includes(self, other: "LabWork") -> bool:
        """Return whether this has every version, goal and chosen answer that the other copy has."""
        pairs = ((self.answer, other.answer), (self.explanation, other.explanation))
        return (
            all(own.number_of(version.text) for own, theirs in pairs for version in theirs.versions)
            and set(other.goals) <= set(self.goals)
            and other.quiz.keys() <= self.quiz.keys()
            and other.mysteries.keys() <= self.mysteries.keys()
        )

    def merge(self, other: "LabWork", unrun: Iterable[str] = ()) -> None:
        """Add the other copy's work to this one. Its pass is only a claim, and is not taken over."""
        self.answer.merge(other.answer, unrun)
        self.explanation.merge(other.explanation)
        self.hints = max(self.hints, other.hints)
        self.goals = sorted({*self.goals, *other.goals})
        self.quiz = other.quiz | self.quiz
        self.mysteries = other.mysteries | self.mysteries
