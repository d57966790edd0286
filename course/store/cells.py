"""Edits a notebook's cells, and copies a learner's work into a newer edition of the notebook.

The notebook is handled as plain JSON, because nbformat is slow to import. `grader/documents.py` reads each
cell.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from grader.documents import read_cell

from .files import fingerprint

Cell = dict[str, Any]
ANSWER, EXPLANATION = "answer", "explain"  # the labels of the two cells that the learner writes in


def _text(cell: Cell) -> str:
    return read_cell(cell).source


def _grading(cell: Cell) -> dict[str, Any]:
    return dict(cell.get("metadata", {}).get("nbgrader", {}))


def _key(cell: Cell) -> str:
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
        return {_key(cell): fingerprint(_text(cell)) for cell in self.cells}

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

    def with_code_changed(self, change: Callable[[str], str]) -> "Notebook":
        cells = self.cells
        for at, cell in enumerate(cells):
            if cell.get("cell_type") == "code" and (text := change(_text(cell))) != _text(cell):
                cells[at] = cell | {"source": text.splitlines(keepends=True)}
        return Notebook(self.document | {"cells": cells})

    def text_of(self, label: str) -> str | None:
        return next((_text(cell) for cell in self.cells if _key(cell) == label), None)

    def with_texts(self, texts: Mapping[str, str]) -> "Notebook":
        """Return the notebook with these texts in the labelled cells.

        Duplicates of those cells are removed.
        """
        cells, filled = [], set[str]()
        for cell in self.cells:
            label = _key(cell)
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
    course's cells is kept if that cell is not locked and the new edition did not change it.
    """
    cells = new.cells
    learner_cells: dict[int, list[Cell]] = {}
    position = -1
    seen: set[str] = set()
    for cell in old.cells:
        key = _key(cell)
        # A pasted copy of a graded cell has its grade id too, and belongs to the learner.
        from_course = key in shipped and key not in seen
        seen.add(key)
        edited = fingerprint(_text(cell)) != shipped.get(key)
        match = _find_in_new(cell, shipped[key], new, position) if from_course else None
        if match is not None:
            position = match
            if edited and not _grading(cell).get("locked"):
                cells[match] = cells[match] | {"source": cell["source"]}
        elif not from_course or (edited and _grading(cell).get("solution")):
            learner_cells.setdefault(position, []).append(_as_learner_cell(cell, new))
    merged = learner_cells.get(-1, [])
    for index, cell in enumerate(cells):
        merged += [cell, *learner_cells.get(index, [])]
    return Notebook(new.document | {"cells": merged})


def _find_in_new(cell: Cell, original_fingerprint: str, new: Notebook, after: int) -> int | None:
    """Return the index of this cell in `new`, or None.

    Graded cells are matched by name. Other cells are matched by text, because their ids can change.
    """
    if _grading(cell):
        found = [index for index, other in enumerate(new.cells) if _key(other) == _key(cell)]
    else:
        found = [
            index
            for index, other in enumerate(new.cells)
            if fingerprint(_text(other)) == original_fingerprint
        ]
    return next((index for index in found if index > after), found[0] if found else None)


def _as_learner_cell(cell: Cell, new: Notebook) -> Cell:
    """Return the cell without its grading metadata, and with an id that no cell in `new` has."""
    metadata = {name: value for name, value in cell.get("metadata", {}).items() if name != "nbgrader"}
    taken = {other.get("id") for other in new.cells}
    name = cell.get("id")
    if name is None or name in taken:
        name = "own-" + fingerprint(f"{name}{_text(cell)}")
    return cell | {"metadata": metadata, "id": name}
