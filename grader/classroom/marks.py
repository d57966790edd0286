"""Stores the marks for written answers in `marks.json`, so that later runs keep them.

The file contains a set of edits, and no edit is ever removed. Each edit sets the points or the comment of one
answer, and lists the edits that it replaces. The current mark consists of the edits that no other edit
replaces. So the order of the edits does not matter, and adding an edit twice changes nothing.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from .records import read_record

FORMAT, VERSION, FILE = "nightrun-marks", 2, "marks.json"
UNMATCHED = " (unmatched)"  # added to an unmatched submission's name if a student has that name


class Field(StrEnum):
    """The part of a mark that an edit sets. Its value is the first letter of the edit's id."""

    POINTS = "p"
    COMMENT = "c"


@dataclass(frozen=True)
class Edit:
    """One change to the points or the comment of one written answer."""

    student: str  # the name in the sheet. `grades.Owners` finds the current owner of the mark
    day: int
    origin: str  # the hash of the submission's name in the download
    answer: str  # the fingerprint of the answer that the marker read
    field: Field
    value: str  # empty if the marker removed the value
    replaces: tuple[str, ...] = ()

    @cached_property
    def id(self) -> str:
        """Return the edit's id. Two markers who make the same change to the same mark get the same id."""
        return self.field + short_hash(json.dumps([normalise_spaces(self.value), sorted(self.replaces)]))


@dataclass(frozen=True)
class Mark:
    """All the edits of one student's written answer for one day."""

    edits: tuple[Edit, ...] = ()

    def current(self, field: Field) -> list[Edit]:
        """Return the edits of this field that no other edit replaces."""
        replaced = {name for edit in self.edits for name in edit.replaces}
        first = {edit.id: edit for edit in reversed(self.edits) if edit.field is field}
        return [first[name] for name in sorted(first.keys() - replaced)]

    def has_conflict(self, field: Field) -> bool:
        return len({normalise_spaces(edit.value) for edit in self.current(field)}) > 1

    def value(self, field: Field) -> str:
        """Return the field's current value.

        Conflicting points count as empty, and conflicting comments are joined.
        """
        if field is Field.POINTS and self.has_conflict(field):
            return ""
        values = {normalise_spaces(edit.value): edit.value for edit in self.current(field)}
        return "\n".join(filter(None, values.values()))

    @property
    def points(self) -> float | None:
        return float(value) if (value := self.value(Field.POINTS)) else None

    @property
    def comment(self) -> str:
        return self.value(Field.COMMENT)

    def is_for(self, answer: str) -> bool:
        """Return whether the points were given to the answer with this fingerprint."""
        return any(edit.answer == answer for edit in self.current(Field.POINTS))


Marks = Mapping[tuple[str, int], Mark]  # by student and day


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def origin_of(name: str) -> str:
    return short_hash(name.removesuffix(UNMATCHED))


def normalise_spaces(text: str) -> str:
    """Normalise the whitespace in the text, because spreadsheets and browsers change it."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", unicodedata.normalize("NFC", text)).split())


def fingerprint(answer: str) -> str:
    """Hash only the letters and digits, because a spreadsheet changes spaces, quotes and line endings."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", answer).casefold()))
    return letters and hashlib.sha256(letters.encode()).hexdigest()[:16]


def format_points(points: float) -> str:
    """Format points with at most two decimal places and no trailing zeros."""
    return f"{points:.2f}".rstrip("0").rstrip(".")


def stored_edits(out: Path) -> list[Edit]:
    """Return the edits in the `marks.json` of the results folder."""

    def take(record: Any) -> list[Edit]:
        if record["version"] == 1:
            return [edit for mark in record["marks"] for edit in _from_version_1(mark)]
        edits = [
            Edit(**each | {"field": Field(each["field"]), "replaces": tuple(each["replaces"])})
            for each in record["edits"]
        ]
        for edit in edits:
            Mark((edit,)).points  # noqa: B018 - this raises if the edit is damaged
        return edits

    remedy = "delete that file and pass the latest written.csv to --marks"
    return read_record(out / FILE, FORMAT, VERSION, take, remedy) or []


def _from_version_1(mark: Any) -> Iterable[Edit]:
    student, points = str(mark["student"]), "" if mark["points"] is None else f"{float(mark['points']):g}"
    for field, value in ((Field.POINTS, points), (Field.COMMENT, mark["comment"].strip())):
        if value:
            yield Edit(student, int(mark["day"]), origin_of(student), mark["answer"], field, value)


def as_json(edits: Sequence[Edit], marks: Marks) -> str:
    """Return the text of `marks.json`.

    Later runs read only `edits`. The list `marks` is for instructors and their scripts.
    """
    current = [
        {"student": student, "day": day, "points": mark.points, "comment": mark.comment}
        for (student, day), mark in sorted(marks.items())
    ]
    record = {"format": FORMAT, "version": VERSION, "marks": current, "edits": [*map(asdict, edits)]}
    return json.dumps(record, indent=1) + "\n"
