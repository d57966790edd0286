"""Reads a day's written question and a student's answer to it, in any of the course's languages."""

import itertools
import re
from functools import cache
from pathlib import Path

from ...answers import contract
from ...documents import Document, SavedCell, read_document
from ...labs import Lab, data_root
from ...translation import Translation, languages, load_translation, written_placeholder
from .released import released_texts
from .written_cells import Wording, first_line, joined, split_question, written_parts

_NBGRADER_PLACEHOLDER = "YOUR ANSWER HERE"


def notebook_of(lab: Lab) -> Path:
    return data_root() / "notebooks" / f"{lab.slug}.ipynb"


def question(lab: Lab, translation: Translation) -> str:
    """Return the written question from the learner's notebook, in Markdown and without its label."""
    return " ".join(split_question(_question_cell(lab, translation))[1].split())


def written_answer(lab: Lab, document: Document) -> str:
    """Return all the text that the student wrote between the question and the lesson's next cell."""
    if not (lab.written_points and document.is_notebook):
        return ""
    return joined(written_parts(document.cells, wording_of(lab)))


@cache
def wording_of(lab: Lab) -> Wording:
    """Return the text that the lab's notebook supplies, in every language and in the earlier releases."""
    released = released_texts()
    translations = [load_translation(language) for language in languages()]
    cells = [cell for cell in _lesson(lab) if "explain" not in cell.labels]
    questions = [*(_question_cell(lab, each) for each in translations), *released["questions"]]
    starts = [*questions, released["next_heading"]]
    for translation in translations:
        starts.append(translation.translate(contract(lab)))
        starts += [cell.source if cell.is_code else _translated_start(cell, translation) for cell in cells]
    return Wording(
        questions=tuple(filter(None, questions)),
        placeholders=(*map(written_placeholder, translations), _NBGRADER_PLACEHOLDER),
        first_lines=tuple(dict.fromkeys(map(first_line, starts))),
        ids=("goals", "setup", "contract", "answer", "checks", "hint", "quiz"),
    )


def _question_cell(lab: Lab, translation: Translation) -> str:
    pairs = itertools.pairwise(_lesson(lab))
    english = next((cell.source for cell, following in pairs if "explain" in following.labels), "")
    return translation.markdown(english)


def _translated_start(cell: SavedCell, translation: Translation) -> str:
    """Return the translation of the first section in a Markdown cell, or the English if it has none.

    The cell does not record where that section ends, so the end of each line is tried.
    """
    for start in reversed([*itertools.accumulate(cell.source.splitlines(keepends=True))]):
        for english in (start, start.replace("~~~", "```")):  # the builder changes the fences of some blocks
            if (translated := translation.translate(english)) != english:
                return translated
    # The notebook's builder adds some headings, and translates only their words.
    return re.sub(r"(?<=# ).+", lambda words: translation.translate(words[0]), first_line(cell.source))


@cache
def _lesson(lab: Lab) -> tuple[SavedCell, ...]:
    path = notebook_of(lab)
    return read_document(path.name, path.read_bytes()).cells
