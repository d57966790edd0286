"""A table as a spreadsheet saves it, and cells that no spreadsheet takes for a formula."""

import csv
import io
import itertools
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nightrun.core.types import HarnessError
from nightrun.decoding import LEGACY, readings

MAX_BYTES = 16 << 20
MAX_ROWS, MAX_COLUMNS = 50_000, 2_000
_SEPARATORS = "\t;|,"  # the comma last, since it is the one that also stands inside names
# What the table holds settles the guess, so the code pages of Excel's other CSV formats can be tried too.
_CODE_PAGES = (*LEGACY, "cp1250", "cp850", "mac-roman")
# Also after a semicolon, a tab or a line's end, where a spreadsheet in another locale starts a new cell.
_CELL_START, _FORMULA = r"(^|[;\t\n])", r"(?=[ \"]*[-=+@－＝＋＠])"


@dataclass(frozen=True)
class Row:
    line: int
    raw: tuple[str, ...]
    cells: tuple[str, ...]  # on one line each, and without a spreadsheet's ways with an id

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def untouched(self, column: int) -> str:
        return self.raw[column] if column < len(self.raw) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Table:
    rows: tuple[Row, ...]  # without the empty ones
    notice: str = ""  # which encoding was assumed


def tables(path: Path, what: str, encoding: str | None = None) -> list[Table]:
    """What the file could hold, likeliest first: a workbook's sheets, or its text in each encoding."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise HarnessError(f"Cannot read {what} {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_BYTES:
        raise HarnessError(f"{path} is over {MAX_BYTES >> 20} MB. Is it {what}? Save only that table.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _sheets(path, data)
    guesses = list(readings(data, _CODE_PAGES))
    if not guesses[0].assumed:
        return [Table(_split(path, guesses[0].text))]
    if encoding:
        try:
            return [Table(_split(path, data.decode(encoding)))]
        except UnicodeError as error:
            raise HarnessError(f"{path} is not in {encoding}. Save it as UTF-8.") from error
    advice = "If it looks wrong, give --encoding, or save it as UTF-8."
    return [
        Table(_split(path, each.text), f"{path} is not UTF-8, and was read as {each.assumed}. {advice}")
        for each in guesses
        if each.assumed
    ]


def _split(path: Path, text: str) -> tuple[Row, ...]:
    text = re.sub(r'\A"?sep=."?', "", text.replace("\0", "").replace("\x1a", ""))

    def records(separator: str, strict: bool = False) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def regularity(separator: str) -> tuple[bool, int, int]:
        """Whether it divides the lines at all, how many into the same number of cells, and that number."""
        widths = Counter(map(len, filter(None, itertools.islice(records(separator), 200))))
        count, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
        return count > 1 or 2 * count >= widths.total(), count, width

    try:
        separator = max(_SEPARATORS, key=regularity)
        rows = _rows(path, records(separator))
    except csv.Error as error:
        raise HarnessError(
            f"{path} cannot be read as CSV: {error}. Is a quotation mark left open?"
        ) from error
    try:
        sum(1 for _ in records(separator, strict=True))
    except csv.Error as error:
        if "end of data" in str(error):  # all that follows the mark would be taken for one cell
            raise HarnessError(f"{path}, row {rows[-1].line}: a quotation mark is never closed.") from error
    return rows


def _sheets(path: Path, data: bytes) -> list[Table]:
    import openpyxl  # a fifth of a second, which a CSV file need not wait for

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > 8 * MAX_BYTES:
            raise ValueError("too large")
        with warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs record them wrongly
            return [Table(_rows(path, ([*map(_shown, row)] for row in each.iter_rows()))) for each in sheets]
    except HarnessError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        advice = "Save the sheet as CSV or .xlsx, with no password, and give that file."
        raise HarnessError(f"{path} is a workbook that cannot be read. {advice}") from error


def _shown(cell: object) -> str:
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


def inert(text: str) -> str:
    if text == "-":  # how Moodle writes "never", and no formula
        return text
    return re.sub(_CELL_START + _FORMULA, r"\1'", re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", " ", text))


def as_typed(text: str) -> str:
    """Undoes `inert`."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", text)


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel reads UTF-8 as the local code page
    csv.writer(text).writerows([inert(str(cell)) for cell in row] for row in rows)
    return text.getvalue()
