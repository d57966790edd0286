"""For writing a lab's `checks.py`. Day 1's is the model to follow.

    from grader.checking import check, expect
    from harness.doubling import double

    @check(2, "a number comes back doubled")
    def test_doubles(rng: Random) -> None:
        number = rng.randint(3, 99)
        result = double(number)
        expect(result == 2 * number, f"{2 * number} for {number}", f"got {result!r}", "Did you add 2?")

A check's id is its function's name, without `test_` and with hyphens: here `doubles`. Mutants and
other programs go by the id, so reword a check as you like, and never rename its function.

Checks are pytest tests, so fixtures (`tmp_path`, `monkeypatch`, your own) and `parametrize` work; a
parametrised check passes if every case does. `checks.py` may import other modules of its lab's folder.

A check that ends in `fail` or `expect` has *failed*. Any other exception means the answer *crashed*,
and the learner is shown their line. A mutant has to fail its named check, not crash in it, so catch
whatever a plausible mistake would let out and call `fail`. Make every check need some real work:
an answer that does nothing should earn nothing.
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
ANSWER_MODULE = "NIGHTRUN_ANSWER"  # the variable that names it, in the answer's process
PLAYED: list[tuple[Scenario, Played | Exception]] = []  # each stays here until it is reported
MOST_OUT_OF_TIME = 2  # or a program that always hangs would keep the learner waiting for minutes
_out_of_time: list[str] = []  # the names of the scenarios in which the answer had to be stopped


class Mismatch(AssertionError):
    """The answer ran, and did something other than its docstring asks."""


def check(points: int, name: str) -> Callable[[Test], Test]:
    """Give a test its points and a name that reads as a sentence.

    Write both as literals. They are read from the file without running it, so that no answer can
    change them, and so that an answer which never starts still gets the full list.
    """

    def label(test: Test) -> Test:
        test.__doc__ = f"{name} ({points} points)"
        return test

    return label


def fail(expected: str, happened: str, question: str) -> NoReturn:
    """End the check with "Expected <expected>; <happened>." and one question about the likely cause."""
    raise Mismatch(f"Expected {expected}; {happened}.\n{question}")


def expect(condition: object, expected: str, happened: str, question: str) -> None:
    """`fail`, unless the condition holds."""
    if not condition:
        fail(expected, happened, question)


def show(value: object, limit: int = 160) -> str:
    """A value as it should appear in a message: its `repr`, cut to a readable length."""
    return shorten(repr(value), limit)


def win(check_id: str, seed: int, share: float = 1.0) -> None:
    """A challenge's check: play each of its scenarios, and fail unless the answer wins this share of them."""
    scenarios = [scenario for scenario in drawn(seed) if scenario.check == check_id]
    if not scenarios:
        raise LookupError(f"No scenario counts to the check {check_id}.")
    lost = []
    for scenario in scenarios:
        expect(
            len(_out_of_time) < MOST_OUT_OF_TIME,
            "a program that ends by itself",
            f"{scenario.name} was not played, because {' and '.join(_out_of_time)} ran out of time",
            "What was it waiting for there?",
        )
        played = play(scenario)
        PLAYED.append((scenario, played))
        if isinstance(played, Exception) or not played.won:
            lost.append(played)
        if getattr(played, "out_of_time", False):
            _out_of_time.append(scenario.name)
    allowed = int(len(scenarios) * (1 - share) + 1e-9)
    if len(lost) > allowed:
        played = lost[0]
        if isinstance(played, Exception):
            raise played
        tally = f"You lost {len(lost)} of {len(scenarios)}"
        if allowed:
            tally += f", and may lose {allowed}"
        raise Mismatch(f"{played.verdict}\n{tally}.")


@cache
def drawn(seed: int) -> list[Scenario]:
    """Return the challenge's scenarios for this seed."""
    return list(import_module("harness.scenarios").draw(seed))


def play(scenario: Scenario) -> Played | Exception:
    """Play one scenario on the answer. Return how it went, or the exception that the answer raised."""
    scenarios, answer = import_module("harness.scenarios"), import_module(os.environ[ANSWER_MODULE])
    try:
        played: Played = scenarios.play(scenario, answer)
    except Exception as error:
        return error
    return played


@pytest.fixture
def seed(request: pytest.FixtureRequest) -> int:
    """What a challenge's scenarios are drawn from. Needs no import."""
    return request.config.stash[SEED]


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> Random:
    """Where a check draws its inputs. Needs no import; the same for the same seed and test."""
    return Random(f"{request.config.stash[SEED]}:{request.node.name}")
