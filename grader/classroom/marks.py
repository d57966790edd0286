"""The marks that a person gave to written answers. `marks.json` keeps them from one run to the next."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from nightrun.core.types import HarnessError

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
    path = out / FILE
    advice = "Nothing was changed. Give another --out"
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT:
            raise ValueError(record["format"])
        if record["version"] > VERSION:
            raise HarnessError(f"{path} was written by a newer version of the course. {advice}, or upgrade.")
        return {
            (str(each["student"]), int(each["day"])): Mark(
                None if each["points"] is None else float(each["points"]), each["comment"], each["answer"]
            )
            for each in record["marks"]
        }
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError) as error:
        remedy = "or remove it and give the last written.csv as --marks"
        raise HarnessError(f"{path} is damaged, or is not the course's. {advice}, {remedy}.") from error


def as_json(marks: Marks) -> str:
    rows = [{"student": student, "day": day} | asdict(marks[student, day]) for student, day in sorted(marks)]
    return json.dumps({"format": FORMAT, "version": VERSION, "marks": rows}, indent=1) + "\n"
