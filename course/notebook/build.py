"""Builds three notebooks from one Markdown lesson: the learner's, a solved one, and nbgrader's source."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from grader.answers import reference_cell, starter_cell
from grader.checks import list_checks
from grader.labs import Lab, all_challenges
from nightrun.core.types import HarnessError

from ..store.cells import Notebook
from . import lesson_path
from .passages import FrontEnd, text_for

PLACEHOLDERS = ("goals", "setup", "answer", "checks", "hint", "quiz", "explain")
"""The tags of the empty cells that this module fills in. A lesson has one cell with each tag."""
_DAYS_ONLY = ("quiz", "explain")

# The grader recognises this text in stored notebooks, so it must not change.
_WRITTEN_ANSWER_PLACEHOLDER = "*Double-click here, and replace this line with your answer.*"
_SETUP = """\
# Run this cell first, and again whenever you restart the kernel.
from course.notebook import open_lab, show

lab = open_lab("{slug}")"""
_CHALLENGES = """\
## {heading}

In today's exercise, the docstring told you what to write. In a challenge, you get only a goal, and you design
the solution. Challenges are optional, and no later day depends on them.

{links}
"""
_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
_format: Any = nbformat  # its functions have no type annotations


def student_notebook(lab: Lab) -> NotebookNode:
    """Return the notebook that a learner starts with, in which the exercise is hollow."""
    return _build(lab, starter_cell(lab))


def student_notebook_text(lab: Lab) -> str:
    """Return the text of the lab's file under `notebooks/`. Every call returns exactly the same text."""
    return Notebook(json.loads(_format.writes(student_notebook(lab)))).with_edition().to_bytes().decode()


def solved_notebook(lab: Lab, front_end: FrontEnd = "notebook") -> NotebookNode:
    """Return the notebook with the reference answer in its answer cell."""
    return _build(lab, reference_cell(lab), front_end)


def source_notebook(lab: Lab) -> NotebookNode:
    """Return the notebook for `nbgrader generate_assignment`, with the solution between delimiters."""
    starter, reference = starter_cell(lab).split("\n"), reference_cell(lab).split("\n")
    if lab.is_challenge:  # a challenge's solution also has helpers, so only the `raise` lines are delimited
        hollow = re.compile(r"^    raise NotImplementedError.*", re.MULTILINE)
        return _build(
            lab, hollow.sub(r"    ### BEGIN SOLUTION\n\g<0>\n    ### END SOLUTION", starter_cell(lab))
        )
    # The starter is the reference with the body replaced by a single line.
    first = next(at for at, (one, other) in enumerate(zip(starter, reference, strict=False)) if one != other)
    last = first + 1 + len(reference) - len(starter)
    body = ["    ### BEGIN SOLUTION", *reference[first:last], "    ### END SOLUTION"]
    return _build(lab, "\n".join([*reference[:first], *body, *reference[last:]]))


def _build(lab: Lab, answer: str, front_end: FrontEnd = "notebook") -> NotebookNode:
    """Build the lab's notebook, with `answer` in the answer cell."""
    cells = []
    ids: Counter[str] = Counter()
    for cell in _lesson_cells(lab, front_end):
        tags = list(cell.metadata.get("tags", []))
        role = next((tag for tag in tags if tag in PLACEHOLDERS), None)
        if role:
            built = _placeholder_cell(lab, role, answer)
        else:
            make = _format.v4.new_code_cell if cell.cell_type == "code" else _format.v4.new_markdown_cell
            built = make(cell.source)
        if cell.cell_type == "code" and "lab.replay(" in cell.source:
            tags += ["widget", "replay"]
        if tags:
            built.metadata["tags"] = list(dict.fromkeys(tags))
        # A cell's id is a hash of its text, so editing one cell does not change the ids of other cells.
        name = role or hashlib.sha256(cell.source.encode()).hexdigest()[:10]
        ids[name] += 1
        built["id"] = name if ids[name] == 1 else f"{name}-{ids[name]}"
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
    return notebook


def _lesson_cells(lab: Lab, front_end: FrontEnd) -> list[NotebookNode]:
    path = lesson_path(lab)
    try:
        text = text_for(front_end, "\n".join([path.read_text(encoding="utf-8"), *_closing_sections(lab)]))
    except OSError as error:
        raise HarnessError(f"Cannot read the {lab.label} lesson, {path}: {error.strerror}.") from error
    except ValueError as error:
        raise HarnessError(f"Cannot read the {lab.label} lesson, {path}: {error}.") from error
    # jupytext would run a fenced block of shell as a cell. Only Python blocks may become code cells.
    fenced = r"^```(?!python\b)(\w+)\n.*?^```$"
    text = re.sub(fenced, lambda block: f"~~~{block[0][3:-3]}~~~", text, flags=re.MULTILINE | re.DOTALL)
    return list(jupytext.reads(text, {"extension": ".md", "split_at_heading": True}).cells)


def _closing_sections(lab: Lab) -> Iterator[str]:
    """Yield the sections that follow a day's own text: its mystery night, and the links to its challenges."""
    if lab.is_challenge:
        return
    if (mystery := lesson_path(lab).parent / "mysteries" / lesson_path(lab).name).exists():
        yield mystery.read_text(encoding="utf-8")
    if challenges := [each for each in all_challenges() if each.day == lab.day]:
        links = (f"- [{each.title}]({each.slug}.ipynb) (about {each.hours} hours)" for each in challenges)
        heading = "The challenge" if len(challenges) == 1 else "The challenges"
        yield _CHALLENGES.format(heading=heading, links="\n".join(links))


def _placeholder_cell(lab: Lab, role: str, answer: str) -> Any:
    """Return the cell that replaces the empty cell tagged `role`."""
    code, markdown = _format.v4.new_code_cell, _format.v4.new_markdown_cell
    match role:
        case "goals":
            period = "this challenge" if lab.is_challenge else "today"
            goals = "\n".join(f"- {goal}" for goal in lab.goals)
            return markdown(f"**By the end of {period} you can:**\n\n{goals}")
        case "setup":
            return code(_SETUP.format(slug=lab.name), metadata=_nbgrader_metadata(role))
        case "answer":
            return code(answer.rstrip("\n"), metadata=_nbgrader_metadata(role, solution=True))
        case "checks":
            points = sum(check.points for check in list_checks(lab))
            return code("lab.check()", metadata=_nbgrader_metadata(role, points=points))
        case "explain":
            return markdown(
                _WRITTEN_ANSWER_PLACEHOLDER,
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
