"""Every released call can still be made, and every released member of a class is still there."""

import inspect
import pkgutil
from pathlib import Path

LINES = Path(__file__).with_name("signatures.txt").read_text().splitlines()
ROWS = [line.split() for line in LINES if not line.startswith("#")]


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


def test_released_calls_still_fit():
    assert ROWS and {row[0]: found for row in ROWS if (found := fault(*row))} == {}
