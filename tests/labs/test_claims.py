"""The lessons are true of any right answer, and of no empty one. benchmarks/claims.py tries every claim."""

import runpy
from pathlib import Path

import pytest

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
@pytest.mark.exhaustive_except("2")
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
        ("plain", 4, "unassigned"),
        ("longest", 4, "assigned"),
        ("longest", 5, "rationed"),
    ],
)
@pytest.mark.exhaustive_except("plain-4-rollback-no-commits", "plain-4-unassigned")
def test_a_claim_holds_however_an_answer_uses_its_freedom(name, day, run):
    claim = claim_on(day, run)
    assert found(claim, answers_in(name)) == claim.figures
