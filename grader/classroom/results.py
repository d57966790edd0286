"""Writes the results folder: three CSV files, the pages, and `grades.json`, which records the run."""

import contextlib
import csv
import fcntl
import hashlib
import itertools
import json
import os
import re
import shutil
import signal
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from nightrun.core.types import HarnessError

from ..labs import DEFAULT_TIMEOUT
from ..translation import Translation
from . import marks as stored
from .batch import Settings
from .grades import Grade, Outcome
from .identity.submission import Submission
from .marking import gradebook, sheet
from .pages import pages
from .reading.tables import as_csv, unescape_formulas
from .records import read_record

FORMAT, VERSION = "nightrun-grades", 1
GRADES, RECORD = "grades.csv", "grades.json"
COLUMNS = ("student", "day", "score", "max_score", "status", "notes")
_DRAFT = ".nightrun-draft"
_OWN_FILE = re.compile(r"(grades|written|gradebook)\.csv|index\.html|feedback/[^/]+\.html")


@contextlib.contextmanager
def locked_folder(out: Path) -> Iterator[None]:
    """Lock the results folder for this run, and check that it is writable before any grading starts."""
    out.mkdir(parents=True, exist_ok=True)
    lock = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise HarnessError(f"Another run is writing to {out}. Wait, or use another --out.") from error
        except OSError:
            pass  # some network disks have no locks
        recorded_files(out)
        shutil.rmtree(out / _DRAFT, ignore_errors=True)
        (out / _DRAFT / "feedback").mkdir(parents=True)
        try:
            yield
        finally:
            shutil.rmtree(out / _DRAFT, ignore_errors=True)
    finally:
        os.close(lock)


def recorded_files(out: Path) -> dict[str, str]:
    """Return the hash of each file that the last run wrote to this folder."""

    def take(record: Any) -> dict[str, str]:
        return {name: digest for name, digest in record["files"].items() if _OWN_FILE.fullmatch(name)}

    return read_record(out / RECORD, FORMAT, VERSION, take) or {}


def recorded_seed(out: Path) -> int | None:
    return read_record(out / RECORD, FORMAT, VERSION, lambda record: int(record["seed"]))


def no_longer_graded(out: Path, grades: Sequence[Grade]) -> list[str]:
    """Return the students and days that the last run graded, but for which this run has no submission."""
    if not (out / GRADES).is_file() or was_edited(out, GRADES):
        return []
    present = {
        (_one_line(x.work.student), str(x.work.lab.key)) for x in grades if x.status is not Outcome.MISSING
    }
    labels = {str(grade.work.lab.key): grade.work.lab.label for grade in grades}
    with (out / GRADES).open(encoding="utf-8-sig", newline="") as file:
        earlier = [
            (unescape_formulas(x["student"]), x["day"])
            for x in csv.DictReader(file)
            if x["status"] != "missing"
        ]
    students = {_one_line(grade.work.student) for grade in grades}
    # A submission that is now matched to a student has a new name, but it is not lost.
    renamed = {origin for grade in grades for origin in grade.work.origins}
    return [
        f"{student}, {labels[day]}"
        for student, day in earlier
        if day in labels
        and (student, day) not in present
        and (student in students or stored.origin_of(student) not in renamed)
    ]


def was_edited(out: Path, name: str) -> bool:
    """Return whether this file exists and differs from what the last run wrote."""
    path = out / name
    return path.is_file() and _digest(path.read_bytes()) != recorded_files(out).get(name)


def publish(
    out: Path,
    grades: Sequence[Grade],
    settings: Settings,
    marks: str | None,
    book: gradebook.Gradebook,
    unmatched: Sequence[Submission],
    translation: Translation,
) -> list[str]:
    """Write all the results to a draft folder, and then move them into `out`. Return notices.

    The caller must have locked `out`. `marks` is the text of `marks.json`, which also keeps the marks for
    days that this run did not grade. `translation` is for the questions and the marking guides.
    """
    draft, earlier = out / _DRAFT, recorded_files(out)
    shown = pages(grades, settings, book, unmatched, translation)
    files = {name: _write(_path_in(draft, name), text) for name, text in shown}
    notices = []
    sheets = {GRADES: spreadsheet(grades), sheet.FILE: sheet.sheet(grades), gradebook.FILE: book.text}
    files |= {name: _write(draft / name, text) for name, text in sheets.items()}
    if marks:
        _write(draft / stored.FILE, marks)
    record = {"format": FORMAT, "version": VERSION, "columns": COLUMNS, "seed": settings.seed}
    record |= {
        "timeout": settings.timeout or DEFAULT_TIMEOUT,
        "sandbox": settings.sandbox is not None,
        "files": files,
    }
    _write(draft / RECORD, json.dumps(record, indent=1) + "\n")

    (out / "feedback").mkdir(exist_ok=True)
    with _uninterrupted():
        if marks:  # move the marks first, because every other file can be rebuilt from them
            (draft / stored.FILE).replace(out / stored.FILE)
        for name in [*(name for name in earlier if name not in files), *files]:
            path = _path_in(out, name)
            if path.exists() and _digest(path.read_bytes()) not in (earlier.get(name), files.get(name)):
                notices.append(f"{path} was edited, so the edited version is saved as {_back_up(path).name}.")
            if name in files:
                _path_in(draft, name).replace(path)
            else:
                path.unlink(missing_ok=True)
        (draft / RECORD).replace(out / RECORD)
    return notices


def spreadsheet(grades: Iterable[Grade]) -> str:
    rows = (
        [
            _one_line(x.work.student),
            x.work.lab.key,
            x.score,
            x.max_score,
            x.status,
            _one_line(" ".join(x.notes)),
        ]
        for x in grades
    )
    return as_csv([COLUMNS, *rows])


def _one_line(text: str) -> str:
    return " ".join(text.split())[:8000]


def _path_in(folder: Path, name: str) -> Path:
    """Return the path of a result file.

    Its name is UTF-8 in every locale, like the links between the pages.
    """
    return folder / os.fsdecode(name.encode(errors="replace"))


def _write(path: Path, text: str) -> str:
    data = text.encode(errors="replace")
    with path.open("wb") as file:
        file.write(data)
        if path.suffix != ".html":
            file.flush()
            os.fsync(file.fileno())
    return _digest(data)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _back_up(path: Path) -> Path:
    """Copy an edited file to an unused name, and return the path of the copy."""
    names = (path.with_name(f"{path.stem}.edited-{number}{path.suffix}") for number in itertools.count(1))
    return Path(shutil.copy2(path, next(name for name in names if not name.exists())))


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Delay Ctrl-C and termination signals until the block ends."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
