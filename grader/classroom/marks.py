"""The marks that a person gave to written answers. `marks.json` keeps them from one run to the next."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .records import read_record

FORMAT, VERSION, FILE = "nightrun-marks", 1, "marks.json"


@dataclass(frozen=True)
class Mark:
    points: float | None
    comment: str
    answer: str  # the fingerprint of the answer that the marker read


Marks = Mapping[tuple[str, int], Mark]  # by student and day


def fingerprint(answer: str) -> str:
    """Of the letters and digits alone, since a spreadsheet changes spaces, quotes and line ends."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", answer).casefold()))
    return letters and hashlib.sha256(letters.encode()).hexdigest()[:16]


def figure(points: float) -> str:
    return f"{round(points, 2):g}"


def stored_marks(out: Path) -> dict[tuple[str, int], Mark]:
    def take(record: Any) -> dict[tuple[str, int], Mark]:
        return {
            (str(each["student"]), int(each["day"])): Mark(
                None if each["points"] is None else float(each["points"]), each["comment"], each["answer"]
            )
            for each in record["marks"]
        }

    remedy = "remove it and give the last written.csv as --marks"
    return read_record(out / FILE, FORMAT, VERSION, take, remedy)


def as_json(marks: Marks) -> str:
    rows = [{"student": student, "day": day} | asdict(marks[student, day]) for student, day in sorted(marks)]
    return json.dumps({"format": FORMAT, "version": VERSION, "marks": rows}, indent=1) + "\n"
