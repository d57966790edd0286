"""Only a long stretch of steps with nothing new counts as going round in circles."""

from itertools import count
from types import SimpleNamespace

import pytest

from nightrun.core.types import NOTHING, Action, Step
from nightrun.real.circles import Circles


def first_signal(outputs, patience=40, code=lambda: "same"):
    settings = SimpleNamespace(patience=patience)
    run, circles = SimpleNamespace(assigned=None, settings=settings), Circles()
    steps = (Step(n, NOTHING, output, (Action("run", "cat log"),)) for n, output in enumerate(outputs, 1))
    return next((step.number for step in steps if circles.signal(run, step, code())), None)


@pytest.mark.parametrize(
    ("outputs", "patience", "step"),
    [
        ("a" * 60, 40, 11),
        ("ab" * 30, 40, 12),
        ("a" * 60, 200, 51),
        ("a" * 10 + "b" * 10 + "c" * 10, 40, None),
    ],
)
def test_repeats_in_a_row_are_counted(outputs, patience, step):
    assert first_signal(outputs, patience) == step


def test_a_step_that_changes_the_code_is_no_repeat():
    assert first_signal("a" * 60, code=count().__next__) is None
