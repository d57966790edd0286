"""A class list as spreadsheets save it, and matching its students with the hand-ins."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nightrun.core.types import HarnessError
from nightrun.decoding import LEGACY, readings

from .files import MB
from .layout import HandIn

MAX_ROSTER = 16 * MB
_SEPARATORS = ",;\t|"
# Headings without case, spaces or punctuation. The earlier names the student if two match equally well.
_IDENTITIES = (
    *("student", "studentid", "id", "username", "user", "login", "loginid", "sisloginid", "userid", "netid"),
    *("sisuserid", "idnumber", "studentnumber", "studentno", "identifier", "email", "emailaddress", "mail"),
    *("name", "fullname", "studentname", "students"),
)
_FIRST, _LAST = ("firstname", "givenname", "forename", "first"), ("lastname", "surname", "familyname", "last")
_NOT_STUDENTS = ("pointspossible", "studenttest")  # rows that Canvas adds

Person = dict[str, str]  # what each identifying column holds


@dataclass(frozen=True)
class _Reading:
    people: list[Person]
    notices: list[str]


def enrol(path: Path, hand_ins: Sequence[HandIn]) -> tuple[list[HandIn], list[str]]:
    """A hand-in for each student of the roster, empty if need be, then those of strangers; and notices."""
    known = {key for each in hand_ins for key in _keys_of(each)}

    def matches(people: list[Person], column: str) -> int:
        return sum(not known.isdisjoint(_spellings(person.get(column, ""))) for person in people)

    # Where the encoding has to be guessed, the right guess is the one whose names were handed in.
    tried = [_read(path, text, notices, known) for text, notices in _decodings(path)]
    reading = max(tried, key=lambda each: sum(matches(each.people, name) for name in each.people[0]))
    people = reading.people
    column = max(people[0], key=lambda name: (matches(people, name), all(each[name] for each in people)))
    enrolled = [HandIn(label) for label in _labels(people, column)]

    exact, loose = defaultdict(set), defaultdict(set)
    for row, person in enumerate(people):
        exact[person[column]].add(row)
        for value in person.values():
            for key in _spellings(value):
                loose[key].add(row)
    strangers = []
    taken = {hand_in.student for hand_in in hand_ins if hand_in.student in exact}
    for hand_in in hand_ins:
        tries = [exact[hand_in.student], *(loose[key] for key in _keys_of(hand_in))]
        rows = next((rows for rows in tries if len(rows) == 1), None)
        student = enrolled[min(rows)] if rows else None
        # Two hand-ins are never merged on a likeness: they may be two people.
        if student and (hand_in.student == student.student or student.student not in taken):
            taken.add(student.student)
            student.files = hand_in.files
            continue
        if student:
            hand_in.notes.append(f"Looks like {student.student} on the roster, who has another hand-in.")
        else:
            hand_in.notes.append(
                "Matches several students on the roster." if any(tries) else "Not on the roster."
            )
        if any(hand_in.student == each.student for each in enrolled):
            hand_in.student += " (unmatched)"
        strangers.append(hand_in)
    notices = list(reading.notices)
    if hand_ins and len(strangers) == len(hand_ins):
        notices.append(
            f"No hand-in matches {path}: it lists {enrolled[0].student!r}, and a hand-in is called "
            f"{hand_ins[0].student!r}. Add a column `student` with the hand-ins' names."
        )
    return [*enrolled, *strangers], notices


def _labels(people: list[Person], column: str) -> list[str]:
    labels = [person[column] or next(filter(None, person.values())) for person in people]
    shared = {label for label, count in Counter(labels).items() if count > 1}
    for row, (label, person) in enumerate(zip(labels, people, strict=True)):
        if label in shared:
            labels[row] = (
                f"{label} ({', '.join(value for value in person.values() if value and value != label)})"
            )
    return labels


def _decodings(path: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_ROSTER + 1)
    except OSError as error:
        raise HarnessError(f"Cannot read the roster {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_ROSTER:
        raise HarnessError(
            f"{path} is over {MAX_ROSTER // MB} MB. Is it the roster? Save only the class list."
        )
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise HarnessError(f"{path} is a workbook. Save the sheet as CSV, and give that file.")
    # The hand-ins' names settle the guess, so here the code pages of Excel's other CSV formats can be tried.
    for reading in readings(data, [*LEGACY, "cp1250", "cp850", "mac-roman"]):
        yield reading.text, [reading.notice(path)] if reading.assumed else []


def _read(path: Path, text: str, notices: list[str], known: set[str]) -> _Reading:
    text = re.sub(r'\A"?sep=."?', "", text.replace("\0", "").replace("\x1a", ""))
    tables = [_rows(path, text, separator) for separator in _SEPARATORS]
    # A title may hold a heading's word too, so the header is the row with most headings, and then the last.
    headers = [
        (len(_columns(row)), len(row), at, table)
        for table in tables
        for at, row in enumerate(table[:30])
        if _columns(row)
    ]
    if headers:
        *_, at, table = max(headers, key=lambda header: header[:3])
        columns, rows = _columns(table[at]), table[at + 1 :]
    else:
        rows = max(tables, key=lambda table: sum(_key(cell) in known for row in table for cell in row))
        hits = Counter(at for row in rows for at, cell in enumerate(row) if cell and _key(cell) in known)
        if not hits:
            raise HarnessError(
                f"{path} has no heading such as `student`, `id`, `username`, `email` or `name`, and names no "
                "one who handed in. Put one of those headings above the column that names the students."
            )
        columns = {"student": hits.most_common(1)[0][0]}
        notices = [
            *notices,
            f"{path} has no known heading: every row of column {columns['student'] + 1} is a student.",
        ]
    people = {tuple(person.items()): person for row in rows if (person := _person(row, columns))}
    if not people:
        raise HarnessError(f"{path} lists no students. Put one on each row below the headings.")
    return _Reading(list(people.values()), notices)


def _rows(path: Path, text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = [[_cell(cell) for cell in row] for row in reader]
    except csv.Error as error:
        raise HarnessError(f"{path}, line {reader.line_num}: {error}. Save it again as CSV.") from error
    return [row for row in rows if any(map(_key, row))]


def _cell(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())
    return re.sub(r'^="(.*)"$|^\'(\d+)$|^(\d+)\.0+$', r"\1\2\3", text)  # a spreadsheet's ways with an id


def _columns(row: list[str]) -> dict[str, int]:
    keys = [_key(cell) for cell in row]
    return {name: keys.index(name) for name in (*_IDENTITIES, *_FIRST, *_LAST) if name in keys}


def _person(row: list[str], columns: dict[str, int]) -> Person | None:
    values = {name: row[at] if at < len(row) else "" for name, at in columns.items()}
    is_header = all(_key(value) == name for name, value in values.items())
    if (
        is_header
        or not any(values.values())
        or any(_key(value) in _NOT_STUDENTS for value in values.values())
    ):
        return None
    names = [values.pop(name) for name in (*_FIRST, *_LAST) if name in values]
    return values | ({"first and last": " ".join(names).strip()} if names else {})


def _keys_of(hand_in: HandIn) -> list[str]:
    return [key for key in map(_key, (hand_in.student, hand_in.name, hand_in.number)) if key]


def _spellings(value: str) -> set[str]:
    """How a hand-in may be named after this value: "Ada King" is also "kingada", and an address its user."""
    words = re.split(r",\s*" if "," in value else r"\s+", value)
    turned = (" ".join(words[at:] + words[:at]) for at in range(min(len(words), 6)))
    return {_key(each) for each in (*turned, value.partition("@")[0])} - {""}


def _key(text: str) -> str:
    plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
    return plain.lstrip("0") or plain if plain.isdigit() else plain  # spreadsheets drop leading zeros
