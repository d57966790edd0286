"""`written.csv`: the written answers go out in it, and their marks come back."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from nightrun.core.types import HarnessError

from ...labs import all_labs
from ..grades import Grade, Work
from ..identity.headings import is_total
from ..identity.words import key
from ..marks import Mark, Marks, figure, fingerprint
from ..reading.tables import Row, Table, as_csv, as_typed, tables

FILE = "written.csv"
COLUMNS = ("student", "day", "answer", "points", "max_points", "comment")
CHANGED = "[Changed since it was marked. Change the points, or delete this line to confirm them.]"
MAX_SHOWN = 20


class _Refused(Exception):
    """Why one row is not merged."""


def sheet(grades: Iterable[Grade]) -> str:
    rows: list[Sequence[object]] = [COLUMNS]
    for grade in sorted(filter(lambda each: each.is_markable, grades), key=lambda each: each.work.lab.day):
        work, mark = grade.work, grade.mark
        answer = f"{CHANGED}\n" * grade.changed + work.choice.written
        points = "" if grade.written_score is None else figure(grade.written_score)
        rows.append(
            [
                work.student,
                work.lab.day,
                answer,
                points,
                work.lab.written_points,
                mark.comment if mark else "",
            ]
        )
    return as_csv(rows)


def merge(
    path: Path, marks: Marks, works: Sequence[Work], encoding: str | None = None
) -> tuple[dict[tuple[str, int], Mark], list[str]]:
    """These marks with the sheet's on top, and notices. One bad row refuses the sheet, and all are named."""
    found = [_Sheet(table, works) for table in tables(path, "the marks", encoding)]
    if not (usable := [each for each in found if each.columns]):
        raise HarnessError(f"{path} needs the headings `student`, `day` and `points`, as {FILE} has them.")
    best = max(usable, key=lambda each: each.recognised())
    given: dict[tuple[str, int], tuple[Mark, int]] = {}
    refusals = []
    for row in best.rows:
        try:
            if read := best.read(row, marks):
                whose, mark = read
                if (earlier := given.setdefault(whose, (mark, row.line)))[0] != mark:
                    raise _Refused(f"row {earlier[1]} gives {whose[0]} another mark for Day {whose[1]}")
        except _Refused as refusal:
            refusals.append(f"{path}, row {row.line}: {refusal}.")
    if refusals:
        more = [f"And {len(refusals) - MAX_SHOWN} more."] * (len(refusals) > MAX_SHOWN)
        ending = "Nothing was changed. Mend those rows, and run this again."
        raise HarnessError("\n".join([*refusals[:MAX_SHOWN], *more, ending]))
    notices = [best.notice, "" if given else f"{path} holds no points and no comments."]
    return {**marks, **{whose: mark for whose, (mark, _) in given.items()}}, [*filter(None, notices)]


class _Sheet:
    def __init__(self, table: Table, works: Sequence[Work]) -> None:
        self.notice = table.notice
        self.columns: dict[str, int] = {}
        self.rows: list[Row] = []
        for row in table.rows:
            headings = [key(cell).removesuffix("s") for cell in row.cells]
            if {"student", "day", "point"} <= set(headings):
                wanted = ((name, key(name).removesuffix("s")) for name in COLUMNS)
                self.columns = {name: headings.index(plain) for name, plain in wanted if plain in headings}
            elif self.columns:
                self.rows.append(row)
        self._worth = {lab.day: lab.written_points for lab in all_labs() if lab.written_points}
        self._answers = {(w.student, w.lab.key): fingerprint(w.choice.written) for w in works}
        self._authors, self._students = defaultdict(list), defaultdict(set)
        for (student, day), answer in self._answers.items():
            self._authors[day, answer].append(student)
            self._students[key(student)].add(student)

    def recognised(self) -> int:
        """In the right encoding, the names and the answers are those that were handed in."""
        known = set(self._answers.values())
        return sum(
            (key(self._cell(row, "student")) in self._students)
            + (fingerprint(self._text(row, "answer")) in known)
            for row in self.rows
        )

    def read(self, row: Row, marks: Marks) -> tuple[tuple[str, int], Mark] | None:
        comment, typed = self._text(row, "comment"), self._cell(row, "points")
        is_sum = not (self._cell(row, "day") or self._cell(row, "student")) or any(
            map(is_total, row.cells[:1])
        )
        if not (comment or typed) or (is_sum and not self._is_student(row)):
            return None
        student, day = self._student(row), self._day(row)
        earlier = marks.get((student, day))
        points = self._points(row, student, day) if typed else earlier.points if earlier else None
        answer = self._text(row, "answer")
        read, now = fingerprint(answer.removeprefix(CHANGED)), self._answers.get((student, day))
        if (
            read
            and read != now
            and (others := self._authors.get((day, read)))
            and not (earlier and earlier.answer == read)
        ):
            raise _Refused(f"its answer is by {others[0]}, not by {student}. Was one column sorted alone?")
        if answer.startswith(CHANGED) and earlier and points == earlier.points:
            read = earlier.answer  # nobody has looked at it again
        elif not read and (points or "answer" not in self.columns):
            read = now or ""
        return (student, day), Mark(points, comment, read)

    def _is_student(self, row: Row) -> bool:
        return key(self._cell(row, "student")) in self._students

    def _student(self, row: Row) -> str:
        name = as_typed(self._cell(row, "student"))
        alike = self._students.get(key(name), set())
        exact = [each for each in alike if " ".join(each.split()) == name]
        # Only what a spreadsheet does by itself is forgiven: a dropped zero, a capital, a space.
        loose = [each for each in alike if _loosely(each) == _loosely(name)]
        if len(exact or loose) == 1:
            return (exact or loose)[0]
        if re.fullmatch(r"\d[.,]?\d*E\+\d+", name):
            raise _Refused(
                f"a spreadsheet has rounded the student's id to {name}. Import that column as text"
            )
        raise _Refused(
            f"“{name}” is not one student of this class. Give the same roster and hand-ins as before"
        )

    def _day(self, row: Row) -> int:
        found = re.fullmatch(r"(?:day)?(\d{1,3})(?:-0)?", key(typed := self._cell(row, "day")))
        if not found or int(found[1]) not in self._worth:
            raise _Refused(f"“{typed}” is not a day with a written answer")
        return int(found[1])

    def _points(self, row: Row, student: str, day: int) -> float:
        typed, worth = self._cell(row, "points"), self._worth[day]
        if (most := self._cell(row, "max_points")) and _number(most) != worth:
            raise _Refused(
                f"`max_points` is “{most}”, and Day {day} is out of {worth}. Have the cells shifted?"
            )
        points = _number(re.sub(rf" ?/ ?{worth}$", "", typed))
        if points is None or not 0 <= points <= worth:
            raise _Refused(f"{student} has “{typed}” points for Day {day}. Give a number from 0 to {worth}")
        return points

    def _cell(self, row: Row, column: str) -> str:
        return row[self.columns[column]] if column in self.columns else ""

    def _text(self, row: Row, column: str) -> str:
        return as_typed(row.untouched(self.columns[column])).strip() if column in self.columns else ""


def _loosely(name: str) -> str:
    return " ".join(name.casefold().split()).lstrip("0")


def _number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).replace(",", ".").removeprefix("+")
    return float(text) if re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", text) else None
