"""Finds a day's written question, and a student's answer to it, in whichever cells the student used."""

import ast
import itertools
import re
from functools import cache
from pathlib import Path

from ...documents import Document, SavedCell, read_document
from ...labs import Lab, data_root
from ...repairs import parse

MAX_CELLS = 12
_LESSON_ID = re.compile(r"[0-9a-f]{10}(-\d+)?|goals|setup|answer|checks|hint|quiz")

# A notebook records its own question and placeholder, as `SavedCell.given`. These English texts are for
# notebooks without that record: those from releases 9bb60f7 and d98a36f, and those that lost their metadata.
_QUESTION_PREFIX = "**Explain why.**"
_PLACEHOLDER = re.compile(
    r"\*?Double-click here, and replace this line with your answer\.\*?|YOUR ANSWER HERE"
)
_RELEASED_NEXT = "## How real products do it"


def notebook_of(lab: Lab) -> Path:
    return data_root() / "notebooks" / f"{lab.slug}.ipynb"


def question(lab: Lab) -> str:
    """Return the written question from the learner's notebook, in Markdown."""
    pairs = itertools.pairwise(_lesson(lab))
    asked = next((cell.source for cell, following in pairs if "explain" in following.labels), "")
    return " ".join(asked.rpartition(_QUESTION_PREFIX)[2].split())


def written_answer(lab: Lab, document: Document) -> str:
    """Return all the text that the student wrote between the question and the lesson's next cell."""
    if not (lab.written_points and document.is_notebook):
        return ""
    cells, parts = document.cells, dict[int, str]()
    known = {_first_line(cell) for cell in _lesson(lab) if "explain" not in cell.labels} | {_RELEASED_NEXT}

    def is_new(cell: SavedCell) -> bool:
        is_lessons = _first_line(cell) in known or any(map(_LESSON_ID.fullmatch, cell.labels))
        return "explain" in cell.labels or not is_lessons

    for at, cell in enumerate(cells):
        if "explain" in cell.labels:
            parts[at] = cell.source
        elif not cell.is_code and (cell.given or _QUESTION_PREFIX in cell.source):
            parts.setdefault(at, _after_question(lab, cell))
        else:
            continue
        following = itertools.takewhile(is_new, cells[at + 1 : at + 1 + MAX_CELLS])
        parts |= {place: each.source for place, each in enumerate(following, at + 1) if _is_prose(each)}
    texts = (_without_placeholder(parts[at], cells[at]) for at in sorted(parts))
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _without_placeholder(text: str, cell: SavedCell) -> str:
    if cell.given:
        text = text.replace(cell.given, "").replace(cell.given.strip("*"), "")
    return _PLACEHOLDER.sub("", text).strip()


def _after_question(lab: Lab, cell: SavedCell) -> str:
    """Return what was typed into the question's own cell."""
    if cell.given and cell.given in cell.source:
        return cell.source.partition(cell.given)[2]
    text = cell.source.partition(_QUESTION_PREFIX)[2] or cell.source
    if asked := re.match(r"\s*" + r"\s+".join(map(re.escape, question(lab).split())), text):
        return text[asked.end() :]
    return text.strip().partition("\n\n")[2]  # the question was reworded, but is still one paragraph


def _is_prose(cell: SavedCell) -> bool:
    """Return whether the cell contains prose.

    A new cell is a code cell by default, so some students answer there, as plain text, a comment or a string.
    """
    if not cell.is_code or (tree := parse(cell.source)) is None:
        return not cell.is_code or not cell.source.lstrip().startswith(("%", "!"))
    return all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in tree.body)


def _first_line(cell: SavedCell) -> str:
    return cell.source.strip().partition("\n")[0]


@cache
def _lesson(lab: Lab) -> tuple[SavedCell, ...]:
    path = notebook_of(lab)
    return read_document(path.name, path.read_bytes()).cells
