"""What is kept of a failed command's output.

`runner_output/` holds what each real program printed for six tests, of which 4 and then 3 failed: Vitest
4.1.12, Node 20.20.2, Jest 30.5.2, Mocha 12.0.3, pytest 9.2.0, unittest 3.11, cargo 1.95.0 and go 1.26.3.
"""

import re
from pathlib import Path

import pytest

from nightrun.real.command_output import failing_tests, shorten, summarise_failure
from nightrun.real.give_up import allowed_failures

NAME_THEIR_TESTS = ["vitest", "node-tap", "node-spec", "jest", "pytest", "unittest", "cargo", "go"]
MAKE = "make: *** [Makefile:2: test] Error 1"


def printed(runner, failures):
    return (Path(__file__).parent / "runner_output" / f"{runner}-{failures}.txt").read_text()


def counts_as_a_repeat(*outputs):
    return allowed_failures([summarise_failure(output) for output in outputs], 2) == 2


@pytest.mark.parametrize("runner", [*NAME_THEIR_TESTS, "mocha"])
@pytest.mark.parametrize("ending", ["", MAKE], ids=["alone", "under make"])
def test_fewer_failures_are_progress_and_other_durations_are_not(runner, ending):
    four, three = (printed(runner, failures) + ending for failures in (4, 3))
    slower = re.sub(r"\d(?= ?m?s\b)|(?<=duration_ms )\d", "77", four)
    assert slower != four
    assert not counts_as_a_repeat(four, three)
    assert counts_as_a_repeat(four, slower)


@pytest.mark.parametrize("runner", NAME_THEIR_TESTS)
def test_the_failing_tests_are_named_even_from_the_middle_of_long_output(runner):
    noise = "a line that a test logged\n" * 500
    output = noise + printed(runner, 4) + noise
    short = shorten(output, 1000)
    assert len(short) <= 1000
    for text in ("\n".join(failing_tests(output)), summarise_failure(output), short):
        assert sorted(set(re.findall(r"adds\D{1,6}(\d)", text))) == ["1", "2", "3", "4"]


def test_the_order_in_which_tests_end_is_no_progress():
    first, second, total = "test a ... FAILED\n", "test b ... FAILED\n", "0 passed; 2 failed"
    assert counts_as_a_repeat(first + second + total, second + first + total)


@pytest.mark.parametrize(
    ("output", "summary"),
    [
        ("", ""),
        ("one\nValueError: no port\n", "ValueError: no port"),
        (f"main.c:3: no such name\n{MAKE}", "main.c:3: no such name"),
        (MAKE, MAKE),
        ("Error: no port\n    at f (a.js:1)\n    at g (a.js:2)\n\nNode.js v20.1.0", "Error: no port"),
        ("Found 3 errors.\nSee the manual.", "Found 3 errors. See the manual."),
    ],
)
def test_other_programs_are_summed_up_by_their_last_telling_line(output, summary):
    assert summarise_failure(output) == summary


@pytest.mark.parametrize("limit", [0, 30, 100, 222, 4000])
def test_very_many_failures_stay_within_the_limit(limit):
    output = "".join(f"FAILED test_a.py::test_{number} - assert 0\n" for number in range(3000))
    assert len(shorten(output, limit)) <= limit
    assert len(summarise_failure(output)) < 700 and summarise_failure(output).endswith(" more")
