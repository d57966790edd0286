"""What holds for every lesson: its beats, and that it runs."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from course.building import build
from grader.answers import is_hollow, is_reference
from grader.checks import list_checks
from grader.labs import every_lab
from grader.translation import load_translation

BEATS = [
    "<goals>",
    "**Predict",
    "lab.watch(",
    "<answer>",
    "<checks>",
    "lab.run(",
    "lab.mutate(",
    "<quiz>",
    "<explain>",
    "## How real products do it",
]


def tagged(notebook, tag):
    return next(cell for cell in notebook.cells if tag in cell.metadata.get("tags", []))


def execute(notebook, folder):
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return "\n".join(output.get("data", {}).get("text/html", "") for output in outputs)


def points(notebook):
    outputs = tagged(notebook, "checks").outputs
    return [float(output.data["text/plain"]) for output in outputs if output.output_type == "execute_result"]


def test_the_beats_come_in_order(lab):
    cells = build.student_notebook(lab).cells
    text = "".join(
        "".join(f"<{tag}>" for tag in cell.metadata.get("tags", [])) + cell.source for cell in cells
    )
    position = 0
    for beat in BEATS:
        assert beat in text[position:], f"{beat} is missing, or comes too early"
        position = text.index(beat, position)
    assert "lab.source(" in text
    assert "<widget>" in text
    assert next(cell for cell in cells if cell.cell_type == "code").id == "setup"


def test_there_are_three_goals_hints_and_questions(lab):
    assert (len(lab.goals), len(lab.hints), len(lab.quiz)) == (3, 3, 3)
    assert lab.written_points > 0
    for question in lab.quiz:
        assert [option.correct for option in question.options].count(True) == 1
        assert len(question.options) >= 3
        assert all(option.why for option in question.options)


def test_the_three_notebooks_differ_only_in_the_answer(lab):
    student, solved, source = (
        build.student_notebook(lab),
        build.solved_notebook(lab),
        build.source_notebook(lab),
    )
    nbformat.validate(student)
    assert build.student_notebook_text(lab) == build.student_notebook_text(lab)
    for other in (solved, source):
        assert [a.id for a, b in zip(student.cells, other.cells, strict=True) if a != b] == ["answer"]
        assert is_reference(lab, tagged(other, "answer").source)
    assert is_hollow(lab, tagged(student, "answer").source)
    solution = re.compile("### BEGIN SOLUTION.*### END SOLUTION", re.DOTALL)
    assert is_hollow(lab, solution.sub("raise NotImplementedError()", tagged(source, "answer").source))


@pytest.mark.slow
@pytest.mark.exhaustive_except("day-02-state")
def test_hollow_it_runs_and_says_what_to_do(lab, tmp_path):
    notebook = build.student_notebook(lab)
    assert f"<code>{lab.function}</code> is still hollow" in execute(notebook, tmp_path)
    assert points(notebook) == [0]


@pytest.mark.slow
@pytest.mark.exhaustive_except("guard")
def test_a_hollow_challenge_runs_and_shows_the_other_designs(challenge, tmp_path):
    notebook = build.student_notebook(challenge)
    shown = execute(notebook, tmp_path)
    assert f"<code>{challenge.function}</code> is still hollow" in shown and "scenarios won" in shown
    assert points(notebook) == [0]


@pytest.mark.slow
@pytest.mark.exhaustive_except("day-07-overnight")
def test_solved_it_earns_every_point_under_nbgrader(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    notebook = build.solved_notebook(lab)
    shown = execute(notebook, tmp_path)
    worth = tagged(notebook, "checks").metadata.nbgrader.points
    assert points(notebook) == [worth] == [sum(check.points for check in list_checks(lab))]
    assert "is still hollow" not in shown
    assert "Experiments are skipped" in shown


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("each", every_lab(), ids=lambda lab: lab.name)
def test_in_chinese_it_runs_hollow_and_solved(each, tmp_path, monkeypatch):
    """The experiments come from the cache that the English notebooks use."""
    chinese = load_translation("zh")
    hollow = build.student_notebook(each, chinese)
    nbformat.write(hollow, tmp_path / f"{each.name}.ipynb")  # the kernel reads the language from this file
    shown = execute(hollow, tmp_path)
    assert f"<code>{each.function}</code> is still hollow" in shown and points(hollow) == [0]
    assert "提示 1（共 3 条）" in shown
    assert each.is_challenge or ("答对了。" in shown and "谜案之夜：" in shown)

    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    solved = build.solved_notebook(each, translation=chinese)
    nbformat.write(solved, tmp_path / f"{each.name}.ipynb")
    execute(solved, tmp_path)
    assert points(solved) == [sum(check.points for check in list_checks(each))]
