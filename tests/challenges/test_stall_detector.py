"""The generated runs are fair, and cannot be won without reading them."""

import sys
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

package = sys.modules["stall_challenge"] = ModuleType("stall_challenge")
package.__path__ = [str(Path(__file__).parents[2] / "labs/challenges/stall-detector/harness")]
scenarios = import_module("stall_challenge.scenarios")
RUNS = scenarios.draw(0)


def play(run, why_stop):
    return scenarios.play(run, SimpleNamespace(why_stop=why_stop))


def checks_won(why_stop, runs=RUNS):
    return {run.check for run in runs} - {run.check for run in runs if not play(run, why_stop).won}


def at_step(number):
    return lambda history: "Stop." if len(history) == number else ""


def test_a_fixed_number_of_steps_earns_next_to_nothing():
    for number in range(0, 60, 3):
        assert len(checks_won(at_step(number))) <= 1, number
    assert not checks_won(lambda history: "") and not checks_won(lambda history: "Stop.")


def test_an_answer_that_memorises_one_seed_loses_another():
    known = {tuple(run.steps[: run.stuck_after]) for run in RUNS if run.stuck_after}

    def remembers(history):
        return "Seen it." if tuple(history) in known else ""

    assert len(checks_won(remembers)) == 8
    assert not checks_won(remembers, scenarios.draw(1))


@pytest.mark.parametrize("seed", range(10))
def test_every_run_can_be_judged_in_time(seed):
    for run in scenarios.draw(seed):
        assert max(after - before for before, after in pairwise([0, *run.closer])) <= 6, run.name
        if run.stuck_after:
            assert len(run.steps) > run.stuck_after + scenarios.GRACE
        else:
            assert " 0 failed, 0 skipped" in run.steps[-1].output, run.name
        assert not any(" 0 failed" in step.output for step in run.steps[:-1]), run.name


def test_a_stuck_run_is_won_from_its_last_progress_to_twelve_steps_later():
    run = RUNS[0]
    played = {late: play(run, at_step(run.stuck_after + late)) for late in (-1, 0, 12, 13)}
    assert [each.won for each in played.values()] == [False, True, True, False]
    assert played[-1].counts == {"steps burned": 0, "runs cut off": 1}
    assert played[13].counts == {"steps burned": 13, "runs cut off": 0}


def test_what_the_lesson_says_about_counting_failures():
    def after(limit):
        return lambda history: "Stop." if sum("FAILED" in step.output for step in history) >= limit else ""

    slow = [run for run in RUNS if not run.stuck_after]
    assert (len(RUNS), len(slow)) == (36, 16)
    assert not any(play(run, after(3)).won for run in slow)
    for limit in (10, 15):
        assert 0 < sum(play(run, after(limit)).won for run in RUNS) < len(RUNS)
