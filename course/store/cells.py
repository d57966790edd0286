"""Edits a notebook's cells, and copies a learner's work into a newer edition of the notebook.

The notebook is handled as plain JSON, because nbformat is slow to import. `grader/documents.py` reads each
cell.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from grader.documents import read_cell
from grader.translation import ENGLISH

from .files import fingerprint

Cell = dict[str, Any]
ANSWER, EXPLANATION = "answer", "explain"  # the labels of the two cells that the learner writes in
CONTRACT = "contract"  # the id of the cell that only a translated notebook has
_RELEASED_QUESTION = "**Explain why.**"  # starts the written question in notebooks that do not record it


def cell_text(cell: Cell) -> str:
    return read_cell(cell).source


def _grading(cell: Cell) -> dict[str, Any]:
    return dict(cell.get("metadata", {}).get("nbgrader", {}))


def cell_key(cell: Cell) -> str:
    """Return the key that identifies a cell: its first label, or else the fingerprint of its text."""
    saved = read_cell(cell)
    return saved.labels[0] if saved.labels else fingerprint(saved.source)


@dataclass(frozen=True)
class Edition:
    """One released version of a notebook.

    It is used to separate the learner's edits from the course's changes.
    """

    id: str
    cells: dict[str, str]  # the fingerprint of each cell's text


@dataclass(frozen=True)
class Notebook:
    """A notebook's JSON document. The methods that change it return a new notebook."""

    document: dict[str, Any]

    @classmethod
    def parse(cls, data: bytes) -> Self | None:
        """Return the notebook in `data`, or None if `data` is not a valid notebook."""
        try:
            notebook = cls(json.loads(data))
            notebook.fingerprints()
        except (ValueError, KeyError, TypeError, AttributeError):
            return None
        return notebook

    @property
    def cells(self) -> list[Cell]:
        return list(self.document["cells"])

    def fingerprints(self) -> dict[str, str]:
        return {cell_key(cell): fingerprint(cell_text(cell)) for cell in self.cells}

    def with_edition(self) -> "Notebook":
        """Return the notebook with its current content recorded as its edition.

        The edition is stored in the notebook's own metadata, so it is always written together with the cells.
        """
        edition = Edition(fingerprint(self.to_bytes()), self.fingerprints())
        metadata = self.document["metadata"]
        record = metadata.get("nightrun", {}) | asdict(edition)
        return Notebook(self.document | {"metadata": metadata | {"nightrun": record}})

    def edition(self) -> Edition | None:
        """Return the edition that is recorded in the notebook's metadata, or None."""
        match self.document:
            case {"metadata": {"nightrun": {"id": str(name), "cells": dict(cells)}}}:
                return Edition(name, cells)
        return None

    def language(self) -> str:
        """Return the code of the language that is recorded in the notebook's metadata."""
        match self.document:
            case {"metadata": {"nightrun": {"language": str(language)}}}:
                return language
        return ENGLISH

    def with_code_changed(self, change: Callable[[str], str]) -> "Notebook":
        cells = self.cells
        for at, cell in enumerate(cells):
            if cell.get("cell_type") == "code" and (text := change(cell_text(cell))) != cell_text(cell):
                cells[at] = cell | {"source": text.splitlines(keepends=True)}
        return Notebook(self.document | {"cells": cells})

    def text_of(self, label: str) -> str | None:
        return next((cell_text(cell) for cell in self.cells if cell_key(cell) == label), None)

    def with_texts(self, texts: Mapping[str, str]) -> "Notebook":
        """Return the notebook with these texts in the labelled cells.

        Duplicates of those cells are removed.
        """
        cells, filled = [], set[str]()
        for cell in self.cells:
            label = cell_key(cell)
            if label not in texts:
                cells.append(cell)
            elif label not in filled:
                cells.append(cell | {"source": texts[label].rstrip("\n").splitlines(keepends=True)})
                filled.add(label)
        return Notebook(self.document | {"cells": cells})

    def to_bytes(self) -> bytes:
        text = json.dumps(self.document, indent=1, sort_keys=True, ensure_ascii=False)
        return text.encode(errors="replace") + b"\n"


def merge_notebooks(old: Notebook, shipped: Mapping[str, str], new: Notebook) -> Notebook:
    """Return `new` with the learner's work from `old` copied into it.

    `shipped` has the fingerprints of the original cells of `old`. The learner's answers replace the blank
    answers. Each cell that the learner added stays after the same cell as before. An edit to one of the
    course's cells is kept if that cell is not locked and the new edition did not change it. If the
    learner typed into the written question, and the question has changed, the old cell is kept as theirs.
    """
    cells = new.cells
    learner_cells: dict[int, list[Cell]] = {}
    position = -1
    seen: set[str] = set()
    for cell in old.cells:
        key = cell_key(cell)
        # A pasted copy of a graded cell has its grade id too, and belongs to the learner.
        from_course = key in shipped and key not in seen
        seen.add(key)
        edited = fingerprint(cell_text(cell)) != shipped.get(key)
        match = _find_in_new(cell, shipped[key], new, position) if from_course else None
        if match is not None:
            position = match
            if edited and not _grading(cell).get("locked"):
                cells[match] = cells[match] | {"source": cell["source"]}
        elif not from_course or (edited and _may_contain_answer(cell)):
            learner_cells.setdefault(position, []).append(as_learner_cell(cell, new))
    merged = learner_cells.get(-1, [])
    for index, cell in enumerate(cells):
        merged += [cell, *learner_cells.get(index, [])]
    return Notebook(new.document | {"cells": merged})


def _may_contain_answer(cell: Cell) -> bool:
    saved = read_cell(cell)
    return bool(_grading(cell).get("solution") or saved.given or _RELEASED_QUESTION in saved.source)


def _find_in_new(cell: Cell, original_fingerprint: str, new: Notebook, after: int) -> int | None:
    """Return the index of this cell in `new`, or None.

    Graded cells are matched by name. Other cells are matched by text, because their ids can change.
    """
    if _grading(cell):
        found = [index for index, other in enumerate(new.cells) if cell_key(other) == cell_key(cell)]
    else:
        found = [
            index
            for index, other in enumerate(new.cells)
            if fingerprint(cell_text(other)) == original_fingerprint
        ]
    return next((index for index in found if index > after), found[0] if found else None)


def as_learner_cell(cell: Cell, new: Notebook) -> Cell:
    """Return the cell without its grading metadata, and with an id that no cell in `new` has."""
    metadata = {name: value for name, value in cell.get("metadata", {}).items() if name != "nbgrader"}
    taken = {other.get("id") for other in new.cells}
    name = cell.get("id")
    if name is None or name in taken:
        name = "own-" + fingerprint(f"{name}{cell_text(cell)}")
    return cell | {"metadata": metadata, "id": name}
