"""What one student handed in for each day, and which attempt is graded if there are several."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..answers import MARKER, is_hollow
from ..attempts import Attempt, attempts_in, has_reference_body
from ..documents import Document
from ..labs import Lab, label_of
from ..problems import shorten
from .contents import Opened, open_all
from .files import Entry
from .limits import MAX_SECONDS, OutOfTime, time_limit
from .reading.written import written_answer

MAX_OTHERS = 3  # further attempts that are checked too, so that the note can give their scores
MAX_KEPT = 40
LATE = "Handed in late."
MAX_WRITTEN = 20_000

_LEFTOVERS = {".ipynb_checkpoints", "backups", ".virtual_documents", ".trash", ".history"}
_OF_THE_COURSE = {"harness", "nightrun", "labs"}

Key = int | str  # a day's number, or a challenge's name


@dataclass(frozen=True)
class Found:
    attempt: Attempt
    where: str
    rank: tuple[float, ...]
    leftover: bool  # an autosave, a backup, or the copy that a later lab holds
    notice: str = ""  # about its file's encoding
    late: bool = False


@dataclass(frozen=True)
class Choice:
    graded: Found | None = None
    others: tuple[Found, ...] = ()
    notes: tuple[str, ...] = ()
    unreadable: bool = False  # nothing to grade, though something was handed in
    written: str = ""


@dataclass
class _Day:
    found: list[Found] = field(default_factory=list)
    written: list[tuple[tuple[float, ...], str]] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # files that may have held the answer
    useless: list[str] = field(default_factory=list)  # files that do not


def choose(files: Sequence[Entry], labs: Sequence[Lab]) -> dict[Key, Choice]:
    """Return a choice for each lab. Give all the labs, or a file of one day may be taken for another's."""
    days = {lab.key: _Day() for lab in labs}
    stopped = f"Reading this hand-in was stopped at the limit of {MAX_SECONDS} s of processor time."
    try:
        with time_limit():
            _sort_into(days, files, labs)
    except OutOfTime:  # what was found until then is still graded
        for day in days.values():
            day.refusals.insert(0, stopped)
    try:
        with time_limit():
            choices = {lab.key: _choose(lab, days[lab.key], days) for lab in labs}
    except OutOfTime:
        return dict.fromkeys(days, Choice(notes=(stopped,), unreadable=True))
    if files and not any(choice.graded or choice.notes for choice in choices.values()):
        notes = _some([f"{file.path} holds no answer." for file in files])
        return dict.fromkeys(days, Choice(notes=tuple(notes), unreadable=True))
    return choices


def _sort_into(days: dict[Key, _Day], files: Sequence[Entry], labs: Sequence[Lab]) -> None:
    for opened in open_all(files):
        named = lab_named(opened.entry.parts, labs)
        if opened.document is None:
            for day in [days[named]] if named else days.values():
                (day.refusals if opened.could_hold_work else day.useless).append(opened.refusal)
            continue
        own = _lab_of(opened.document, labs) or named
        held = [lab for lab in labs if _collect(days[lab.key], lab, opened, own, named)]
        if not held and (complaint := _complaint(opened, own)):
            for day in [days[own]] if own else days.values():
                (day.refusals if opened.document.damage else day.useless).append(complaint)
        elif held and named and named not in [lab.key for lab in held] and opened.document.is_notebook:
            days[named].useless.append(f"{opened.entry.path} holds {held[0].label}, not {label_of(named)}.")


def _collect(day: _Day, lab: Lab, opened: Opened, own: Key | None, named: Key | None) -> bool:
    entry, document = opened.entry, opened.document
    assert document
    folders = [part.lower() for part in entry.parts[:-1]]
    in_package = folders[-1:] in (["harness"], ["nightrun"]) and not document.is_notebook
    if in_package and entry.name != lab.module:
        return False
    if ("tests", "answers") in pairwise(folders):
        return False  # a clone of the course has right answers of its own
    if lab.is_challenge and not _may_answer_challenge(lab, folders, document, own):
        return False
    attempts = attempts_in(lab, document, is_that_day=own == lab.key)
    carried = in_package and named != lab.key
    if (
        in_package
        and (carried or lab.is_challenge)
        and attempts
        and _is_supplied(lab, attempts[0].source, named)
    ):
        return False
    leftover = (carried and named is not None) or not _LEFTOVERS.isdisjoint(folders)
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
        where = (
            entry.path
            + f", cell {attempt.cell}" * (len(attempts) > 1 or not attempt.labelled) * document.is_notebook
        )
        claimed = attempt.labelled or attempt.marked or not document.is_notebook
        rank = (attempt.tried, not leftover, entry.attempt, claimed, *file_rank, *attempt.rank)
        damaged = f" (a damaged notebook: {document.damage})" if document.damage else ""
        day.found.append(Found(attempt, where + damaged, rank, leftover, document.notice, entry.late))
    day.found[:] = sorted(day.found, key=lambda found: found.rank, reverse=True)[:MAX_KEPT]
    if (own == lab.key or (attempts and not own)) and (written := written_answer(lab, document)):
        day.written.append(((not leftover, entry.attempt, *file_rank), shorten(written, MAX_WRITTEN)))
    return bool(attempts)


def _choose(lab: Lab, day: _Day, days: dict[Key, _Day]) -> Choice:
    written = max(day.written)[1] if day.written else ""
    refusals = _some(day.refusals)
    if not day.found:
        anything = any(other.found for other in days.values())
        # A stray file with no day in its name does not make each day that is not done yet unreadable.
        own = set(day.useless) - set.intersection(*(set(other.useless) for other in days.values()))
        blamed = day.refusals or (own if anything else day.useless)
        useless = _some(day.useless) if blamed or len(day.useless) <= 3 else []  # not a workspace's files
        return Choice(notes=(*refusals, *useless), unreadable=bool(blamed), written=written)
    best, *rest = day.found
    distinct = {best.attempt.fingerprint(): best} if rest else {}
    for found in rest:
        if found.attempt.tried:
            distinct.setdefault(found.attempt.fingerprint(), found)
    notes = [LATE] * best.late + refusals
    if best.attempt.tried:
        notes += _remarks(lab, best)
    elif not is_hollow(lab, best.attempt.source):
        notes.append(f"Graded {best.where}.")
    return Choice(best, tuple(distinct.values())[1:], tuple(notes), written=written)


def _remarks(lab: Lab, best: Found) -> list[str]:
    notes = [best.notice] if best.notice else []
    attempt = best.attempt
    if best.leftover:
        notes.append(f"The only attempt is an autosave, a backup or a later lab's copy: graded {best.where}.")
    elif attempt.repairs:
        notes.append(f"Graded {best.where}: {'; '.join(attempt.repairs)}.")
    elif "damaged" in best.where or (", cell " in best.where and not (attempt.labelled or attempt.marked)):
        notes.append(f"Graded the attempt in {best.where}.")
    if has_reference_body(lab, attempt.source):
        notes.append("The function is identical to the public reference answer.")
    return notes


def _is_supplied(lab: Lab, source: str, named: Key | None) -> bool:
    """Whether this is the course's own file, standing in for a day that was not passed."""
    is_cell = MARKER in source or "from harness" in source
    return not is_cell and (named not in (None, lab.key) or has_reference_body(lab, source))


def _complaint(opened: Opened, day: Key | None) -> str:
    assert opened.document
    path = opened.entry.path
    if opened.document.damage:
        return f"{path} cannot be read: {opened.document.damage}."
    in_lab = not _OF_THE_COURSE.isdisjoint(opened.entry.parts[:-1])
    if opened.document.is_notebook or (path.lower().endswith(".py") and not in_lab):
        return f"{path} does not define {f'the {label_of(day)}' if day else 'any day’s'} function."
    return ""


def lab_named(parts: Sequence[str], labs: Sequence[Lab]) -> Key | None:
    """The day that a path names, the innermost name first, or else the challenge."""
    for part in reversed(parts):
        found = re.search(r"(?<![a-z])day[-_ ]?(\d{1,3})(?!\d)", part, re.IGNORECASE)
        if found and any(lab.key == int(found[1]) for lab in labs):
            return int(found[1])
    spelled = re.sub(r"[^a-z]+", "-", "/".join(["", *parts, ""]).lower())
    named = (
        lab for lab in labs if (lab.is_challenge and f"-{lab.name}-" in spelled) or [*parts] == [lab.module]
    )
    return next((lab.key for lab in named), None)


def _lab_of(document: Document, labs: Sequence[Lab]) -> Key | None:
    """The lab that a lesson sets up, whatever its file is called."""
    names = [name for cell in document.cells for name in re.findall(r"open_lab\(\W*([\w-]+)", cell.source)]
    return next((lab.key for name in names for lab in labs if lab.name == name), None)


def _may_answer_challenge(lab: Lab, folders: list[str], document: Document, own: Key | None) -> bool:
    """A challenge's function has a plain name, which the course's own files and other lessons use too."""
    if not document.is_notebook and not _OF_THE_COURSE.isdisjoint(folders):
        return folders[-2:] == [lab.name, "harness"]
    return own in (None, lab.key)


def _some(notes: list[str]) -> list[str]:
    distinct = [shorten(note, 300) for note in dict.fromkeys(notes)]
    return (
        distinct if len(distinct) <= 3 else [*distinct[:3], f"The same for {len(distinct) - 3} more files."]
    )
