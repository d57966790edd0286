"""The page against the installed grader, on every answer that the course knows."""

import re
import tomllib
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from course.notebook import feedback
from course.site.in_browser.grading import ADVICE
from grader.answers import reference_cell, starter_cell
from grader.checks import Status, run_checks
from grader.labs import all_labs, every_lab
from grader.mutants import apply_mutant, list_mutants
from grader.running.runner import Runner

ANSWERS = Path(__file__).parents[1] / "answers"
NEWER = tomllib.loads((ANSWERS / "newer-python.toml").read_text("utf-8"))


def cases():
    for lab in (lab for lab in every_lab() if not lab.needs_processes):
        folder = ANSWERS / (lab.name if lab.is_challenge else f"day-{lab.day:02}")
        names = [path.name for path in sorted(folder.glob("*.py"))]
        for name in ("hollow", "reference", *names, *(mutant.name for mutant in list_mutants(lab))):
            yield pytest.param(lab, name, folder / name, id=f"{lab.key}-{name}")


def source_of(lab, name, path):
    if path.is_file():
        return path.read_text(encoding="utf-8")
    if name in ("hollow", "reference"):
        return starter_cell(lab) if name == "hollow" else reference_cell(lab)
    return apply_mutant(lab, name, reference_cell(lab))


def words(text):
    """Without what differs between runs or systems: commits' ids, scratch folders and errors' numbers."""
    return re.sub(r"\b[0-9a-f]{7,40}\b|/tmp/[\w./-]+|Errno \d+", "…", text).split()


@pytest.fixture(scope="module")
def runner():
    with Runner() as runner:
        yield runner


@pytest.mark.parametrize("name", NEWER)
@pytest.mark.exhaustive
def test_the_page_refuses_what_only_a_newer_python_accepts(shared_exercise, runner, name):
    lab = all_labs()[0]
    source, exercise = f"{NEWER[name]}\n{reference_cell(lab)}", shared_exercise(lab)
    verdict = exercise.check(source)
    report = run_checks(lab, source, timeout=300, runner=runner)
    assert report.passed != ("# here" in source)
    assert f"{report.score} of {report.max_score} points" in verdict
    if not report.passed:
        assert verdict.startswith(f"Line {report.line} of your Day 1 answer")
        assert "# here" in exercise.page.locator(".site-pointed").text_content()


@pytest.mark.parametrize(("lab", "name", "path"), list(cases()))
@pytest.mark.exhaustive_except("1-raw-output")
def test_the_page_gives_the_installed_marks(shared_exercise, runner, lab, name, path):
    source, exercise = source_of(lab, name, path), shared_exercise(lab)
    verdict = exercise.check(source)
    report = run_checks(lab, source, timeout=300, runner=runner)
    statuses = [Status.NOT_RUN if report.hollow else check.status for check in report.checks]
    installed = [status.replace("_", " ") for status in statuses]
    if "git.command(" in source and not report.passed:
        assert "needs the installed course" in verdict and "real git" in verdict
        assert "not run" in exercise.signs()
        assert all(
            sign in (other, "not run") for sign, other in zip(exercise.signs(), installed, strict=True)
        )
        return
    assert f"{report.score} of {report.max_score} points" in verdict
    assert exercise.signs() == installed
    shown = [BeautifulSoup(part.html, "html.parser").text for part in feedback.report_blocks(report, ADVICE)]
    assert verdict == shown[0]
    assert words(exercise.marks.locator(".nr-stack > div").first.text_content()) == words(shown[1])
