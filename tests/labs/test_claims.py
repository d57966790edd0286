"""The lessons are true of any right answer, and of no empty one. benchmarks/claims.py tries every claim."""

import re
import runpy
from pathlib import Path

import pytest

from course.notebook import lesson_path
from grader.answers import reference_cell
from grader.labs import find_lab
from grader.mutating import seam

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/claims.py"))
found, answers_in = BENCHMARK["found"], BENCHMARK["answers_in"]

# For each day: the run in the README's table, its figure, and an answer that does as little as it can.
IDLE = {
    1: ("baseline", "verified", "def run_windows(ops, windows, steps): ops.open_window()"),
    2: ("with", "wasted_steps", "def rebuild_context(home, budget): return ''"),
    3: ("with", "wasted_steps", "def start_shift(place): return ''"),
    4: ("rollback", "verified", "def commit_green_point(work, feature_id, result): return ''"),
    5: ("with", "verified", "def run_gate(service, feature, green): return VerifyResult(Verdict.PASSED)"),
    6: ("with", "violations", "def compact(opening, transcript, budget, archive): return '', transcript"),
    7: ("with", "verified", "def supervise(night, backoff): return Outcome.BUDGET"),
}


def claim_on(day, run):
    return next(claim for claim in BENCHMARK["CLAIMS"] if (claim.day, claim.run) == (day, run))


@pytest.mark.slow
@pytest.mark.parametrize("day", IDLE)
def test_an_answer_that_does_nothing_changes_the_headline_figure(day):
    run, figure, idle = IDLE[day]
    claim = claim_on(day, run)
    assert found(claim, {}) == claim.figures
    assert found(claim, {day: seam(idle)(reference_cell(find_lab(day)))})[figure] != claim.figures[figure]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "day", "run"),
    [
        ("shortest", 6, "with"),
        ("longest", 6, "with"),
        ("longest", 2, "pointer"),
        ("plain", 4, "rollback-no-commits"),
        ("longest", 5, "rationed"),
    ],
)
def test_a_claim_holds_however_an_answer_uses_its_freedom(name, day, run):
    claim = claim_on(day, run)
    assert found(claim, answers_in(name)) == claim.figures


@pytest.mark.parametrize(("term", "days"), [(r"(?<!opening's )\bbudget", {2, 6}), (r"\bprob(e|ing)", {6})])
def test_a_term_appears_only_on_the_days_that_use_its_one_meaning(term, days):
    lessons = {day: lesson_path(find_lab(day)).read_text(encoding="utf-8") for day in range(1, 8)}
    prose = {day: re.sub(r"(?s)```.*?```|`[^`]*`", "", text) for day, text in lessons.items()}
    assert {day for day, text in prose.items() if re.search(term, text, re.IGNORECASE)} == days
