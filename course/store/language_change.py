"""Changes the language of a learner's notebook.

Only the course's prose is replaced. Code, the learner's own cells and the order of the cells do not change.
"""

from grader.translation import written_placeholders

from .cells import ANSWER, CONTRACT, EXPLANATION, Cell, Notebook, as_learner_cell, cell_key, cell_text

_TRANSLATED_OUTPUTS = ("lab.hints(", "lab.quiz(", "lab.mystery(")


def change_language(notebook: Notebook, before: Notebook, after: Notebook) -> Notebook:
    """Return the learner's notebook in another language.

    `before` and `after` are the course's notebook in the present language and in the wanted language.
    """
    originals = {cell_key(cell): cell_text(cell) for cell in before.cells if cell["cell_type"] == "markdown"}
    keys = {text: key for key, text in originals.items()}  # an editor may have given a cell a new id
    wanted = {cell_key(cell): cell for cell in after.cells}
    cells = []
    for cell in notebook.cells:
        key = cell_key(cell) if cell_key(cell) in originals else keys.get(cell_text(cell), cell_key(cell))
        if key == CONTRACT:  # only what the learner typed is kept, and the new contract is added below
            supplied = originals.get(CONTRACT) or after.text_of(CONTRACT) or ""
            if typed := _replace_prose(cell_text(cell), supplied, "").strip():
                cells.append(as_learner_cell(_with_text(cell, typed), notebook))
        elif key not in originals:
            cells.append(_without_translated_output(cell))
        elif key == EXPLANATION and cell_text(cell).strip() not in written_placeholders():
            cells.append(cell)
        else:
            cells.append(_translated(cell, originals[key], wanted[key]))
    if CONTRACT in wanted:
        above = next((at for at, cell in enumerate(cells) if cell_key(cell) == ANSWER), len(cells))
        cells.insert(above, wanted[CONTRACT])
    metadata = notebook.document.get("metadata", {}) | {"nightrun": after.document["metadata"]["nightrun"]}
    return Notebook(notebook.document | {"cells": cells, "metadata": metadata})


def _translated(cell: Cell, original: str, wanted: Cell) -> Cell:
    """Return one of the course's cells with the wanted text, and with anything that the learner typed."""
    text, new = cell_text(cell), cell_text(wanted)
    text = new if text.strip() in written_placeholders() else _replace_prose(text, original, new)
    return _with_text(cell, text) | {"metadata": cell.get("metadata", {}) | wanted["metadata"]}


def _replace_prose(text: str, original: str, new: str) -> str:
    """Return `text` with `new` in place of `original`.

    If the learner typed in the middle of the original, the paragraphs that differ from it follow `new`.
    """
    if original in text:
        return text.replace(original, new, 1)
    if new and new in text:  # the notebook lost its metadata, and is in the wanted language already
        return text
    supplied = {paragraph.strip() for paragraph in original.split("\n\n")}
    typed = [paragraph for paragraph in text.split("\n\n") if paragraph.strip() not in supplied]
    return "\n\n".join([new, *typed])


def _with_text(cell: Cell, text: str) -> Cell:
    return cell | {"source": text.splitlines(keepends=True)}


def _without_translated_output(cell: Cell) -> Cell:
    """Return the cell, without its output if that output is in the previous language."""
    if cell.get("cell_type") == "code" and cell_text(cell).startswith(_TRANSLATED_OUTPUTS):
        return cell | {"outputs": [], "execution_count": None}
    return cell
