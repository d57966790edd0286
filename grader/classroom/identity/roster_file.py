"""Reads a roster file, and finds its row of headings and its rows of students."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nightrun.core.types import HarnessError

from ..reading.tables import MAX_TITLES, Row, Table, tables
from .columns import Column, Kind, find_columns, kind_of
from .roster import Roster
from .words import key

_TOTALS = """total totals subtotal grandtotal sum average classaverage overallaverage mean median count summe
    gesamt mittelwert durchschnitt moyenne totale promedio media totaal итого всего 合计 总计 合計 總計 平均
    平均分 합계 평균"""
_POINTS_ROWS = ("pointspossible", "points")  # Canvas's and Google Classroom's
_PLATFORM_ROWS = (*_POINTS_ROWS, "date", "studenttest", "teststudent")


@dataclass(frozen=True)
class RosterFile:
    path: Path
    encoding: str | None = None
    id_columns: Sequence[str] = ()  # each is a heading, or a column number that counts from 1
    name_columns: Sequence[str] = ()

    def is_heading(self, cell: str) -> bool:
        named = (each for each in (*self.id_columns, *self.name_columns) if not each.isdecimal())
        return bool(cell) and (kind_of(cell) is not None or key(cell) in map(key, named))


def is_total(cell: str) -> bool:
    return key(cell).rstrip("0123456789") in _TOTALS.split()


def read_roster(file: RosterFile) -> Roster:
    """Read the roster. In a workbook, read the first sheet that has a known heading."""
    sheets = [each for each in tables(file.path, "the roster", file.is_heading, file.encoding) if each.rows]
    if not sheets:
        raise HarnessError(f"{file.path} lists no students. List them below a heading `name` or `id`.")
    headed = [each for each in sheets if _header(file, each)]
    table = (headed or sheets)[0]
    notices = [table.notice] if table.notice else []
    if len(headed) > 1:
        notices.append(
            f"{file.path} has {len(headed)} sheets that list people. Only the first sheet was read."
        )

    header = _header(file, table)
    body = [row for row in table.rows if not header or (row.line > header.line and row.cells != header.cells)]
    points = next((row for row in body[:5] if _label(row) in _POINTS_ROWS), None)
    body = [row for row in body if _label(row) not in _PLATFORM_ROWS or "@" in "".join(row.cells)]
    ids, names = (_places(file, table, header, each) for each in (file.id_columns, file.name_columns))
    if not (header or ids or names):
        if any(row.filled > 1 for row in body):
            raise HarnessError(
                f"{file.path} has no heading such as `id`, `username`, `email` or `name`. Its first row is "
                f"“{_shown(table.rows[0])}”. Pass a column's heading to --id-column or --name-column. "
                "If there are no headings, pass the column's number. "
                "If the text looks wrong, pass --encoding."
            )
        names = [0]
    if not header:
        notices.append(f"{file.path} has no known heading, so every row is read as a student.")

    columns = find_columns(header, body, ids, names)
    body = [row for row in body if any(column.of(row) for column in columns)]
    _require_whole_ids(file.path, body, columns)
    others = _not_students(body, columns)
    notices += [
        f"Skipped row {row.line} of {file.path}, “{_shown(row)}”, because it has no id and no full name."
        for row in others[:10]
    ]
    # Identical rows are one student. Rows that differ, even if only in their section, may be two students.
    has_id, skipped = any(column.kind is not Kind.NAME for column in columns), set(others)
    students = {
        tuple(column.of(row) for column in columns) if has_id else tuple(filter(None, row.cells)): row
        for row in body
        if row not in skipped
    }
    if not students:
        raise HarnessError(f"{file.path} lists no students. Add one row for each student below the headings.")
    return Roster(file.path, header, list(students.values()), columns, points, notices)


def _header(file: RosterFile, table: Table) -> Row | None:
    """Return the row with the most known headings.

    A title row may contain one too, but it has fewer cells.
    """
    rows = [row for row in table.rows[: MAX_TITLES + 1] if any(map(file.is_heading, row.cells))]
    return max(rows, key=lambda row: (sum(map(file.is_heading, row.cells)), row.filled), default=None)


def _places(file: RosterFile, table: Table, header: Row | None, wanted: Sequence[str]) -> list[int]:
    """Return the indexes of the columns that `wanted` names, by heading or by number."""
    headings = [key(cell) for cell in header.cells] if header else []
    places = []
    for name in wanted:
        if key(name) in headings:
            places.append(headings.index(key(name)))
        elif name.isdecimal() and 0 < int(name) <= max(len(row.cells) for row in table.rows):
            places.append(int(name) - 1)
        else:
            raise HarnessError(
                f"{file.path} has no column “{name}”. Its first row is “{_shown(header or table.rows[0])}”. "
                "If that text looks wrong, pass --encoding."
            )
    return places


def _require_whole_ids(path: Path, body: Sequence[Row], columns: Sequence[Column]) -> None:
    """Raise HarnessError if a spreadsheet has rounded an id to a value such as 2.02E+11."""
    for row in body:
        for value in (column.of(row) for column in columns):
            if re.fullmatch(r"\d[.,]\d+E\+\d+", value):
                advice = "Export the list again, or save it as .xlsx."
                raise HarnessError(
                    f"{path}, row {row.line}: a spreadsheet has rounded an id to {value}. {advice}"
                )


def _not_students(body: Sequence[Row], columns: Sequence[Column]) -> list[Row]:
    """Return the rows that have no id and no full name, such as totals, footers and section headings."""
    ids = [column for column in columns if column.kind not in (Kind.NAME, Kind.HAND_IN)]
    names = [column for column in columns if column.kind is Kind.NAME]
    numbered = [each for each in ids if 2 * sum(_has_number(each.of(row)) for row in body) > len(body)]

    def has_id(row: Row, column: Column) -> bool:
        value = column.of(row)
        if column in numbered:  # a username is an id even if it has no digit
            return _has_number(value) or bool(re.fullmatch(r"#?[a-z._-]+", value))
        return bool(value)

    def is_student(row: Row) -> bool:
        texts = [cell for cell in row.cells if re.search(r"[^\W\d]|\d{4}", cell)]
        if len(texts) == 1 and is_total(texts[0]):  # a student called Sum would also have a surname or an id
            return False
        parts = [part for column in names for part in column.of(row).split()]
        has_full_name = len(parts) > 1 and not parts[0][0].islower() and not parts[-1][0].islower()
        return not ids or has_full_name or any(has_id(row, column) for column in ids)

    return [row for row in body if not is_student(row)]


def _label(row: Row) -> str:
    """Return the row's first cell, normalised. Canvas's "Points Possible" is recognised in any column."""
    return "pointspossible" if "Points Possible" in row.cells else key(row[0])


def _has_number(value: str) -> bool:
    return bool(re.search(r"[\d@]", value))


def _shown(row: Row) -> str:
    return ", ".join(filter(None, row.cells))[:100]
