"""What must hold for every lab: its checks tell right answers from wrong ones, for the right reasons."""

import subprocess
import sys
from pathlib import Path

import pytest

from grader.answers import is_hollow, is_reference, reference_cell, starter_cell
from grader.attempts import read_answer
from grader.checks import Status, list_checks, run_checks
from grader.labs import all_labs
from grader.mutants import apply_mutant, find_mutant, list_mutants
from grader.running.runner import Runner

ROOT = Path(__file__).parents[2]
LABS = [lab for lab in all_labs() if (lab.folder / "checks.py").exists()]
PATIENCE = 300  # seconds; a busy machine must not fail a right answer


def styles(lab):
    return sorted((ROOT / "tests" / "answers" / f"day-{lab.day:02}").glob("*.py"))


def mutant_names(lab):
    return [mutant.name for mutant in list_mutants(lab)] if (lab.folder / "mutants.py").exists() else []


each_lab = pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.slug)
each_style = pytest.mark.parametrize(
    ("lab", "path"),
    [pytest.param(lab, path, id=f"{lab.slug}-{path.stem}") for lab in LABS for path in styles(lab)],
)
each_mutant = pytest.mark.parametrize(
    ("lab", "name"),
    [pytest.param(lab, name, id=f"{lab.slug}-{name}") for lab in LABS for name in mutant_names(lab)],
)


@pytest.fixture(scope="module")
def grade():
    with Runner() as runner:
        yield lambda lab, source, seed=0: run_checks(lab, source, seed, PATIENCE, runner)


def assert_full_marks(report):
    assert report.problem is None
    assert {check.name: check.message for check in report.checks if check.status is not Status.PASSED} == {}
    assert report.score == report.max_score > 0


def assert_caught(grade, lab, name, source):
    mutated = apply_mutant(lab, name, source)
    assert mutated, f"{name} does not apply"
    report = grade(lab, mutated)
    assert report.problem is None
    named = next(check for check in report.checks if check.id == find_mutant(lab, name).caught_by)
    assert named.status is Status.FAILED, f"{name} is not caught by the check named for it"
    assert not named.crashed, f"{name} only crashes: {named.message}"
    assert named.message.startswith("Expected") and "?" in named.message, "use `expect` or `fail`"


@each_lab
def test_the_lab_has_enough_checks_mutants_and_styles(lab):
    checks, mutants = list_checks(lab), list_mutants(lab)
    assert len(checks) >= 8
    assert all(check.points > 0 for check in checks)
    assert len({mutant.name for mutant in mutants}) == len(mutants) >= 6
    assert {mutant.caught_by for mutant in mutants} <= {check.id for check in checks}
    assert lab.headline_mutant in mutant_names(lab)
    assert len([path for path in styles(lab) if not is_reference(lab, read_answer(lab, path))]) >= 3


@each_lab
def test_the_starter_scores_nothing(grade, lab):
    starter = starter_cell(lab)
    assert is_hollow(lab, starter)
    report = grade(lab, starter)
    assert (report.score, report.passed) == (0, False)


@each_lab
def test_the_starter_passes_the_linter(lab):
    command = [sys.executable, "-m", "ruff", "check", "--stdin-filename", str(lab.folder / "starter.py")]
    linted = subprocess.run(command, input=starter_cell(lab), text=True, capture_output=True, cwd=ROOT)
    assert linted.returncode == 0, linted.stdout + linted.stderr


@each_lab
def test_the_reference_gets_full_marks(grade, lab):
    assert_full_marks(grade(lab, reference_cell(lab)))


@each_style
@pytest.mark.exhaustive_except("day-01-two-windows-window_as_a_class", "day-06-compaction-lines_as_objects")
def test_another_style_gets_full_marks(grade, lab, path):
    # A seed of its own for each style, so that a check which is unfair on some draws shows up.
    assert_full_marks(grade(lab, read_answer(lab, path), seed=1 + styles(lab).index(path)))


@pytest.mark.slow
@each_mutant
@pytest.mark.exhaustive_except(*(f"{lab.slug}-{lab.headline_mutant}" for lab in LABS))
def test_a_mutant_of_the_reference_is_caught_by_its_check(grade, lab, name):
    assert_caught(grade, lab, name, reference_cell(lab))


@pytest.mark.slow
@each_style
@pytest.mark.exhaustive
def test_the_headline_mutant_is_caught_in_another_style(grade, lab, path):
    assert_caught(grade, lab, lab.headline_mutant, read_answer(lab, path))
