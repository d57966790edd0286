"""Every released call can still be made, and every released member of a class is still there."""

import inspect
import pkgutil
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("signatures.txt").read_text().splitlines()
ROWS = [line.split() for line in LINES if not line.startswith("#")]
# The parts of a real night that ran the checks in the agent's own folder.
REDESIGNED = tuple(
    f"nightrun.real.{name}"
    for name in ("intake.Intake", "product.Repository", "tree.Changes", "tree.Tree", "verdicts.Verdicts")
)


def fault(path, *parameters):
    owner, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(owner)
    if not hasattr(owner, name) and name not in getattr(owner, "__annotations__", {}):
        return "is gone"
    if parameters == ("-",):
        return ""
    signature = inspect.signature(getattr(owner, name))
    in_order = [each.rstrip("=") for each in parameters if each[0] != "*"]
    if list(signature.parameters)[: len(in_order)] != in_order:
        return f"takes {signature}"
    try:
        for given in (parameters, [each for each in parameters if each[-1] != "="]):
            by_name = {each.strip("*="): 0 for each in given if each[0] == "*"}
            signature.bind(*[0] * (len(given) - len(by_name)), **by_name)
    except TypeError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    "redesigned",
    [False, pytest.param(True, marks=pytest.mark.xfail(strict=True, reason="their released calls fail"))],
)
def test_released_calls_still_fit(redesigned):
    rows = [row for row in ROWS if row[0].startswith(REDESIGNED) == redesigned]
    assert rows and {row[0]: found for row in rows if (found := fault(*row))} == {}
