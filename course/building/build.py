"""Builds three notebooks from one Markdown lesson: the learner's, a solved one, and nbgrader's source.

A translated notebook has the same cells as the English one, with the same ids and the same code. It also has
the exercise's contract as prose, above the answer cell.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from grader.answers import contract, reference_cell, starter_cell
from grader.checks import list_checks
from grader.labs import Lab, all_challenges
from grader.translation import ENGLISH, UNTRANSLATED, Translation, written_placeholder
from nightrun.core.types import HarnessError

from ..store.cells import CONTRACT, Notebook
from . import lesson_path
from .passages import FrontEnd, text_for
from .shown_code import with_translated_code

PLACEHOLDERS = ("goals", "setup", "answer", "checks", "hint", "quiz", "explain")
"""The tags of the empty cells that this module fills in. A lesson has one cell with each tag."""
_DAYS_ONLY = ("quiz", "explain")

_SETUP = """\
# Run this cell first, and again whenever you restart the kernel.
from course.notebook import open_lab, show

lab = open_lab("{slug}")"""
_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
_format: Any = nbformat  # its functions have no type annotations


def student_notebook(lab: Lab, translation: Translation = UNTRANSLATED) -> NotebookNode:
    """Return the notebook that a learner starts with, in which the exercise is hollow."""
    return _build(lab, starter_cell(lab), translation)


def student_notebook_text(lab: Lab, translation: Translation = UNTRANSLATED) -> str:
    """Return the text of the lab's file under `notebooks/`. Every call returns exactly the same text."""
    document = json.loads(_format.writes(student_notebook(lab, translation)))
    return Notebook(document).with_edition().to_bytes().decode()


def solved_notebook(
    lab: Lab, front_end: FrontEnd = "notebook", translation: Translation = UNTRANSLATED
) -> NotebookNode:
    """Return the notebook with the reference answer in its answer cell."""
    return _build(lab, reference_cell(lab), translation, front_end)


def source_notebook(lab: Lab, translation: Translation = UNTRANSLATED) -> NotebookNode:
    """Return the notebook for `nbgrader generate_assignment`, with the solution between delimiters."""
    starter, reference = starter_cell(lab).split("\n"), reference_cell(lab).split("\n")
    if lab.is_challenge:  # a challenge's solution also has helpers, so only the `raise` lines are delimited
        hollow = re.compile(r"^    raise NotImplementedError.*", re.MULTILINE)
        answer = hollow.sub(r"    ### BEGIN SOLUTION\n\g<0>\n    ### END SOLUTION", starter_cell(lab))
        return _build(lab, answer, translation)
    # The starter is the reference with the body replaced by a single line.
    first = next(at for at, (one, other) in enumerate(zip(starter, reference, strict=False)) if one != other)
    last = first + 1 + len(reference) - len(starter)
    body = ["    ### BEGIN SOLUTION", *reference[first:last], "    ### END SOLUTION"]
    return _build(lab, "\n".join([*reference[:first], *body, *reference[last:]]), translation)


def _build(lab: Lab, answer: str, translation: Translation, front_end: FrontEnd = "notebook") -> NotebookNode:
    """Build the lab's notebook, with `answer` in the answer cell."""
    cells = []
    ids: Counter[str] = Counter()
    for english, cell in _paired_cells(lab, front_end, translation):
        tags = list(cell.metadata.get("tags", []))
        role = next((tag for tag in tags if tag in PLACEHOLDERS), None)
        if role:
            built = _placeholder_cell(lab, role, answer, translation)
        else:
            make = _format.v4.new_code_cell if cell.cell_type == "code" else _format.v4.new_markdown_cell
            built = make(cell.source)
        if cell.cell_type == "code" and "lab.replay(" in cell.source:
            tags += ["widget", "replay"]
        if tags:
            built.metadata["tags"] = list(dict.fromkeys(tags))
        # A cell's id is a hash of its English, so editing one cell does not change the ids of other cells.
        name = role or hashlib.sha256(english.source.encode()).hexdigest()[:10]
        ids[name] += 1
        built["id"] = name if ids[name] == 1 else f"{name}-{ids[name]}"
        if role == "answer" and translation.language != ENGLISH:
            cells.append(_format.v4.new_markdown_cell(translation.translate(contract(lab)), id=CONTRACT))
        cells.append(built)
        if role == "explain":  # record the supplied text, so that the grader can find the student's own words
            for each in cells[-2:]:
                each.metadata["nightrun"] = {"given": each.source}
    for role in PLACEHOLDERS:
        if ids[role] != 1 and not (lab.is_challenge and role in _DAYS_ONLY):
            raise HarnessError(
                f'{lesson_path(lab)} has {ids[role]} cells tagged "{role}". It needs exactly one: '
                "see docs/authors.md."
            )
    notebook: NotebookNode = _format.v4.new_notebook(cells=cells, metadata=_format.from_dict(_METADATA))
    if translation.language != ENGLISH:
        notebook.metadata["nightrun"] = {"language": translation.language}
    return notebook


def _paired_cells(
    lab: Lab, front_end: FrontEnd, translation: Translation
) -> Iterator[tuple[NotebookNode, NotebookNode]]:
    """Return each cell of the English lesson together with its translation."""
    english = _lesson_cells(lab, front_end, UNTRANSLATED)
    translated = _lesson_cells(lab, front_end, translation) if translation.sections else english
    if [cell.cell_type for cell in english] != [cell.cell_type for cell in translated]:
        raise HarnessError(
            f"The translation of the {lab.label} lesson does not have the same cells as the English. "
            f"Run `course translate {translation.language}` to see which section differs."
        )
    return zip(english, translated, strict=True)


def _lesson_cells(lab: Lab, front_end: FrontEnd, translation: Translation) -> list[NotebookNode]:
    path = lesson_path(lab)
    try:
        lesson = translation.markdown(path.read_text(encoding="utf-8"))
        lesson = with_translated_code(lab, lesson, translation)
        text = text_for(front_end, "\n".join([lesson, *_closing_sections(lab, translation)]))
    except OSError as error:
        raise HarnessError(f"Cannot read the {lab.label} lesson, {path}: {error.strerror}.") from error
    except ValueError as error:
        raise HarnessError(f"Cannot read the {lab.label} lesson, {path}: {error}.") from error
    # jupytext would run a fenced block of shell as a cell. Only Python blocks may become code cells.
    fenced = r"^```(?!python\b)(\w+)\n.*?^```$"
    text = re.sub(fenced, lambda block: f"~~~{block[0][3:-3]}~~~", text, flags=re.MULTILINE | re.DOTALL)
    return list(jupytext.reads(text, {"extension": ".md", "split_at_heading": True}).cells)


def _closing_sections(lab: Lab, translation: Translation) -> Iterator[str]:
    """Yield the sections that follow a day's own text: its mystery night, and the links to its challenges."""
    if lab.is_challenge:
        return
    if (mystery := lesson_path(lab).parent / "mysteries" / lesson_path(lab).name).exists():
        yield translation.markdown(mystery.read_text(encoding="utf-8"))
    if challenges := [translation.lab(each) for each in all_challenges() if each.day == lab.day]:
        yield _challenge_links(challenges, translation)


def _challenge_links(challenges: list[Lab], translation: Translation) -> str:
    """Return the section that links to a day's challenges."""
    translate = translation.translate
    heading = translate("The challenge") if len(challenges) == 1 else translate("The challenges")
    introduction = translate(
        "In today's exercise, the docstring told you what to write. In a challenge, you get only a goal, and "
        "you design\nthe solution. Challenges are optional, and no later day depends on them."
    )
    item = translate("{link} (about {hours} hours)")
    links = (item.format(link=f"[{each.title}]({each.slug}.ipynb)", hours=each.hours) for each in challenges)
    return f"## {heading}\n\n{introduction}\n\n" + "".join(f"- {link}\n" for link in links)


def _placeholder_cell(lab: Lab, role: str, answer: str, translation: Translation) -> Any:
    """Return the cell that replaces the empty cell tagged `role`."""
    code, markdown = _format.v4.new_code_cell, _format.v4.new_markdown_cell
    translate = translation.translate
    match role:
        case "goals":
            if lab.is_challenge:
                heading = translate("**By the end of this challenge you can:**")
            else:
                heading = translate("**By the end of today you can:**")
            goals = "\n".join(f"- {goal}" for goal in translation.lab(lab).goals)
            return markdown(f"{heading}\n\n{goals}")
        case "setup":
            return code(_SETUP.format(slug=lab.name), metadata=_nbgrader_metadata(role))
        case "answer":
            return code(answer.rstrip("\n"), metadata=_nbgrader_metadata(role, solution=True))
        case "checks":
            points = sum(check.points for check in list_checks(lab))
            return code("lab.check()", metadata=_nbgrader_metadata(role, points=points))
        case "explain":
            return markdown(
                written_placeholder(translation),
                metadata=_nbgrader_metadata(role, solution=True, points=lab.written_points),
            )
    return code("lab.hints()" if role == "hint" else "lab.quiz()")


def _nbgrader_metadata(name: str, *, solution: bool = False, points: int | None = None) -> NotebookNode:
    """Return a cell's nbgrader metadata. Unless it is a solution cell, it is locked, in JupyterLab too."""
    grading: dict[str, object] = {"grade_id": name, "schema_version": 3, "task": False}
    grading |= {"grade": points is not None, "solution": solution, "locked": not solution}
    if points is not None:
        grading["points"] = points
    metadata: NotebookNode = _format.from_dict(
        {"nbgrader": grading, "deletable": False, "editable": solution}
    )
    return metadata
