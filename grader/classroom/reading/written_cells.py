"""Finds the written answer among a notebook's cells, in whichever cells the student used.

`course nbgrader` copies this file into the course folder, so it imports only the standard library.
"""

import ast
import itertools
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

MAX_CELLS = 12  # after the question, or after the cell for the answer
MAX_CODE = 200_000  # characters in a cell that is parsed

_HASHED_ID = re.compile(r"[0-9a-f]{10}(-\d+)?")  # the id of a lesson's cell, in any release
_LABEL = re.compile(r"\*\*.+?\*\*[^\w\s]?")  # the bold words that start a question, and a colon after them


class Cell(Protocol):
    """The parts of a `grader.documents.SavedCell`."""

    @property
    def source(self) -> str: ...
    @property
    def is_code(self) -> bool: ...
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def given(self) -> str: ...


@dataclass(frozen=True)
class Wording:
    """The text that the course supplies in one lab's notebooks, in every language.

    It is needed because an editor may drop a notebook's metadata and its cell ids.
    """

    questions: Sequence[str]
    placeholders: Sequence[str]
    first_lines: Sequence[str]  # of the lesson's cells
    ids: Sequence[str]


def written_parts(cells: Sequence[Cell], wording: Wording) -> dict[int, str]:
    """Return what the student wrote between the question and the lesson's next cell, by the cell's index."""

    def is_students(cell: Cell) -> bool:
        has_id = any(label in wording.ids or _HASHED_ID.fullmatch(label) for label in cell.labels)
        return "explain" in cell.labels or not (has_id or first_line(cell.source) in wording.first_lines)

    defined = cache(lambda: set(_defined_names(cells)))  # rarely needed, and slow in a long notebook
    parts: dict[int, str] = {}
    for at, cell in enumerate(cells):
        if "explain" in cell.labels:
            parts[at] = cell.source
        elif is_question(cell, wording):
            parts.setdefault(at, _after_question(cell, wording))
        else:
            continue
        following = enumerate(itertools.takewhile(is_students, cells[at + 1 : at + 1 + MAX_CELLS]), at + 1)
        parts |= {place: each.source for place, each in following if _is_prose(each, defined)}
    return {at: _without_placeholder(parts[at], cells[at], wording) for at in sorted(parts)}


def joined(parts: Mapping[int, str]) -> str:
    """Return the parts as one answer, without the empty ones and the repeated ones."""
    return "\n\n".join(dict.fromkeys(filter(None, parts.values())))


def is_question(cell: Cell, wording: Wording) -> bool:
    """Return whether this is the cell that asks the written question."""
    if cell.is_code or "explain" in cell.labels:
        return False
    labels = (split_question(question)[0] for question in wording.questions)
    return bool(cell.given) or any(label and label in cell.source for label in labels)


def split_question(question: str) -> tuple[str, str]:
    """Return the question's label, such as `**Explain why.**`, and the text after the label."""
    label = _LABEL.match(question)
    return (label[0], question[label.end() :]) if label else ("", question)


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _after_question(cell: Cell, wording: Wording) -> str:
    """Return what was typed into the question's own cell."""
    texts = (split_question(question)[1].split() for question in wording.questions)
    matches = (re.search(r"\s+".join(map(re.escape, words)), cell.source) for words in texts if words)
    ends = [match.end() for match in matches if match]
    if cell.given and cell.given in cell.source:
        ends.append(cell.source.index(cell.given) + len(cell.given))
    if ends:
        return cell.source[max(ends) :]
    # The question was reworded, but is still one paragraph that starts with its label.
    start = max([0, *(cell.source.find(split_question(question)[0]) for question in wording.questions)])
    return cell.source[start:].strip().partition("\n\n")[2]


def _without_placeholder(text: str, cell: Cell, wording: Wording) -> str:
    """Remove each placeholder from the text, with or without the asterisks around it."""
    for placeholder in filter(None, (cell.given, *wording.placeholders)):
        words = placeholder.strip("*")
        for form in (placeholder, f"*{words}", f"{words}*", words) if words != placeholder else (words,):
            text = text.replace(form, "")
    return text.strip()


def _is_prose(cell: Cell, defined: Callable[[], set[str]]) -> bool:
    """Return whether the cell contains prose.

    A new cell is a code cell by default, so some students answer there, as plain text, a comment or a string.
    """
    if not cell.is_code:
        return True
    if (tree := _parse(cell.source)) is None:
        return not cell.source.lstrip().startswith(("%", "!"))
    if all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in tree.body):
        return True
    # In a language without spaces, a whole sentence is a valid name. But the notebook never defines it.
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    unusual = {name.id for name in names if isinstance(name.ctx, ast.Load) and not name.id.isascii()}
    return bool(unusual and unusual - defined())


def _defined_names(notebook: Sequence[Cell]) -> Iterator[str]:
    """Yield the names that are defined in the code cells that have more than ASCII text."""
    trees = (_parse(cell.source) for cell in notebook if cell.is_code and not cell.source.isascii())
    for node in itertools.chain.from_iterable(map(ast.walk, filter(None, trees))):
        match node:
            case (
                ast.Name(id=name, ctx=ast.Store())
                | ast.arg(arg=name)
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.alias(asname=str(name))
            ):
                yield name


def _parse(source: str) -> ast.Module | None:
    """Return the syntax tree of the source, or None if the source is invalid or too long."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source) if len(source) <= MAX_CODE else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
