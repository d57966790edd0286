"""What holds for every challenge, on one seed. benchmarks/challenges.py does twenty."""

import ast
import re
from pathlib import Path

import pytest

from course.building import build, lesson_path
from grader.answers import is_hollow, reference_cell, starter_cell
from grader.attempts import read_answer
from grader.checks import Status, list_checks, play_scenario, run_checks
from grader.labs import all_challenges, find_lab
from grader.mutants import list_mutants
from grader.problems import AnswerError
from grader.running.runner import Runner
from grader.scoreboard import REFERENCE, design_source, report_on
from nightrun.core.types import HarnessError

ANSWERS = Path(__file__).parents[1] / "answers"
PATIENCE = 600
each = pytest.mark.parametrize("lab", all_challenges(), ids=lambda lab: lab.name)


@each
def test_the_starter_states_the_task_and_no_more(lab):
    starter = starter_cell(lab)
    assert is_hollow(lab, starter) and run_checks(lab, starter).score == 0
    defined = [
        node.name for node in ast.parse(starter).body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    assert sorted(defined) == sorted(lab.functions)
    assert "scenarios" not in [
        node.module.rpartition(".")[2]
        for node in ast.walk(ast.parse(reference_cell(lab)))
        if isinstance(node, ast.ImportFrom)
    ]


@each
def test_the_lesson_has_its_parts(lab):
    cells = build.student_notebook(lab).cells
    code = "".join(cell.source for cell in cells if cell.cell_type == "code")
    assert "lab.scoreboard()" in code and "lab.lost()" in code
    assert "## How nightrun does it" in lesson_path(lab).read_text()
    released = re.sub(
        "### BEGIN SOLUTION.*?### END SOLUTION",
        "pass",
        build.source_notebook(lab).cells[[cell.id for cell in cells].index("answer")].source,
        flags=re.DOTALL,
    )
    assert is_hollow(lab, released) and "NotImplementedError" not in released


@pytest.mark.slow
@each
@pytest.mark.exhaustive_except("guard", "tool-loop")
def test_the_reference_gets_full_marks(lab):
    assert report_on(lab, REFERENCE, 0).passed


@pytest.mark.slow
@each
@pytest.mark.exhaustive
def test_a_second_design_gets_full_marks(lab):
    others = sorted((ANSWERS / lab.name).glob("*.py"))
    assert others
    for path in others[: 1 if lab.needs_processes else None]:
        ended = []
        report = run_checks(lab, read_answer(lab, path), 1, PATIENCE, on_progress=ended.append)
        assert report.passed, [check.message for check in report.checks]
        assert ended == [check.name for check in list_checks(lab)]


@pytest.mark.slow
@each
@pytest.mark.exhaustive_except("guard")
def test_each_naive_design_earns_a_part_and_is_told_why(lab):
    assert len(list_mutants(lab)) >= 3
    for mutant in list_mutants(lab):
        report = report_on(lab, mutant.name, 0)
        assert report.max_score / 5 <= report.score <= report.max_score * 3 / 4, mutant.name
        (named,) = [check for check in report.checks if check.id == mutant.caught_by]
        assert named.status is Status.FAILED and not named.crashed, mutant.name
        assert named.message.startswith("Expected") and "?" in named.message
        assert any(each.trace for each in report.scenarios if each.check == named.id and not each.won)


@pytest.mark.exhaustive
def test_one_scenario_is_played_alone_and_comes_back_as_data():
    lab = find_lab("guard")
    with Runner() as runner:
        won, printed = play_scenario(lab, reference_cell(lab), runner=runner)
        assert won.won and won.trace and won.headline() == "Your answer won `paths-1`." and not printed

        lost, _ = play_scenario(lab, design_source(lab, "just-say-no"), "telling-1", runner=runner)
        assert not lost.won and lost.check == "telling" and lost.verdict.startswith("Expected")

        source = "def refuse(command, place):\n    print('thinking')\n    return 1 / 0\n"
        crashed, printed = play_scenario(lab, source, "paths-2", runner=runner)
        assert not crashed.won and "Line 3" in crashed.verdict and printed == "thinking\n"

        with pytest.raises(HarnessError, match=r"no scenario 'path'\. It has: paths-1, "):
            play_scenario(lab, source, "path", runner=runner)
        with pytest.raises(AnswerError):
            play_scenario(lab, starter_cell(lab), runner=runner)
