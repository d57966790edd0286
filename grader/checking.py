"""Functions for writing a lab's `checks.py`. Use Day 1's file as an example.

    from grader.checking import check, expect
    from harness.doubling import double

    @check(2, "a number comes back doubled")
    def test_doubles(rng: Random) -> None:
        number = rng.randint(3, 99)
        result = double(number)
        expect(result == 2 * number, f"{2 * number} for {number}", f"got {result!r}", "Did you add 2?")

A check's id is its function's name, without `test_` and with hyphens: here `doubles`. Mutants and
other programs refer to the id. So you can reword a check's name, but never rename its function.

Checks are pytest tests, so fixtures (`tmp_path`, `monkeypatch`, your own) and `parametrize` work. A
parametrised check passes if every case passes. `checks.py` may import other modules of its lab's folder.

A check that ends in `fail` or `expect` has *failed*. Any other exception means the answer *crashed*,
and the learner sees the line of their code that raised it. A mutant must fail its check, not crash in it.
So catch any exception that a likely mistake would raise, and call `fail`. Make every check require some
real work: an answer that does nothing should earn no points.
"""

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from random import Random
from typing import NoReturn, TypeVar

import pytest

from .problems import shorten
from .scenarios import Played, Scenario

Test = TypeVar("Test", bound=Callable[..., None])

SEED = pytest.StashKey[int]()
ANSWER_MODULE = "NIGHTRUN_ANSWER"  # the environment variable with the name of the answer's module
PLAYED: list[tuple[Scenario, Played | Exception]] = []  # results that have not been reported yet
MAX_TIMEOUTS = 2  # without a limit, an answer that always hangs would take minutes to check
_out_of_time: list[str] = []  # the names of the scenarios in which the answer had to be stopped


class Mismatch(AssertionError):
    """The answer ran, but did not do what its docstring requires."""


def check(points: int, name: str) -> Callable[[Test], Test]:
    """Give a test its points and a name that reads as a sentence.

    Write both arguments as literals, because the grader reads them from the file without running it. So no
    answer can change them, and an answer that cannot start still gets the full list of checks.
    """

    def label(test: Test) -> Test:
        test.__doc__ = f"{name} ({points} points)"
        return test

    return label


def fail(expected: str, happened: str, question: str) -> NoReturn:
    """End the check with "Expected <expected>; <happened>." and one question about the likely cause."""
    raise Mismatch(f"Expected {expected}; {happened}.\n{question}")


def expect(condition: object, expected: str, happened: str, question: str) -> None:
    """Call `fail` if the condition is false."""
    if not condition:
        fail(expected, happened, question)


def show(value: object, limit: int = 160) -> str:
    """Format a value for a message: return its `repr`, truncated to a readable length."""
    return shorten(repr(value), limit)


def win(check_id: str, seed: int, share: float = 1.0) -> None:
    """Play the scenarios of one challenge check. Fail if the answer wins less than `share` of them."""
    scenarios = [scenario for scenario in scenarios_for(seed) if scenario.check == check_id]
    if not scenarios:
        raise LookupError(f"No scenario belongs to the check {check_id}.")
    lost = []
    for scenario in scenarios:
        expect(
            len(_out_of_time) < MAX_TIMEOUTS,
            "a program that ends by itself",
            f"{scenario.name} was not played, because {' and '.join(_out_of_time)} ran out of time",
            "What was your program waiting for in those scenarios?",
        )
        played = play(scenario)
        PLAYED.append((scenario, played))
        if isinstance(played, Exception) or not played.won:
            lost.append((scenario.name, played))
        if getattr(played, "out_of_time", False):
            _out_of_time.append(scenario.name)
    allowed = int(len(scenarios) * (1 - share) + 1e-9)
    if len(lost) > allowed:
        name, played = lost[0]
        if isinstance(played, Exception):
            raise played
        tally = f"You lost {len(lost)} of {len(scenarios)} scenarios"
        if allowed:
            tally += f", and the check allows you to lose {allowed}"
        raise Mismatch(f"{played.verdict}\n{tally}. This message is about `{name}`.")


@cache
def scenarios_for(seed: int) -> list[Scenario]:
    """Return the challenge's scenarios for this seed."""
    return list(import_module("harness.scenarios").draw(seed))


def play(scenario: Scenario) -> Played | Exception:
    """Play one scenario against the answer. Return the result, or the exception that the answer raised."""
    scenarios, answer = import_module("harness.scenarios"), import_module(os.environ[ANSWER_MODULE])
    try:
        played: Played = scenarios.play(scenario, answer)
    except Exception as error:
        return error
    return played


@pytest.fixture
def seed(request: pytest.FixtureRequest) -> int:
    """Return the seed from which a challenge generates its scenarios.

    A check need not import this fixture.
    """
    return request.config.stash[SEED]


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> Random:
    """Return the random generator for a check's inputs.

    It depends only on the seed and the test's name. A check need not import this fixture.
    """
    return Random(f"{request.config.stash[SEED]}:{request.node.name}")
