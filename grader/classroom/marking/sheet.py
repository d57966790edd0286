"""Writes `written.csv`, the sheet of written answers, and reads the marks back from it."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nightrun.core.types import HarnessError

from ...labs import all_labs
from ..grades import Grade, Owners
from ..identity.roster_file import is_total
from ..identity.words import key
from ..limits import MB
from ..marks import Edit, Field, Mark, fingerprint, normalise_spaces, origin_of, short_hash
from ..reading.tables import Row, as_csv, tables, unescape_formulas

FILE = "written.csv"
COLUMNS = ("student", "day", "answer", "points", "max_points", "comment", "version")
CHANGED = "[Changed since it was marked. Change the points, or delete this line to confirm them.]"
MAX_BYTES = 256 * MB
MAX_SHOWN = 20

_HEADINGS = {key(name).removesuffix("s"): name for name in COLUMNS}
_COLUMN_OF = {Field.POINTS: "points", Field.COMMENT: "comment"}
_VERSION = re.compile(r"s(\w{10}) h(\w{10}) a(\w*)( changed)?((?: [pc]\w{10})*)(?: (\{.*\}))?", re.DOTALL)


class _Refused(Exception):
    """One row cannot be merged. The message says why."""


@dataclass(frozen=True)
class Version:
    """What a row contained when the marker received it. marking.js also writes this cell."""

    student: str  # a hash, used to detect that the cell has moved to another student's row
    origin: str
    answer: str
    changed: bool = False  # the points were given to an earlier answer
    ids: tuple[str, ...] = ()  # the ids of the current edits
    # By column, the values that the page saved earlier.
    saved: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, grade: Grade) -> "Version":
        work = grade.work
        student, answer = short_hash(_normalise_name(work.student)), fingerprint(work.choice.written)
        return cls(student, work.origin, answer, grade.changed, _current_ids(grade.mark))

    @classmethod
    def parse(cls, text: str) -> "Version":
        try:
            if found := _VERSION.fullmatch(text):
                saved = {name: [*map(str, own)] for name, own in json.loads(found[6] or "{}").items()}
                return cls(found[1], found[2], found[3], bool(found[4]), tuple(found[5].split()), saved)
        except (ValueError, TypeError):
            pass
        raise _Refused(
            "`version` was edited, or the cells have moved. Copy `version` from the original sheet"
        )

    def __str__(self) -> str:
        flag = ["changed"] if self.changed else []
        return " ".join([f"s{self.student}", f"h{self.origin}", f"a{self.answer}", *flag, *self.ids])


def sheet(grades: Iterable[Grade]) -> str:
    """Return the text of `written.csv`."""
    rows: list[Sequence[object]] = [COLUMNS]
    for grade in sorted(filter(lambda each: each.is_markable, grades), key=lambda each: each.work.lab.day):
        work, lab, mark = grade.work, grade.work.lab, grade.mark
        answer = f"{CHANGED}\n{work.choice.written}" if grade.changed else work.choice.written
        points = mark.value(Field.POINTS)
        rows.append(
            [work.student, lab.day, answer, points, lab.written_points, mark.comment, Version.of(grade)]
        )
    return as_csv(rows)


def read_sheet(
    path: Path, stored: Sequence[Edit], owners: Owners, is_own: bool = False, encoding: str | None = None
) -> tuple[list[tuple[Edit, int]], list[str]]:
    """Return the marker's edits, each with its row number, and notices. Raises HarnessError if any row is
    invalid.

    `is_own` means that this is the sheet in the results folder, which started with the stored marks.
    """
    reader = _Reader(stored, owners, is_own)
    edits, refusals = [], []
    found = tables(path, "the marks", _heading, encoding, MAX_BYTES)
    has_headings = False
    for table in found:
        columns: dict[str, int] = {}
        for row in table.rows:
            headings = {
                name: at for at, cell in reversed([*enumerate(row.cells)]) if (name := _heading(cell))
            }
            if {"student", "day", "points"} <= headings.keys():
                columns, has_headings = headings, True
            elif columns:
                try:
                    edits += [(edit, row.line) for edit in reader.edits(_Cells(row, columns))]
                except _Refused as refusal:
                    full_stop = "" if str(refusal).endswith("?") else "."
                    refusals.append(f"{path}, row {row.line}: {refusal}{full_stop}")
    if not has_headings:
        raise HarnessError(f"{path} needs the headings `student`, `day` and `points`, like {FILE}.")
    if len(refusals) > MAX_SHOWN:
        refusals[MAX_SHOWN:] = [f"And {len(refusals) - MAX_SHOWN} more."]
    if refusals:
        raise HarnessError(
            "\n".join([*refusals, "Nothing was changed. Fix those rows, and run the command again."])
        )
    return edits, [table.notice for table in found if table.notice]


@dataclass(frozen=True)
class _Cells:
    row: Row
    columns: dict[str, int]

    def __getitem__(self, column: str) -> str:
        """Return the cell's text on one line, and undo a spreadsheet's changes to a number."""
        return self.row[self.columns[column]] if column in self.columns else ""

    def text(self, column: str) -> str:
        return (
            unescape_formulas(self.row.untouched(self.columns[column])).strip()
            if column in self.columns
            else ""
        )


class _Reader:
    def __init__(self, stored: Sequence[Edit], owners: Owners, is_own: bool) -> None:
        self._owners, self._is_own = owners, is_own
        self._marks = owners.marks(stored)
        self._by_id = {edit.id: edit for edit in stored}
        self._worth = {lab.day: lab.written_points for lab in all_labs() if lab.written_points}
        self._names = defaultdict(set)
        for student in {*owners.students, *(edit.student for edit in stored)}:
            self._names[_normalise_name(student)].add(student)

    def edits(self, cells: _Cells) -> Iterator[Edit]:
        name = unescape_formulas(cells["student"])
        is_sum = not (name or cells["day"]) or (
            is_total(cells.row[0]) and _normalise_name(name) not in self._names
        )
        if is_sum or not (cells["points"] or cells["comment"] or cells["version"]):
            return
        student, day = self._student(name), self._day(cells["day"])
        worth = self._worth[day]
        if (most := cells["max_points"]) and _number(most) != worth:
            raise _Refused(
                f"`max_points` is “{most}”, but Day {day}'s maximum is {worth}. Have the cells moved?"
            )
        version = self._version(cells, student, day)
        self._require_own_answer(cells, student, day, version)
        confirms = version.changed and bool(cells["answer"]) and not cells["answer"].startswith(CHANGED)
        for kind, column in _COLUMN_OF.items():
            if column not in cells.columns:
                continue
            values = [
                *version.saved.get(column, ()),
                cells[column] if kind is Field.POINTS else cells.text(column),
            ]
            if kind is Field.POINTS:
                values = [self._points(each, student, day) for each in values]
            if not (values[-1] or cells["version"]):
                continue  # without a version, an empty cell does not show that a mark was removed
            ids = tuple(name for name in version.ids if name.startswith(kind))
            first = Edit(student, day, version.origin, version.answer, kind, "", ids)
            yield from self._steps(first, values, confirms and kind is Field.POINTS)

    def _steps(self, first: Edit, values: Sequence[str], confirms: bool) -> Iterator[Edit]:
        """Yield an edit for each value that differs from the previous value.

        Each edit replaces the previous edit.
        """
        ids = first.replaces
        base = Mark(tuple(self._by_id[name] for name in ids if name in self._by_id))
        before = base.value(first.field)
        for at, value in enumerate(values):
            # The page lists an unchanged value as saved only if the marker confirmed that value.
            if normalise_spaces(value) != normalise_spaces(before) or (
                at == 0 and value and (confirms or len(values) > 1)
            ):
                edit = replace(first, value=value, replaces=ids)
                ids, before = (edit.id,), value
                yield edit

    def _version(self, cells: _Cells, student: str, day: int) -> Version:
        """Return the row's version. If the row has no version, build one from the current submissions."""
        if cells["version"]:
            return Version.parse(cells.text("version"))
        if work := self._owners.works.get((student, day)):
            origin, now = work.origin, fingerprint(work.choice.written)
        else:  # the row may use the submission's name instead of the student's name
            holders = self._owners.holders(day, origin := origin_of(student))
            now = min(holders.values(), default="")
            if not holders and _normalise_name(student) not in self._names:
                advice = "Use the same roster and submissions as before"
                raise _Refused(f"“{student}” is not a student in this class. {advice}")
        answer = fingerprint(cells.text("answer").removeprefix(CHANGED)) or now
        version = Version(short_hash(_normalise_name(student)), origin, answer)
        if self._is_own and (mark := self._marks.get((student, day))):
            return replace(version, changed=answer == now and not mark.is_for(now), ids=_current_ids(mark))
        return version

    def _require_own_answer(self, cells: _Cells, student: str, day: int, version: Version) -> None:
        owners = self._owners.of(student, day, version.origin, {version.answer})
        work = self._owners.works.get((student, day))
        if version.student != short_hash(_normalise_name(student)) and not (
            work and version.origin in work.origins
        ):
            raise _Refused(f"`version` does not belong to {student}. Did you sort only one column?")
        shown = fingerprint(cells.text("answer").removeprefix(CHANGED))
        authors = self._owners.authors(day, shown)
        marked = (edit.answer for edit in self._marks.get((student, day), Mark()).edits)
        was_theirs = shown in marked or (cells["version"] and shown == version.answer)
        if shown and authors and authors.isdisjoint(owners) and not was_theirs:
            raise _Refused(
                f"the answer is by {min(authors)}, not by {student}. Did you sort only one column?"
            )

    def _student(self, name: str) -> str:
        """Return the student with this name.

        Ignore only automatic changes by a spreadsheet: leading zeros, case and spaces.
        """
        alike = self._names.get(_normalise_name(name), set())
        exact = [each for each in alike if " ".join(each.split()) == name]
        if len(exact or alike) == 1:
            return min(exact or alike)
        if re.fullmatch(r"\d[.,]?\d*E\+\d+", name):
            raise _Refused(
                f"a spreadsheet has rounded the student's id to {name}. Import that column as text"
            )
        if alike:
            raise _Refused(f"“{name}” could be {' or '.join(sorted(alike))}. Import that column as text")
        return name

    def _day(self, typed: str) -> int:
        found = re.fullmatch(r"(?:day)?(\d{1,3})(?:-0)?", key(typed))
        if not found or int(found[1]) not in self._worth:
            raise _Refused(f"“{typed}” is not a day with a written answer")
        return int(found[1])

    def _points(self, typed: str, student: str, day: int) -> str:
        if not typed:
            return ""
        worth = self._worth[day]
        points = _number(re.sub(rf" ?/ ?{worth}$", "", typed))
        if points is None or not 0 <= points <= worth:
            raise _Refused(f"{student} has “{typed}” points for Day {day}. Use a number from 0 to {worth}")
        return f"{points:g}"


def _heading(cell: str) -> str | None:
    return _HEADINGS.get(key(cell).removesuffix("s")) if len(cell) < 20 else None


def _current_ids(mark: Mark) -> tuple[str, ...]:
    return tuple(edit.id for kind in Field for edit in mark.current(kind))


def _normalise_name(name: str) -> str:
    return " ".join(name.casefold().split()).lstrip("0")


def _number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).replace(",", ".").removeprefix("+")
    return float(text) if re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", text) else None
