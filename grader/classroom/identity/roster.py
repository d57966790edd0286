"""A roster in memory, with methods to find the students that a file name mentions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..reading.tables import Row
from .columns import Column, Kind, spellings
from .words import Word, joined, key, significant_words, words

MAX_WORDS = 8  # in one name or id


@dataclass(frozen=True)
class Mention:
    """A range of words in a name that matches one column of the roster, for one or more students."""

    start: int
    end: int
    students: frozenset[int]
    column: Column


@dataclass(frozen=True)
class Roster:
    path: Path
    header: Row | None
    rows: Sequence[Row]  # a student is identified by an index into this list
    columns: Sequence[Column]
    points: Row | None = None  # what each assignment is worth, in Canvas's and Google Classroom's exports
    notices: Sequence[str] = ()

    @property
    def is_canvas(self) -> bool:
        headings = [key(cell) for cell in self.header.cells] if self.header else []
        return headings[:2] == ["student", "id"] or headings[:3] == ["lastname", "firstname", "id"]

    def of_kind(self, *kinds: Kind) -> list[Column]:
        return [column for column in self.columns if column.kind in kinds]

    def values(self, student: int, *kinds: Kind) -> list[str]:
        return [value for column in self.of_kind(*kinds) if (value := column.of(self.rows[student]))]

    def mentions(self, found: Sequence[Word]) -> list[Mention]:
        """Return every id and name in these words.

        Skip one that is part of a longer match, such as "Li Bo" in "Li Bo Wen".
        """
        every = [
            Mention(start, end, frozenset(students), column)
            for start, end, spelling in _runs(found)
            for column, students in self._index.get(spelling, {}).items()
            if _stands_alone(found, start, end, column)
        ]
        spans = {(each.start, each.end) for each in every}
        inner = {(a, b) for a, b in spans if any(c <= a and b <= d and (a, b) != (c, d) for c, d in spans)}
        return [each for each in every if (each.start, each.end) not in inner]

    def find_students(self, name: str) -> set[int]:
        """Return the students that a name mentions. A short number among other words is ignored."""
        if whole := self._index.get(key(name)):
            return set().union(*whole.values())
        found = significant_words(name)
        mentions = (each for each in self.mentions(found) if len(found) == 1 or not is_short(found, each))
        return {student for each in mentions for student in each.students}

    def match_full_name(self, name: str, prefer_names: bool) -> tuple[frozenset[Column], frozenset[int]]:
        """Return the columns and the students that match this complete name.

        An exact spelling is preferred.
        """
        pairs = [(column, each) for column, rows in self._index.get(key(name), {}).items() for each in rows]
        if prefer_names:
            pairs = [pair for pair in pairs if pair[0].kind is Kind.NAME] or pairs
        exact = [(column, each) for column, each in pairs if column.of(self.rows[each]) == name]
        # A student may change the order of a name or omit its accents. A platform does not.
        pairs = [pair for pair in exact if prefer_names or pair[0].kind is not Kind.NAME] or pairs
        return frozenset(column for column, _ in pairs), frozenset(each for _, each in pairs)

    def numbered(self, columns: Sequence[Column], numbers: Sequence[str]) -> frozenset[int]:
        """Return the students who have one of these numbers in one of these columns."""
        found = (self._numbers.get((column, key(number)), ()) for column in columns for number in numbers)
        return frozenset(student for students in found for student in students)

    def with_words(self, texts: set[str]) -> set[int]:
        """Return the students whose name has all of these words."""
        found = sorted((self._by_word.get(text, set()) for text in texts), key=len)
        return set.intersection(*found) if found else set()

    def heading(self, place: int) -> str:
        return self.header[place] if self.header else ""

    @cached_property
    def _by_word(self) -> dict[str, set[int]]:
        students = defaultdict(set)
        for student in range(len(self.rows)):
            for word in name_words(self.values(student, Kind.NAME)):
                students[word].add(student)
        return students

    @cached_property
    def _numbers(self) -> dict[tuple[Column, str], list[int]]:
        numbers = defaultdict(list)
        for column in self.of_kind(Kind.ID, Kind.PARTICIPANT):
            for student, row in enumerate(self.rows):
                value = column.of(row)
                number = re.sub(r"\D", "", value) if column.kind is Kind.PARTICIPANT else value
                numbers[column, key(number)].append(student)
        return numbers

    @cached_property
    def _index(self) -> dict[str, dict[Column, set[int]]]:
        index: dict[str, dict[Column, set[int]]] = defaultdict(lambda: defaultdict(set))
        for column in self.of_kind(Kind.NAME, Kind.ID, Kind.EMAIL, Kind.PARTICIPANT):
            for student, row in enumerate(self.rows):
                for spelling in spellings(column.kind, column.of(row)):
                    index[spelling][column].add(student)
        return index


def is_short(found: Sequence[Word], mention: Mention) -> bool:
    """Return whether the mention is a number with fewer than four digits."""
    text = joined([word.text for word in found[mention.start : mention.end]])
    return text.isdecimal() and len(text) < 4


def _runs(found: Sequence[Word]) -> Iterator[tuple[int, int, str]]:
    """Yield each sequence of consecutive words, with its start and its end."""
    for start in range(min(len(found), 40)):
        for end in range(start + 1, min(start + MAX_WORDS, len(found)) + 1):
            yield start, end, joined([word.text for word in found[start:end]])


def _stands_alone(found: Sequence[Word], start: int, end: int, column: Column) -> bool:
    """Return whether these words count as a separate mention.

    The username "ada" does not match "ada2". But a long number or a name may be attached to other text.
    """
    if not (found[start].attached or (end < len(found) and found[end].attached)):
        return True
    text = found[start].text
    return column.kind is Kind.NAME or (end == start + 1 and text.isdecimal() and len(text) > 3)


def name_words(values: Sequence[str]) -> set[str]:
    return {word.text for value in values for word in words(value.partition("@")[0])}
