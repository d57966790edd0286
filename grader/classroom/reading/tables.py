"""Reads tables that a spreadsheet saved, and writes CSV whose cells cannot be read as formulas."""

import csv
import io
import itertools
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nightrun.core.types import HarnessError
from nightrun.decoding import readings

MAX_BYTES = 16 << 20
MAX_ROWS, MAX_COLUMNS = 50_000, 2_000
MAX_CELLS = 10_000_000  # in a workbook. An empty row counts as 10 cells, and an empty cell as 1
MAX_TITLES = 30  # rows above the headings
_SEPARATORS = "\t;|,"  # the comma is last, because it also appears inside names
# In some locales, a spreadsheet also starts a new cell after a semicolon, a tab or a line break.
_CELL_START, _FORMULA = r"(^|[;\t\n])", r"(?=[ \"]*[-=+@－＝＋＠])"


@dataclass(frozen=True)
class Row:
    line: int
    raw: tuple[str, ...]
    cells: tuple[str, ...]  # each on one line, with a spreadsheet's changes to ids undone

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def untouched(self, column: int) -> str:
        return self.raw[column] if column < len(self.raw) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Table:
    rows: tuple[Row, ...]  # empty rows are left out
    notice: str = ""  # which encoding was assumed


def tables(
    path: Path,
    what: str,
    is_heading: Callable[[str], object],
    encoding: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> list[Table]:
    """Return the sheets of a workbook, or the single table in a text file.

    The separator is detected from the row of headings, so the text in later cells cannot affect it.
    """
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise HarnessError(f"Cannot read {what} {path}: {error.strerror}. Check the path.") from error
    if len(data) > max_bytes:
        raise HarnessError(f"{path} is over {max_bytes >> 20} MB. Is it {what}? Save only that table.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _sheets(path, data)
    reading = next(readings(data))
    text, notice = reading.text, ""
    if reading.assumed and encoding:
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            raise HarnessError(f"{path} is not in {encoding}. Save it as UTF-8.") from error
    elif reading.assumed:
        advice = "If the text looks wrong, pass --encoding, or save the file as UTF-8."
        notice = f"{path} is not UTF-8, and was read as {reading.assumed}. {advice}"
    return [Table(_split(path, text, is_heading), notice)]


def _separator(text: str, is_heading: Callable[[str], object]) -> str:
    """Return the separator of the first line that has a heading among several cells."""
    lines = list(itertools.islice(filter(str.strip, io.StringIO(text, newline=None)), MAX_TITLES + 1))
    for line in lines:
        cells = {each: [cell.strip('" \n') for cell in line.split(each)] for each in _SEPARATORS}
        known = {each: sum(bool(is_heading(cell)) for cell in cells[each]) for each in cells if each in line}
        if any(known.values()):
            return max(known, key=known.__getitem__)
    if any(is_heading(line.strip()) for line in lines):
        return "\t"  # there is one column, and a comma in it is part of a name
    return next((each for each in _SEPARATORS if lines and each in lines[-1]), ",")


def _split(path: Path, text: str, is_heading: Callable[[str], object]) -> tuple[Row, ...]:
    text = re.sub(r'\A"?sep=."?', "", text.replace("\0", "").replace("\x1a", ""))
    separator = _separator(text, is_heading)

    def records(strict: bool = False) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    try:
        rows = _rows(path, records())
    except csv.Error as error:
        raise HarnessError(
            f"{path} cannot be read as CSV: {error}. Is a closing quotation mark missing?"
        ) from error
    try:
        sum(1 for _ in records(strict=True))
    except csv.Error as error:
        if rows and "end of data" in str(error):  # the rest of the file would be read as one cell
            raise HarnessError(f"{path}, row {rows[-1].line}: a quotation mark is never closed.") from error
    return rows


def _sheets(path: Path, data: bytes) -> list[Table]:
    import openpyxl  # slow to import, and not needed for a CSV file

    cells = 0

    def records(sheet: Any) -> Iterator[list[str]]:
        nonlocal cells
        sheet.reset_dimensions()  # some programs record them wrongly
        for row in sheet.iter_rows():
            row = row[:MAX_COLUMNS]
            cells += len(row) or 10
            if cells > MAX_CELLS:
                advice = "Formatted empty cells count too. Save the sheet as CSV, and use that file."
                raise HarnessError(f"{path} has over {MAX_CELLS:,} cells, which is the limit. {advice}")
            filled = [at for at, cell in enumerate(row) if cell.value is not None]
            yield [_shown(cell) for cell in row[: filled[-1] + 1]] if filled else []

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > 4 * MAX_BYTES:
            raise HarnessError(f"{path} unpacks to over {4 * MAX_BYTES >> 20} MB. Save the sheet as CSV.")
        with warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            return [Table(_rows(path, records(sheet))) for sheet in sheets]
    except HarnessError:
        raise
    except Exception as error:  # openpyxl does not wrap the exceptions of its parsers
        advice = "Save the sheet as CSV or .xlsx, with no password, and use that file."
        raise HarnessError(f"{path} is a workbook that cannot be read. {advice}") from error


def _shown(cell: object) -> str:
    """Return a workbook cell's text as the spreadsheet displays it, with any leading zeros."""
    value, pattern = getattr(cell, "value", None), getattr(cell, "number_format", None) or ""
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(pattern) if set(pattern) == {"0"} else 0)
    return "" if value is None else str(value)


def _rows(path: Path, records: Iterable[list[str]]) -> tuple[Row, ...]:
    rows = []
    for line, record in enumerate(records, 1):
        if any(character.isalnum() for cell in record for character in cell):
            raw = tuple(record[:MAX_COLUMNS])
            rows.append(Row(line, raw, tuple(map(_tidy, raw))))
        if len(rows) > MAX_ROWS:
            raise HarnessError(f"{path} has over {MAX_ROWS:,} rows, which is the limit.")
    return tuple(rows)


def _tidy(text: str) -> str:
    text = " ".join(re.sub("[\u200b\u200e\u200f\ufeff]", "", unicodedata.normalize("NFC", text)).split())
    return re.sub(r'^="(.*)"$|^\'(\d+)$|^(\d+)\.0+$', r"\1\2\3", text)


def escape_formulas(text: str) -> str:
    """Put `'` before any text that a spreadsheet could read as a formula."""
    if re.fullmatch(r"-[\d.,]*", text):  # a negative mark, or Moodle's sign for "none"
        return text
    return re.sub(_CELL_START + _FORMULA, r"\1'", re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", " ", text))


def unescape_formulas(text: str) -> str:
    """Remove the `'` characters that `escape_formulas` added."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", text)


def as_csv(rows: Iterable[Sequence[object]], quote_all: bool = False) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel reads UTF-8 as the local code page
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([escape_formulas(str(cell)) for cell in row] for row in rows)
    return text.getvalue()
