"""One day's page: the lesson's prose, with what each cell showed in the cell's place."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup
from nbformat import NotebookNode

from grader.answers import starter_cell
from grader.labs import Lab

from ..notebook import build, listing, quiz
from .draft import Draft
from .editor.placing import Editor
from .recording import Output, Recording, Script

_FROM_LAB_TOML = ("hint", "quiz")  # these are prose, so they are drawn afresh and never recorded


class Lesson:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._cells = build.solved_notebook(lab, "page").cells
        self._run = [c for c in self._cells if c.cell_type == "code" and c.id not in _FROM_LAB_TOML]

    def script(self, samples: Sequence[dict[str, Any]]) -> Script:
        return Script(slug=self.lab.slug, cells=[cell.source for cell in self._run], samples=list(samples))

    def page(
        self,
        draft: Draft,
        recording: Recording,
        editor: Editor | None,
        week: Sequence[Lab],
        rewrite_links: Callable[[str], str],
    ) -> str:
        outputs = dict(zip((cell.id for cell in self._run), recording.outputs, strict=True))
        parts = (
            self._part(draft, cell, outputs.get(cell.id, Output()), editor, week, rewrite_links)
            for cell in self._cells
        )
        return "\n\n".join(parts)

    def _part(
        self,
        draft: Draft,
        cell: NotebookNode,
        output: Output,
        editor: Editor | None,
        week: Sequence[Lab],
        rewrite_links: Callable[[str], str],
    ) -> str:
        lab, shown = self.lab, Markup(output.html)
        match cell.id:
            case "goals":
                return draft.embed("goals", lab=lab, week=[] if lab.is_challenge else week)
            case "setup":
                return draft.embed("start", lab=lab, editor=editor)
            case "answer":
                hollow = listing.code(starter_cell(lab), f"harness/{lab.module}", "yours to write")
                return draft.embed("editor" if editor else "hollow", lab=lab, editor=editor, hollow=hollow)
            case "hint":
                return draft.embed("output", shown=quiz.hints(lab))
            case "quiz":
                return draft.embed("output", shown=quiz.quiz(lab), kind="quiz")
            case "checks" | "explain":
                return draft.embed(cell.id, lab=lab, editor=editor, shown=shown)
        if cell.cell_type == "markdown":
            # JupyterLab needs a dollar sign escaped, and Python-Markdown would show the backslash.
            return rewrite_links(cell.source.replace("\\$", "$"))
        if output.frames:
            printed = [draft.embed("output", shown=shown)] if shown else []
            return "\n\n".join([*printed, draft.player(output.frames)])
        if _is_demonstration(cell.source):
            return f"````python\n{cell.source}\n````\n\n{draft.embed('output', shown=shown, kind='printed')}"
        if "lab.source(" in cell.source:
            return draft.embed("output", shown=shown, kind="source")
        return draft.embed("output", shown=shown, kind="result", call=cell.source)


def _is_demonstration(source: str) -> bool:
    """Code that is there to be read, unlike a few calls that only ask the companion for a result."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # IPython's own syntax
        return True
    return source.count("\n") > 2 or not all(isinstance(each, ast.Assign | ast.Expr) for each in statements)
