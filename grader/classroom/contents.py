"""Opens one student's files, including nested archives, within the limits for one submission."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..documents import Document, read_document
from .files import Entry, unpacked
from .limits import (
    MAX_CELLS,
    MAX_FILE,
    MAX_FILES,
    MAX_NESTING,
    MAX_READ,
    MAX_VALUES,
    MB,
    ArchiveBudget,
    Refused,
)

_CODE_NAME = re.compile(r"\.(ipynb|py)\b", re.IGNORECASE)  # also "a.ipynb.txt" and "a.ipynb (1)"
_POSSIBLE_CODE_SUFFIXES = ("", ".txt", ".json")
_OTHER_ARCHIVES = (".rar", ".7z", ".xz", ".bz2", ".gz")


@dataclass(frozen=True)
class OpenedFile:
    """One file of a submission, with its cells or the reason why it was not read."""

    entry: Entry
    document: Document | None = None
    refusal: str = ""  # a sentence that says why there is no document
    # True for an unreadable notebook, which always needs a note. False for a PDF.
    could_hold_work: bool = True


def open_all(files: Iterable[Entry]) -> Iterator[OpenedFile]:
    """Yield the files one at a time, so that a submission needs only as much memory as its largest file."""
    return _Reader().open(files, nesting=0)


class _Reader:
    def __init__(self) -> None:
        self._bytes = self._files = self._others = 0
        self._budget = ArchiveBudget()

    def open(self, files: Iterable[Entry], nesting: int) -> Iterator[OpenedFile]:
        # Read notebooks first, so that other files do not use up the limits.
        for entry in sorted(files, key=lambda entry: not entry.name.lower().endswith(".ipynb")):
            if self._bytes > MAX_READ or self._files > MAX_FILES:
                limits = f"{MAX_FILES:,} files or {MAX_READ // MB} MB"
                yield OpenedFile(
                    Entry(("*",)), refusal=f"Reading stopped at {entry.path}: the limit is {limits}."
                )
                return
            try:
                yield from self._open(entry, nesting)
            except Refused as refusal:
                yield OpenedFile(entry, refusal=f"{entry.path} {refusal}.")
            except MemoryError:
                yield OpenedFile(entry, refusal=f"{entry.path} takes too much memory to read.")

    def _open(self, entry: Entry, nesting: int) -> Iterator[OpenedFile]:
        suffix = os.path.splitext(entry.name.lower())[1]
        if entry.is_archive:
            if nesting == MAX_NESTING:
                raise Refused(f"is inside {MAX_NESTING} other archives, which is the limit")
            self._files += 1
            with unpacked(entry, self._budget) as members:
                files = (each.inside(entry) for each in members if each.opener)
                yield from self.open(files, nesting + 1)
            self._bytes += entry.size if nesting else 0
        elif suffix in _OTHER_ARCHIVES:
            raise Refused(
                "is a type of archive that the grader cannot read. The student should submit a .zip"
            )
        elif _CODE_NAME.search(entry.name) or (suffix in _POSSIBLE_CODE_SUFFIXES and entry.size <= MAX_FILE):
            self._files += 1
            data = entry.read()
            self._bytes += len(data)
            if data.count(b",") + data.count(b"{") + data.count(b"[") > MAX_VALUES:
                if not _CODE_NAME.search(entry.name):
                    return  # a data file
                raise Refused(f"is over the limit of {MAX_VALUES:,} values. Clear its outputs")
            document = read_document(entry.name, data)
            if len(document.cells) > MAX_CELLS:
                raise Refused(f"is over the limit of {MAX_CELLS:,} cells")
            yield OpenedFile(entry, document)
        elif self._others < MAX_FILES:  # the notes list only the first few
            self._others += 1
            refusal = f"{entry.path} is not a notebook or a .py file."
            yield OpenedFile(entry, refusal=refusal, could_hold_work=False)
