"""Finding a day's answer among a document's cells. Every way of checking a file chooses by this."""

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
from .repairs import mend, parse, with_preamble, without_lesson

MAX_CANDIDATES = 50  # cells of one document; nobody tries more often, and each costs a parse


@dataclass(frozen=True)
class Attempt:
    source: str
    cell: int  # counted from 1
    tried: bool  # it defines the function, with a body
    labelled: bool
    marked: bool
    repairs: tuple[str, ...] = ()

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """The answer cell beats a scratch copy of the function, unless only the copy was ever attempted."""
        return self.tried, self.labelled, self.marked, self.cell

    def fingerprint(self) -> str:
        """The same for two attempts that differ only in comments and layout."""
        tree = parse(self.source)
        try:
            return ast.dump(tree) if tree else self.source.strip()
        except RecursionError:
            return self.source


def read_answer(lab: Lab, path: Path) -> str:
    """The answer cell in a `.py` file or a notebook. Nothing is run."""
    if path.suffix.lower() not in (".py", ".ipynb"):
        raise AnswerError(f"{path} is neither a .py file nor an .ipynb notebook. Name one of those.")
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
    return source  # checking it says what is wrong with it


def attempts_in(lab: Lab, document: Document, is_that_day: bool = True) -> list[Attempt]:
    """The cells that could be the answer, best first.

    Every day's answer cell has the same label, so a label alone counts only if `is_that_day`.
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
    home = next((cell for _, cell in candidates if _is_answer_cell(cell)), None)
    found = []
    for number, cell in candidates[:MAX_CANDIDATES]:
        source, repairs = mend(cell.source)
        tree = parse(source)
        defined = bool((_definition(lab, tree) or assigns.search(source)) if tree else defines.search(source))
        if not (_is_answer_cell(cell) and is_that_day) and not (defined and (cell.is_code or tree)):
            continue  # prose that quotes the function, or a method of the same name
        if (trimmed := without_lesson(source, lab.function)) != source:
            source, repairs = trimmed, [*repairs, "the lesson's own code was left out"]
        if home and home is not cell and (joined := with_preamble(source, mend(home.source)[0])) != source:
            source, repairs = joined, [*repairs, "its imports were taken from the answer cell"]
        if not cell.is_code:
            repairs.append("it was not a code cell")
        source = upgrade_imports(lab, source)
        tried = defined and not is_hollow(lab, source)
        found.append(
            Attempt(source, number, tried, "answer" in cell.labels, MARKER in cell.source, (*repairs,))
        )
    return sorted(found, key=lambda attempt: attempt.rank, reverse=True)


def has_reference_body(lab: Lab, source: str) -> bool:
    """Whether the function's body is the reference's, but for comments, layout and the docstring."""

    def body(text: str) -> list[str] | None:
        tree = parse(text)
        function = tree and _definition(lab, tree)
        if not function:
            return None
        return [ast.dump(each) for each in function.body[ast.get_docstring(function) is not None :]]

    try:
        return body(source) == body(reference_cell(lab))
    except RecursionError:
        return False


def _is_answer_cell(cell: SavedCell) -> bool:
    # Prose may quote the marker, but does not begin with it.
    marked = MARKER in cell.source if cell.is_code else cell.source.lstrip().startswith(MARKER)
    return marked or "answer" in cell.labels


def _definition(lab: Lab, tree: ast.Module) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    return next((node for node in reversed(functions) if node.name == lab.function), None)
