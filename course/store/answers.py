"""Reads and writes a lab's history file, and collects the learner's texts that are not yet in the history.

The answer file always contains the current answer. This module never replaces that file or the notebook. Code
that replaces them must first call `collect_work` and `write_work`.
"""

import json
import re
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.answers import starter_cell
from grader.labs import Lab
from grader.old_imports import upgrade_imports
from grader.writing import write_atomically

from .cells import ANSWER, EXPLANATION
from .files import WorkspaceError, fingerprint, read_if_present, require_known_format
from .history import History, LabWork, Origin, Version, same_text, timestamp
from .lab_copy import answer_path, module_name
from .notebook_copy import notebook_path, written_cells
from .progress import FOLDER, DayProgress

VERSION = 1
# Matches a call that the learner types into the answer cell to restore a version. It is not an answer.
RESTORE_CALL = re.compile(r"\s*(#.*\n\s*)*lab\.(restore|undo)\([\d ]*\)\s*")


def history_folder(root: Path) -> Path:
    return root / FOLDER / "history"


def _history_file(root: Path, slug: str) -> Path:
    return history_folder(root) / f"{slug}.json"


def stored_slugs(root: Path) -> list[str]:
    """Return the slug of every lab that has a history file, in sorted order."""
    folder = history_folder(root)
    return sorted(path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.json"))


def read_work(root: Path, slug: str) -> LabWork | None:
    """Return the work in the lab's history file, or None if there is no such file."""
    path = _history_file(root, slug)
    data = read_if_present(path)
    if data is None:
        return None
    try:
        fields = json.loads(data)
        require_known_format(path, fields.pop("version"), VERSION)
        answer, explanation = _history(**fields.pop("answer")), _history(**fields.pop("explanation"))
        return LabWork(answer, explanation, **fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise WorkspaceError(
            f"{path} is damaged ({error}). Nothing was changed, and your current answer is still in labs/. "
            "Move the damaged file out of the workspace, and run the command or the cell again."
        ) from error


def _history(versions: list[dict[str, Any]], current: int | None, passed: int | None) -> History:
    return History([Version(**fields) for fields in versions], current, passed)


def write_work(root: Path, slug: str, work: LabWork) -> None:
    """Store the work if it has changed. No file is written for a lab that was never started."""
    if work != (read_work(root, slug) or LabWork()):
        text = json.dumps({"version": VERSION} | asdict(work), indent=1, ensure_ascii=False)
        write_atomically(_history_file(root, slug), text.encode() + b"\n")


def stored_work(root: Path, lab: Lab, day: DayProgress) -> LabWork:
    """Return the lab's stored work. If there is no history file, build the work from the older format."""
    return read_work(root, lab.slug) or _migrate_old_work(root, lab, day)


def _migrate_old_work(root: Path, lab: Lab, day: DayProgress) -> LabWork:
    """Build a history from progress format 1: the backups, the passed answer and the last answer that ran."""
    history = History()

    def add(text: str | None, time: str | None = None) -> int | None:
        if text is None or not is_learner_text(lab, day, text):
            return None
        return history.add(upgrade_imports(lab, text), Origin.EARLIER, time)

    if day.files:  # in a new workspace there is nothing to look for
        pattern = f"{'[0-9]' * 8}-{'[0-9]' * 6}-{'?' * 8}-{lab.module}"
        backups = (root / "backups" / lab.slug).glob(pattern)
        for path in sorted(backups, key=lambda path: (path.name[:15], path.stat().st_mtime_ns)):
            made = datetime.strptime(path.name[:15], "%Y%m%d-%H%M%S").astimezone()
            add(path.read_text("utf-8-sig", errors="replace"), timestamp(made))
    history.passed = add(day.passed)
    history.current = add(day.saved or day.passed)
    return LabWork(history, hints=day.hints)


def collect_work(root: Path, lab: Lab, day: DayProgress) -> LabWork:
    """Return the stored work, with any new texts from the saved notebook and the answer file added."""
    work = stored_work(root, lab, day)
    notebook = read_if_present(notebook_path(root, lab))
    cells = written_cells(lab, notebook or b"")
    for text in cells[ANSWER]:
        if is_learner_text(lab, day, text):
            work.answer.add(upgrade_imports(lab, text), Origin.SAVED)
    if text := "\n\n".join(cells[EXPLANATION]):
        work.explanation.current = work.explanation.add(text, Origin.SAVED)
    if (data := read_if_present(answer_path(root, lab))) is not None:
        text = data.decode("utf-8-sig", errors="replace")
        set_current(work.answer, lab, day, text, Origin.FILE)
    return work


def set_current(history: History, lab: Lab, day: DayProgress, text: str, origin: Origin) -> None:
    """Add the text to the history and make it current. If it is only the starter, no version is current."""
    history.current = (
        history.add(upgrade_imports(lab, text), origin) if is_learner_text(lab, day, text) else None
    )


def is_learner_text(lab: Lab, day: DayProgress, text: str) -> bool:
    """Return whether the learner wrote this text.

    A starter from any release, an empty text and a call to `lab.restore` do not count.
    """
    is_starter = same_text(text, starter_cell(lab))
    was_starter = fingerprint(text.strip()) == day.files.get(module_name(lab))
    return not (is_starter or was_starter or same_text(text, "") or RESTORE_CALL.fullmatch(text))
