"""Finds a lab's answer among the cells of a document. All commands that check a file use this module."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from nightrun.decoding import warn_once

from .answers import MARKER, is_hollow, reference_cell
from .documents import Document, SavedCell, read_document
from .labs import Lab
from .old_imports import upgrade_imports
from .problems import AnswerError
from .repairs import parse, repair, with_imports, without_lesson

MAX_CANDIDATES = 50  # cells per document. Each one must be parsed, and no learner has more attempts


@dataclass(frozen=True)
class Attempt:
    """A cell that may be the learner's answer."""

    source: str
    cell: int  # counted from 1
    tried: bool  # the cell defines the function, and the function has a body
    labelled: bool  # the cell's metadata says that it is the answer cell
    marked: bool  # the cell contains the MARKER line
    repairs: tuple[str, ...] = ()

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """Return a sort key. The answer cell ranks above a copy, unless only the copy was attempted."""
        return self.tried, self.labelled, self.marked, self.cell

    def fingerprint(self) -> str:
        """Return a text that is equal for two attempts that differ only in comments and layout."""
        tree = parse(self.source)
        try:
            return ast.dump(tree) if tree else self.source.strip()
        except RecursionError:
            return self.source


def read_answer(lab: Lab, path: Path) -> str:
    """Return the answer cell from a `.py` file or a notebook, without running anything."""
    if path.suffix.lower() not in (".py", ".ipynb"):
        raise AnswerError(f"{path} has the wrong file type. Use a .py file or an .ipynb notebook.")
    try:
        document = read_document(path.name, path.read_bytes())
    except OSError as error:
        raise AnswerError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    warn_once(document.notice)
    if attempts := attempts_in(lab, document):
        return attempts[0].source
    if document.damage:
        raise AnswerError(f"{path} is damaged: {document.damage}. Save it again.")
    if document.is_notebook:
        raise AnswerError(f"No cell of {path} defines `{lab.function}`. Is it the {lab.label} notebook?")
    if not (source := "".join(cell.source for cell in document.cells)):
        raise AnswerError(f"{path} is empty. Save your answer in it.")
    return source  # the checks will report what is wrong with the source


def attempts_in(lab: Lab, document: Document, is_that_day: bool = True) -> list[Attempt]:
    """Return the cells that could be the answer, with the best candidate first.

    Every day's answer cell has the same label. So the label alone is enough only if `is_that_day` says that
    the document belongs to this lab.
    """
    assigns = re.compile(rf"^{lab.function} *=", re.MULTILINE)
    by_def = rf"^[^\w\n#]{{0,80}}(?:async )?def[^\w\n]+{lab.function}\b"
    defines = re.compile(f"{by_def}|{assigns.pattern}", re.MULTILINE)
    candidates = [
        (number, cell)
        for number, cell in enumerate(document.cells, 1)
        if (is_that_day and _is_answer_cell(cell))
        or (lab.function in cell.source and defines.search(cell.source))
    ]
    candidates.sort(key=lambda candidate: not _is_answer_cell(candidate[1]))
    answer_cell = next((cell for _, cell in candidates if _is_answer_cell(cell)), None)
    found = []
    for number, cell in candidates[:MAX_CANDIDATES]:
        source, repairs = repair(cell.source)
        tree = parse(source)
        defined = bool((_definition(lab, tree) or assigns.search(source)) if tree else defines.search(source))
        if not (_is_answer_cell(cell) and is_that_day) and not (defined and (cell.is_code or tree)):
            continue  # prose that quotes the function, or a method of the same name
        if (trimmed := without_lesson(source, lab.function)) != source:
            source, repairs = trimmed, [*repairs, "the lesson's own code was left out"]
        if (
            answer_cell
            and answer_cell is not cell
            and (joined := with_imports(source, repair(answer_cell.source)[0])) != source
        ):
            source, repairs = joined, [*repairs, "the imports were taken from the answer cell"]
        if not cell.is_code:
            repairs.append("it was not a code cell")
        source = upgrade_imports(lab, source)
        tried = defined and not is_hollow(lab, source)
        found.append(
            Attempt(source, number, tried, "answer" in cell.labels, MARKER in cell.source, (*repairs,))
        )
    return sorted(found, key=lambda attempt: attempt.rank, reverse=True)


def has_reference_body(lab: Lab, source: str) -> bool:
    """Return whether the function has the reference's body, ignoring comments, layout and the docstring."""

    def body(text: str) -> list[str] | None:
        tree = parse(text)
        function = tree and _definition(lab, tree)
        if not function:
            return None
        statements = function.body if ast.get_docstring(function) is None else function.body[1:]
        return [ast.dump(each) for each in statements]

    try:
        return body(source) == body(reference_cell(lab))
    except RecursionError:
        return False


def _is_answer_cell(cell: SavedCell) -> bool:
    # A Markdown cell may quote the marker, but the lesson's Markdown never begins with it.
    marked = MARKER in cell.source if cell.is_code else cell.source.lstrip().startswith(MARKER)
    return marked or "answer" in cell.labels


def _definition(lab: Lab, tree: ast.Module) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    return next((node for node in reversed(functions) if node.name == lab.function), None)
