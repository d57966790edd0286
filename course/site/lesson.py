"""Turns a lesson into a page: the prose is kept, and each code cell is replaced by its output."""

import ast
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbformat import NotebookNode

from grader.answers import starter_cell
from grader.labs import Lab
from grader.translation import ENGLISH

from ..building import build
from ..notebook import listing, quiz
from .draft import Draft
from .editor.embedding import Editor
from .mystery import translated_mystery
from .recording import Output, Recording, Script

_FROM_LAB_TOML = ("hint", "quiz")  # these are prose, so each build renders them again


class Lesson:
    """Provides a lesson's cells to run, and builds its page from their outputs."""

    def __init__(self, lab: Lab, cache: Path) -> None:
        self.lab = lab
        self.cache = cache  # the folder that keeps the lesson's results
        self._cells = build.solved_notebook(lab, "page").cells
        self._code_cells = [c for c in self._cells if c.cell_type == "code" and c.id not in _FROM_LAB_TOML]

    def script(self, samples: Sequence[dict[str, Any]]) -> Script:
        """Return the code cells to run, with the extra widget settings to record."""
        return Script(
            slug=self.lab.slug, cells=[cell.source for cell in self._code_cells], samples=list(samples)
        )

    def prose(self) -> str:
        """Return the English Markdown of the lesson, without its code cells."""
        return "\n\n".join(cell.source for cell in self._cells if cell.cell_type == "markdown")

    def page(
        self,
        draft: Draft,
        recording: Recording,
        editor: Editor | None,
        week: Sequence[Lab],
        rewrite_links: Callable[[str], str],
    ) -> str:
        """Return the page's Markdown, in the draft's language."""
        outputs = dict(zip((cell.id for cell in self._code_cells), recording.outputs, strict=True))
        cells = self._cells
        if draft.translation.language != ENGLISH:
            cells = build.solved_notebook(self.lab, "page", draft.translation).cells
            for cell in (cell for cell in cells if cell.source == "lab.mystery()"):
                outputs[cell.id] = translated_mystery(self.lab, draft.translation, self.cache)
        parts = (
            self._render_cell(draft, cell, outputs.get(cell.id, Output()), editor, week, rewrite_links)
            for cell in cells
        )
        return "\n\n".join(parts)

    def _render_cell(
        self,
        draft: Draft,
        cell: NotebookNode,
        output: Output,
        editor: Editor | None,
        week: Sequence[Lab],
        rewrite_links: Callable[[str], str],
    ) -> str:
        """Return the Markdown for one cell."""
        lab, shown, translation = self.lab, Markup(output.html), draft.translation
        match cell.id:
            case "goals":
                return draft.embed("goals", lab=translation.lab(lab), week=[] if lab.is_challenge else week)
            case "setup":
                return draft.embed("start", lab=lab, editor=editor)
            case "answer":
                aside = translation.translate("you write this")
                hollow = listing.code(starter_cell(lab), f"harness/{lab.module}", aside)
                return draft.embed("editor" if editor else "hollow", lab=lab, editor=editor, hollow=hollow)
            case "hint":
                return draft.embed("output", shown=quiz.hints(lab, translation))
            case "quiz":
                return draft.embed("output", shown=quiz.quiz(lab, translation), kind="quiz")
            case "checks" | "explain":
                return draft.embed(cell.id, lab=lab, editor=editor, shown=shown)
        if cell.cell_type == "markdown":
            # JupyterLab needs a dollar sign escaped, and Python-Markdown would show the backslash.
            return rewrite_links(cell.source.replace("\\$", "$"))
        if output.frames:
            printed = [draft.embed("output", shown=shown)] if shown else []
            return "\n\n".join([*printed, draft.player(output.frames)])
        uses_answer = not _names_in(cell.source).isdisjoint(lab.functions)
        if _is_demonstration(cell.source):
            result = draft.embed("output", shown=shown, kind="printed", uses_answer=uses_answer)
            return f"````python\n{cell.source}\n````\n\n{result}"
        if "lab.source(" in cell.source:
            return draft.embed("output", shown=shown, kind="source")
        return draft.embed("output", shown=shown, kind="result", call=cell.source, uses_answer=uses_answer)


def _names_in(source: str) -> set[str]:
    try:
        return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    except SyntaxError:  # IPython's own syntax
        return set()


def _is_demonstration(source: str) -> bool:
    """Return whether the cell is code for the reader to study, and not just a few calls that get a result."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # IPython's own syntax
        return True
    return source.count("\n") > 2 or not all(isinstance(each, ast.Assign | ast.Expr) for each in statements)
