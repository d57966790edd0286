"""Which of a table's rows is the header, and which are students. The cells' shapes tell, in any language."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ..reading.tables import Row
from .headings import Kind, is_total, kind_of
from .words import key

MAX_TITLES = 30


class Shape(Enum):
    EMPTY = auto()
    CODE = auto()  # "2021001" or "ak42"
    EMAIL = auto()
    NUMBERED = auto()  # "Participant 12", or a date
    TEXT = auto()


@dataclass(frozen=True)
class Parts:
    header: Row | None
    body: list[Row]
    doubt: str = ""  # finishes a sentence that begins with the file's name


def shape(cell: str) -> Shape:
    if re.fullmatch(r"\S+@\S+", cell):
        return Shape.EMAIL
    if re.search(r"\d", cell):
        return Shape.NUMBERED if re.search(r"[\s:]", cell) else Shape.CODE
    return Shape.TEXT if cell else Shape.EMPTY


def usual_shape(rows: Sequence[Row], column: int) -> Shape:
    shapes = Counter(shape(row[column]) for row in rows[:200] if row[column])
    return max(shapes, key=lambda each: (shapes[each], each is not Shape.TEXT), default=Shape.EMPTY)


def divide(rows: Sequence[Row], handed_in: Callable[[Row], bool]) -> Parts:
    """Titles come first, then the header, and no student who handed in stands above it."""
    rows = [row for row in rows if not _is_total(row, handed_in)]
    width = Counter(row.filled for row in rows).most_common(1)[0][0] if rows else 0
    # A title may have the course's name in it, as the hand-ins do, but it is short or stands above a heading.
    start = next((at + 1 for at, row in enumerate(rows[:MAX_TITLES]) if _known(row)), 0)
    students = (
        at for at in range(start, len(rows)) if rows[at].filled >= min(width, 2) and handed_in(rows[at])
    )
    first = next(students, len(rows))
    ranks = [(_rank(rows[at], rows[at + 1 :]), at) for at in range(min(first, MAX_TITLES))]
    if ranks and (best := max(ranks))[0] > (0, 0):
        return _below(rows, [row.cells for row in rows].index(rows[best[1]].cells))  # it may be repeated
    # Every column is plain text, so only the first student's place is left to go by.
    at = next((at for at, row in enumerate(rows) if row.filled >= width), 0)
    if (
        at == first
        or not rows
        or any(shape(cell) not in (Shape.TEXT, Shape.EMPTY) for cell in rows[at].cells)
    ):
        return Parts(None, rows[min(at, first) :], "has no headings, so every row is taken for a student.")
    shown = ", ".join(filter(None, rows[at].cells))
    return _below(rows, at, f"has “{shown}” for its headings. If that is a student, put headings above it.")


def _below(rows: list[Row], at: int, doubt: str = "") -> Parts:
    header = rows[at]
    headings = [*map(key, filter(None, header.cells))]
    body = [row for row in rows[at + 1 :] if [*map(key, filter(None, row.cells))] != headings]
    return Parts(header, body, doubt)


def _rank(row: Row, below: Sequence[Row]) -> tuple[int, int]:
    """How much this row looks like the header. (0, 0) is not at all."""
    usual = [(shape(cell), usual_shape(below, at)) for at, cell in enumerate(row.cells[:50]) if cell]
    telling = [own is not theirs for own, theirs in usual if theirs not in (Shape.TEXT, Shape.EMPTY)]
    differs = 2 * sum(telling) > len(telling) and any(own is Shape.TEXT for own, _ in usual)
    if not (differs or _known(row)):
        return 0, 0
    # A title may hold a heading's word, but it does not stand over as many columns.
    return sum(theirs is not Shape.EMPTY for _, theirs in usual) or row.filled * (not below), _known(row)


def _known(row: Row) -> int:
    return sum(kind_of(cell) not in (None, Kind.OTHER) for cell in row.cells if cell)


def _is_total(row: Row, handed_in: Callable[[Row], bool]) -> bool:
    """Somebody may be called Sum or Mean, but then has a surname or an address too."""
    texts = [cell for cell in row.cells if shape(cell) in (Shape.TEXT, Shape.EMAIL, Shape.NUMBERED)]
    if not texts or not is_total(texts[0]):
        return False
    if key(texts[0]) in ("pointspossible", "studenttest", "teststudent"):  # Canvas adds these
        return True
    return len(texts) == 1 and not any(re.fullmatch(r"\d{6,}", x) for x in row.cells) and not handed_in(row)
