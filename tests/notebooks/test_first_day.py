"""What the first lesson says of a widget's settings."""

import pytest

from grader.answers import reference_cell
from grader.experiments import run_experiment
from grader.labs import all_labs
from grader.mutants import apply_mutant

pytestmark = pytest.mark.slow


@pytest.mark.exhaustive
def test_the_prose_about_six_windows_is_true():
    lab = all_labs()[0]
    mutated = apply_mutant(lab, lab.headline_mutant, reference_cell(lab).rstrip("\n"))
    before, after = (
        run_experiment(lab, answers, ["baseline"], {"windows": 6})["baseline"].summary
        for answers in ({}, {1: mutated})
    )
    assert before["verified"] == 3
    assert (after["outcome"], after["claimed"], after["verified"]) == ("done", 12, 10)
