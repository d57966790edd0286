"""Puts a hand-in's graded cells back in order before nbgrader reads it.

`course nbgrader` copies this file into the course's folder, where nbgrader_config.py loads it. It imports
nothing of Nightrun's, since only the notebooks' kernel need have that installed.
"""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.preprocessors.base import Preprocessor

Cell = Any


class RestoreCells(Preprocessor):
    """Left alone, nbgrader scores a deleted checks cell 0, and stops the whole batch at a split cell."""

    enabled = True

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        about, folders = resources["nbgrader"], self.config.CourseDirectory
        release = Path(folders.root, folders.get("release_directory", "release"), about["assignment"])
        path = release / f"{about['notebook']}.ipynb"
        if path.exists():
            restore(nb.cells, nbformat.read(path, as_version=4).cells)  # type: ignore[no-untyped-call]
        return nb, resources


def restore(cells: list[Cell], released: list[Cell]) -> None:
    originals = {name: cell for cell in released if (name := _grade_id(cell))}
    found: dict[str, Cell] = {}
    for cell in cells:
        labels = [_grade_id(cell), cell.get("id"), *cell.metadata.get("tags", [])]
        name = next((label for label in labels if label in originals), None)
        cell.metadata.pop("nbgrader", None)
        if name:
            # The checks find a second half or a copy by its tag, as `course grade` does.
            cell.metadata["tags"] = [name]
            found.setdefault(name, cell)
    for name, original in originals.items():
        if name not in found and name != "answer":  # the checks look for the function in any cell
            found[name] = copy.deepcopy(original)
            cells.insert(_place(cells, released, original), found[name])
        if name in found:
            found[name].metadata["nbgrader"] = copy.deepcopy(original.metadata["nbgrader"])
    if "explain" in found:
        _gather(cells, found["explain"], released)


def _place(cells: list[Cell], released: list[Cell], original: Cell) -> int:
    """The set-up goes first, the written answer below its question, and the checks last."""
    if _grade_id(original) == "setup":
        return 0
    question = released[released.index(original) - 1].source
    below = (at + 1 for at, cell in enumerate(cells) if cell.source == question)
    return next(below, len(cells)) if original.cell_type == "markdown" else len(cells)


def _gather(cells: list[Cell], written: Cell, released: Iterable[Cell]) -> None:
    """Moves text from new cells below into the written answer, or it would get 0 for "No response"."""
    lesson = {mark for cell in released if not _grade_id(cell) for mark in (cell.source, cell.id)}
    at = next(at for at, cell in enumerate(cells) if cell is written) + 1
    while at < len(cells) and cells[at].cell_type == "markdown":
        if cells[at].source in lesson or cells[at].get("id") in lesson or _grade_id(cells[at]):
            break
        if text := cells.pop(at).source.strip():
            written.source += f"\n\n{text}"


def _grade_id(cell: Cell) -> str | None:
    name: str | None = (cell.metadata.get("nbgrader") or {}).get("grade_id")
    return name
