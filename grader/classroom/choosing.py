"""Finds one student's attempts at each lab, and chooses which attempt to grade."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..answers import MARKER, is_hollow
from ..attempts import Attempt, attempts_in, has_reference_body
from ..documents import Document
from ..labs import Lab, label_of
from ..problems import shorten
from .contents import OpenedFile, open_all
from .files import Entry
from .limits import MAX_SECONDS, OutOfTime, time_limit
from .reading.days import day_patterns
from .reading.written import written_answer

MAX_OTHERS = 3  # other attempts that are also checked, so that the note can show their points
MAX_KEPT = 40
LATE = "Submitted late."
MAX_WRITTEN = 20_000

_BACKUP_FOLDERS = {".ipynb_checkpoints", "backups", ".virtual_documents", ".trash", ".history"}
_COURSE_FOLDERS = {"harness", "nightrun", "labs"}

Key = int | str  # a day's number, or a challenge's name


@dataclass(frozen=True)
class Candidate:
    """An attempt, with its location in the submission and its rank among the other attempts."""

    attempt: Attempt
    where: str
    rank: tuple[float, ...]
    is_backup: bool  # an autosave, a backup, or the copy inside a later lab
    notice: str = ""  # a note about the file's encoding
    late: bool = False


@dataclass(frozen=True)
class Choice:
    """The attempt to grade for one lab, with the other attempts, the notes and the written answer."""

    graded: Candidate | None = None
    others: tuple[Candidate, ...] = ()
    notes: tuple[str, ...] = ()
    unreadable: bool = False  # the student submitted something, but it contains nothing to grade
    written: str = ""


@dataclass
class _LabFiles:
    """Everything that has been found in one submission for one lab."""

    found: list[Candidate] = field(default_factory=list)
    written: list[tuple[tuple[float, ...], str]] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # notes on unreadable files that may contain the answer
    useless: list[str] = field(default_factory=list)  # notes on files that do not contain the answer


def choose(files: Sequence[Entry], labs: Sequence[Lab]) -> dict[Key, Choice]:
    """Choose the attempt to grade for each lab.

    Pass all the labs, even if you grade only some. Otherwise one lab's file may be mistaken for another's.
    """
    days = {lab.key: _LabFiles() for lab in labs}
    stopped = f"Reading this submission took more than {MAX_SECONDS} s of processor time, so it was stopped."
    try:
        with time_limit():
            _collect_all(days, files, labs)
    except OutOfTime:  # the attempts that were already found are still graded
        for day in days.values():
            day.refusals.insert(0, stopped)
    try:
        with time_limit():
            choices = {lab.key: _choose(lab, days[lab.key], days) for lab in labs}
    except OutOfTime:
        return dict.fromkeys(days, Choice(notes=(stopped,), unreadable=True))
    if files and not any(choice.graded or choice.notes for choice in choices.values()):
        notes = _first_notes([f"{file.path} contains no answer." for file in files])
        return dict.fromkeys(days, Choice(notes=tuple(notes), unreadable=True))
    return choices


def _collect_all(days: dict[Key, _LabFiles], files: Sequence[Entry], labs: Sequence[Lab]) -> None:
    """Open each file, and add its attempts or a note about it to the labs that it belongs to."""
    for opened in open_all(files):
        named = lab_named(opened.entry.parts, labs)
        if opened.document is None:
            for day in [days[named]] if named else days.values():
                (day.refusals if opened.could_hold_work else day.useless).append(opened.refusal)
            continue
        own = _lab_of(opened.document, labs) or named
        held = [lab for lab in labs if _collect(days[lab.key], lab, opened, own, named)]
        if not held and (note := _no_answer_note(opened, own)):
            for day in [days[own]] if own else days.values():
                (day.refusals if opened.document.damage else day.useless).append(note)
        elif held and named and named not in [lab.key for lab in held] and opened.document.is_notebook:
            days[named].useless.append(f"{opened.entry.path} is for {held[0].label}, not {label_of(named)}.")


def _collect(day: _LabFiles, lab: Lab, opened: OpenedFile, own: Key | None, named: Key | None) -> bool:
    """Add a file's attempts and written answer to `day`. Return whether the file has any attempt.

    `own` is the lab that the document belongs to, and `named` is the lab that its path mentions.
    """
    entry, document = opened.entry, opened.document
    assert document
    folders = [part.lower() for part in entry.parts[:-1]]
    in_package = folders[-1:] in (["harness"], ["nightrun"]) and not document.is_notebook
    if in_package and entry.name != lab.module:
        return False
    if ("tests", "answers") in pairwise(folders):
        return False  # a clone of the course contains correct answers for its tests
    if lab.is_challenge and not _may_answer_challenge(lab, folders, document, own):
        return False
    attempts = attempts_in(lab, document, is_that_day=own == lab.key)
    from_other_lab = in_package and named != lab.key
    if (
        in_package
        and (from_other_lab or lab.is_challenge)
        and attempts
        and _is_supplied(lab, attempts[0].source, named)
    ):
        return False
    is_backup = (from_other_lab and named is not None) or not _BACKUP_FOLDERS.isdisjoint(folders)
    copy = re.search(r"(?:\((\d{1,3})\)|[a-z]{4}-(\d{1,3}))\.\w+$", entry.name)
    file_rank = (
        document.is_notebook,
        not document.damage,
        lab.name in entry.name.lower() or entry.name == lab.module,
        named == lab.key,
        int(copy[1] or copy[2]) if copy else 0,  # a second download, or a second upload to Canvas
        entry.modified,
    )
    for attempt in attempts:
        where = entry.path
        if document.is_notebook and (len(attempts) > 1 or not attempt.labelled):
            where += f", cell {attempt.cell}"
        is_answer_cell = attempt.labelled or attempt.marked or not document.is_notebook
        rank = (attempt.tried, not is_backup, entry.attempt, is_answer_cell, *file_rank, *attempt.rank)
        damaged = f" (a damaged notebook: {document.damage})" if document.damage else ""
        day.found.append(Candidate(attempt, where + damaged, rank, is_backup, document.notice, entry.late))
    day.found[:] = sorted(day.found, key=lambda found: found.rank, reverse=True)[:MAX_KEPT]
    if (own == lab.key or (attempts and not own)) and (written := written_answer(lab, document)):
        day.written.append(((not is_backup, entry.attempt, *file_rank), shorten(written, MAX_WRITTEN)))
    return bool(attempts)


def _choose(lab: Lab, day: _LabFiles, days: dict[Key, _LabFiles]) -> Choice:
    written = max(day.written)[1] if day.written else ""
    refusals = _first_notes(day.refusals)
    if not day.found:
        anything = any(other.found for other in days.values())
        # If an unrelated file names no day, the days with no work are missing, not unreadable.
        own = set(day.useless) - set.intersection(*(set(other.useless) for other in days.values()))
        blamed = day.refusals or (own if anything else day.useless)
        # Do not list all the files of a workspace.
        useless = _first_notes(day.useless) if blamed or len(day.useless) <= 3 else []
        return Choice(notes=(*refusals, *useless), unreadable=bool(blamed), written=written)
    best, *rest = day.found
    distinct = {best.attempt.fingerprint(): best} if rest else {}
    for found in rest:
        if found.attempt.tried:
            distinct.setdefault(found.attempt.fingerprint(), found)
    notes = [LATE, *refusals] if best.late else refusals
    if best.attempt.tried:
        notes += _attempt_notes(lab, best)
    elif not is_hollow(lab, best.attempt.source):
        notes.append(f"Graded {best.where}.")
    return Choice(best, tuple(distinct.values())[1:], tuple(notes), written=written)


def _attempt_notes(lab: Lab, best: Candidate) -> list[str]:
    """Return the notes about the attempt that is graded."""
    notes = [best.notice] if best.notice else []
    attempt = best.attempt
    if best.is_backup:
        notes.append(
            f"Graded {best.where}. The only attempt is an autosave, a backup or a copy in a later lab."
        )
    elif attempt.repairs:
        notes.append(f"Graded {best.where}: {'; '.join(attempt.repairs)}.")
    elif "damaged" in best.where or (", cell " in best.where and not (attempt.labelled or attempt.marked)):
        notes.append(f"Graded the attempt in {best.where}.")
    if has_reference_body(lab, attempt.source):
        notes.append("The function is identical to the public reference answer.")
    return notes


def _is_supplied(lab: Lab, source: str, named: Key | None) -> bool:
    """Return whether this is the course's own file, which a workspace uses for a day that is not passed."""
    is_cell = MARKER in source or "from harness" in source
    return not is_cell and (named not in (None, lab.key) or has_reference_body(lab, source))


def _no_answer_note(opened: OpenedFile, day: Key | None) -> str:
    """Return a note that says why this document has no answer, or "" if no note is needed."""
    assert opened.document
    path = opened.entry.path
    if opened.document.damage:
        return f"{path} cannot be read: {opened.document.damage}."
    in_lab = not _COURSE_FOLDERS.isdisjoint(opened.entry.parts[:-1])
    if opened.document.is_notebook or (path.lower().endswith(".py") and not in_lab):
        return f"{path} does not define the function of {label_of(day) if day else 'any day'}."
    return ""


def lab_named(parts: Sequence[str], labs: Sequence[Lab]) -> Key | None:
    """Return the day that a path mentions, searching from its last part.

    Otherwise return the challenge that it mentions, or None.
    """
    for part in reversed(parts):
        for pattern in day_patterns():
            if (found := pattern.search(part)) and any(lab.key == int(found[1]) for lab in labs):
                return int(found[1])
    spelled = re.sub(r"[^a-z]+", "-", "/".join(["", *parts, ""]).lower())
    named = (
        lab for lab in labs if (lab.is_challenge and f"-{lab.name}-" in spelled) or [*parts] == [lab.module]
    )
    return next((lab.key for lab in named), None)


def _lab_of(document: Document, labs: Sequence[Lab]) -> Key | None:
    """Return the lab that the document's `open_lab` call names. The file name does not matter."""
    names = [name for cell in document.cells for name in re.findall(r"open_lab\(\W*([\w-]+)", cell.source)]
    return next((lab.key for name in names for lab in labs if lab.name == name), None)


def _may_answer_challenge(lab: Lab, folders: list[str], document: Document, own: Key | None) -> bool:
    """Return whether this file could be an answer to the challenge.

    A challenge's function has a common name, which the course's own files and other lessons also use.
    """
    if not document.is_notebook and not _COURSE_FOLDERS.isdisjoint(folders):
        return folders[-2:] == [lab.name, "harness"]
    return own in (None, lab.key)


def _first_notes(notes: list[str]) -> list[str]:
    """Return the first three distinct notes, and a count of the others."""
    distinct = [shorten(note, 300) for note in dict.fromkeys(notes)]
    return (
        distinct
        if len(distinct) <= 3
        else [*distinct[:3], f"Other files with problems: {len(distinct) - 3}."]
    )
