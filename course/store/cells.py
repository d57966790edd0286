"""A notebook as a list of cells, and carrying a learner's work into a newer edition of it.

It changes them as plain JSON, since nbformat is slow to import. `grader/documents.py` reads each cell.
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
    saved = read_cell(cell)
    return saved.labels[0] if saved.labels else fingerprint(saved.source)


@dataclass(frozen=True)
class Edition:
    """What the course shipped as one notebook. It tells a learner's edits from the course's own changes."""

    id: str
    cells: dict[str, str]  # the fingerprint of each cell's text


@dataclass(frozen=True)
class Notebook:
    document: dict[str, Any]

    @classmethod
    def parse(cls, data: bytes) -> Self | None:
        """The notebook in `data`, or None if it is not one."""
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

    def stamped(self) -> "Notebook":
        """Return the notebook with its present content recorded as its edition.

        The record is inside the file, so the two agree whenever and by whom the file is written.
        """
        edition = Edition(fingerprint(self.to_bytes()), self.fingerprints())
        return Notebook(
            self.document | {"metadata": self.document["metadata"] | {"nightrun": asdict(edition)}}
        )

    def edition(self) -> Edition | None:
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
        """Return the notebook with these texts, by label. Any further cell with such a label is dropped."""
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


def carry_over(old: Notebook, shipped: Mapping[str, str], new: Notebook) -> Notebook:
    """`new`, with the work that the learner did in `old`, whose cells began as `shipped`.

    Their answers replace the blank ones. Their own cells follow the cell that they followed before. An
    edit to one of the course's cells stays if that cell is not locked and the new edition left it alone.
    """
    cells = new.cells
    own: dict[int, list[Cell]] = {}
    position = -1
    seen: set[str] = set()
    for cell in old.cells:
        key = _key(cell)
        # A pasted copy of a graded cell has its grade id too, and is the learner's own.
        from_course = key in shipped and key not in seen
        seen.add(key)
        edited = fingerprint(_text(cell)) != shipped.get(key)
        match = _successor(cell, shipped[key], new, position) if from_course else None
        if match is not None:
            position = match
            if edited and not _grading(cell).get("locked"):
                cells[match] = cells[match] | {"source": cell["source"]}
        elif not from_course or (edited and _grading(cell).get("solution")):
            own.setdefault(position, []).append(_as_own(cell, new))
    merged = own.get(-1, [])
    for index, cell in enumerate(cells):
        merged += [cell, *own.get(index, [])]
    return Notebook(new.document | {"cells": merged})


def _successor(cell: Cell, began_as: str, new: Notebook, after: int) -> int | None:
    """Where `new` has this cell: graded cells go by name, and others by text, as their ids may shift."""
    if _grading(cell):
        found = [index for index, other in enumerate(new.cells) if _key(other) == _key(cell)]
    else:
        found = [index for index, other in enumerate(new.cells) if fingerprint(_text(other)) == began_as]
    return next((index for index in found if index > after), found[0] if found else None)


def _as_own(cell: Cell, new: Notebook) -> Cell:
    """The cell, with nothing left that clashes with one of the course's."""
    metadata = {name: value for name, value in cell.get("metadata", {}).items() if name != "nbgrader"}
    taken = {other.get("id") for other in new.cells}
    name = cell.get("id")
    if name is None or name in taken:
        name = "own-" + fingerprint(f"{name}{_text(cell)}")
    return cell | {"metadata": metadata, "id": name}
