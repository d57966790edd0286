"""A plausible mistake is met with a question about that mistake, and not about code that works."""

import pytest

from grader.answers import reference_cell
from grader.checks import Status, run_checks
from grader.labs import all_labs

PATIENCE = 300  # seconds; a busy machine must not change the message


@pytest.mark.parametrize(
    ("function", "right", "wrong", "pointer"),
    [
        ("run_gate", "name = each.id", "name = feature.id", "Is `name` the id of the feature"),
        ("compact", '[:-KEEP]).split("\\n")', "[:-KEEP]).splitlines()", "`splitlines`"),
        ("compact", "SERVICE_UP in line]", "line.startswith(SERVICE_UP)]", "anywhere in it"),
        ("supervise", "if wait >= night", "if wait > night", "using >= and not >"),
    ],
)
def test_the_question_points_at_the_mistake(function, right, wrong, pointer):
    lab = next(lab for lab in all_labs() if lab.function == function)
    source = reference_cell(lab)
    assert source.count(right) == 1
    checks = run_checks(lab, source.replace(right, wrong), 0, PATIENCE).checks
    messages = [check.message for check in checks if check.status is Status.FAILED]
    assert pointer in messages[0]
    if function == "run_gate":  # here every failure has that one cause
        assert all(pointer in message for message in messages)
