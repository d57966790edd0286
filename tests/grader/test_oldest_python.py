"""An answer is held to the oldest supported Python. tests/site runs the same answers on Python 3.14."""

import importlib
import inspect
import pkgutil
import sys
import tomllib
from pathlib import Path

import pytest

from grader import oldest_python
from grader.checks import run_checks
from grader.oldest_python import library

ROOT = Path(__file__).parents[2]
CASES = tomllib.loads((ROOT / "tests/answers/newer-python.toml").read_text("utf-8"))
on_the_oldest = pytest.mark.skipif(sys.version_info[:2] != oldest_python.VERSION, reason="needs that Python")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.exhaustive_except(
    "quotes", "later-class", "module", "method", "keyword", "fallback", "same-names"
)
def test_a_line_that_is_too_new_is_named_and_one_that_only_looks_new_passes(lab, runner, reference, name):
    report = run_checks(lab, f"{CASES[name]}\n{reference}", runner=runner)
    if "# here" in CASES[name]:
        line = CASES[name].partition("# here")[0].count("\n") + 1
        assert report.score == 0 and report.problem.startswith(f"Line {line} of your Day 1 answer")
        assert report.line == line
    else:
        assert report.passed, report.problem


def test_a_newer_function_is_called_too_new_inside_a_check(lab, runner):
    source = "import itertools\ndef run_windows(ops, windows, steps):\n    itertools.batched('ab', 1)"
    message = run_checks(lab, source, runner=runner).checks[0].message
    assert "is too new for Python 3.11. Python 3.11 does not have `itertools.batched`" in message


def test_the_oldest_python_is_the_one_that_the_package_requires():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["requires-python"] == ">={}.{}".format(*oldest_python.VERSION)


@on_the_oldest
def test_the_oldest_python_has_nothing_that_is_listed_as_newer():
    for module in library.MODULES.split():
        with pytest.raises(ModuleNotFoundError):
            importlib.import_module(module)
    for owner, names in library.NAMES.items():
        assert [name for name in names.split() if hasattr(pkgutil.resolve_name(owner), name)] == []
    for path, keywords in library.KEYWORDS.items():
        function = pkgutil.resolve_name(path)
        try:
            parameters = inspect.signature(function).parameters.values()
        except ValueError:  # a function in C, whose docstring begins with its signature
            assert not any(f"{keyword}=" in function.__doc__ for keyword in keywords.split()), path
        else:
            by_name = {each.name for each in parameters if each.kind is not each.POSITIONAL_ONLY}
            assert by_name.isdisjoint(keywords.split()), path
