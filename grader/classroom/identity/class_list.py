"""A roster as it was read: its students, and the ways in which a file's name may mention one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from nightrun.core.types import HarnessError

from ..reading.tables import Row, Table, tables
from .columns import Column, find_columns, spellings
from .hand_in import HandIn
from .headings import Kind
from .rows import Shape, divide, shape, usual_shape
from .words import Word, joined, key, own_words, says_nothing, stem, words

MAX_WORDS = 8  # in one name or id


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    students: frozenset[int]
    column: Column


@dataclass(frozen=True)
class ClassList:
    path: Path
    header: Row | None
    rows: Sequence[Row]  # a student is a place in this
    columns: Sequence[Column]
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
        """Every id and name among these words, but not "Li Bo" as a part of "Li Bo Wen"."""
        every = [
            Mention(start, end, frozenset(students), column)
            for start, end, spelling in _runs(found)
            for column, students in self._index.get(spelling, {}).items()
            if _stands_alone(found, start, end, column)
        ]
        spans = {(each.start, each.end) for each in every}
        inner = {(a, b) for a, b in spans if any(c <= a and b <= d and (a, b) != (c, d) for c, d in spans)}
        return [each for each in every if (each.start, each.end) not in inner]

    def knows(self, name: str) -> set[int]:
        """The students whom a name mentions. A short number among other words is nobody's."""
        if whole := self._index.get(key(name)):
            return set().union(*whole.values())
        found = own_words(name)
        mentions = (each for each in self.mentions(found) if len(found) == 1 or not is_short(found, each))
        return {student for each in mentions for student in each.students}

    def whole(self, name: str, prefer_names: bool) -> tuple[frozenset[Column], frozenset[int]]:
        """Who has the whole of this name, and in which columns. One who spells it just so goes first."""
        pairs = [(column, each) for column, rows in self._index.get(key(name), {}).items() for each in rows]
        if prefer_names:
            pairs = [pair for pair in pairs if pair[0].kind is Kind.NAME] or pairs
        exact = [(column, each) for column, each in pairs if column.of(self.rows[each]) == name]
        # A student may type a name in either order or without its accents, and a platform does not.
        pairs = [pair for pair in exact if prefer_names or pair[0].kind is not Kind.NAME] or pairs
        return frozenset(column for column, _ in pairs), frozenset(each for _, each in pairs)

    def numbered(self, columns: Sequence[Column], numbers: Sequence[str]) -> frozenset[int]:
        found = (self._numbers.get((column, key(number)), ()) for column in columns for number in numbers)
        return frozenset(student for students in found for student in students)

    def heading(self, place: int) -> str:
        return self.header[place] if self.header else ""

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
    text = joined([word.text for word in found[mention.start : mention.end]])
    return text.isdecimal() and len(text) < 4


def read_class_list(path: Path, hand_ins: Sequence[HandIn], encoding: str | None = None) -> ClassList:
    """Where the encoding or the sheet has to be guessed, the right one names those who handed in."""
    names = {each.name for each in hand_ins}
    names |= {stem(part) for each in hand_ins for file in each.files[:200] for part in file.parts[:2]}
    mentioned = {spelling for name in names for *_, spelling in _runs(own_words(name))}
    mentioned = {each for each in mentioned if len(each) > 3 * each.isdecimal() and not says_nothing(each)}
    mentioned |= {key(name) for each in hand_ins for name in (each.name, each.student)} - {""}
    lists = [
        each for table in tables(path, "the roster", encoding) if (each := _read(path, table, mentioned))
    ]
    if not lists:
        raise HarnessError(f"{path} lists no students, or has no heading. Put one on each row, below `name`.")
    return max(lists, key=lambda each: len(mentioned & each._index.keys()))


def _read(path: Path, table: Table, mentioned: set[str]) -> ClassList | None:
    def handed_in(row: Row) -> bool:
        cells = [cell for cell in row.cells[:12] if cell]
        cells += [" ".join(pair) for pair in pairwise(cells)]
        return any(mentioned & spellings(Kind.EMAIL if "@" in x else Kind.NAME, x) for x in cells)

    parts = divide(table.rows, handed_in)
    if not parts.body or not (columns := find_columns(parts.header, parts.body, mentioned.__contains__)):
        return None
    body = [row for row in parts.body if any(column.of(row) for column in columns)]
    for row in body:
        if ruined := [x for column in columns if re.fullmatch(r"\d[.,]\d+E\+\d+", x := column.of(row))]:
            cause = (
                f"a spreadsheet has rounded an id to {ruined[0]}. Export the list again, or save it as .xlsx."
            )
            raise HarnessError(f"{path}, row {row.line}: {cause}")
    strays = [row for row in _strays(body, columns) if not handed_in(row)]
    notices = [table.notice] * bool(table.notice) + [f"{path} {parts.doubt}"] * bool(parts.doubt)
    for row in strays:
        shown = ", ".join(filter(None, row.cells))[:60]
        notices.append(f"{path}, row {row.line}, “{shown}”, has no id like the others, so is no student.")
    # A row that is there twice is one student. Two that differ, if only in their section, may be two.
    has_id = any(column.kind is not Kind.NAME for column in columns)
    students = {
        tuple(column.of(row) for column in columns) if has_id else tuple(filter(None, row.cells)): row
        for row in body
        if row not in strays
    }
    return ClassList(path, parts.header, list(students.values()), columns, notices) if students else None


def _strays(body: list[Row], columns: Sequence[Column]) -> Iterator[Row]:
    """Totals, footers and the headings of sections: rows with nothing of the shape that the ids have."""
    usual = {each: usual_shape(body, each.places[0]) for each in columns if each.kind is not Kind.HAND_IN}
    ids = [each for each, its in usual.items() if its is not Shape.TEXT and each.kind is not Kind.NAME]
    without = [
        at for at, row in enumerate(body) if all(shape(each.of(row)) is not usual[each] for each in ids)
    ]
    if not ids or 2 * len(without) > len(body):
        return
    width = Counter(row.filled for row in body).most_common(1)[0][0]
    for at in without:
        row = body[at]
        is_last = set(range(at, len(body))) <= set(without)
        if any(each.of(row).islower() and " " not in each.of(row) for each in ids):
            continue  # a username with no digit, among others that have one
        names = [each.of(row) for each in columns if each.kind is Kind.NAME]
        if any(" " in name and name.istitle() for name in names) and not re.search(r"\d", "".join(row.cells)):
            continue  # somebody who has no id yet
        if (
            is_last
            or not any(each.of(row) for each in columns if each.kind is Kind.NAME)
            or row.filled < width - 1
        ):
            yield row


def _runs(found: Sequence[Word]) -> Iterator[tuple[int, int, str]]:
    for start in range(min(len(found), 40)):
        for end in range(start + 1, min(start + MAX_WORDS, len(found)) + 1):
            yield start, end, joined([word.text for word in found[start:end]])


def _stands_alone(found: Sequence[Word], start: int, end: int, column: Column) -> bool:
    """The username "ada" is not in "ada2", but a long number or a name may be glued to anything."""
    if not (found[start].glued or (end < len(found) and found[end].glued)):
        return True
    text = found[start].text
    return column.kind is Kind.NAME or (end == start + 1 and text.isdecimal() and len(text) > 3)


def name_words(values: Sequence[str]) -> set[str]:
    return {word.text for value in values for word in words(value.partition("@")[0])}
