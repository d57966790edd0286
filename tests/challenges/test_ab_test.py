"""The drawn worlds keep the docstrings' promises, and a loss names its cause."""

import re
import sys
from importlib import import_module
from random import Random
from statistics import mean
from types import ModuleType, SimpleNamespace

import pytest

from course.building import lesson_path
from grader.labs import find_lab

LAB = find_lab("ab-test")
package = sys.modules["ab_test"] = ModuleType("ab_test")
package.__path__ = [str(LAB.source)]
scenarios, reference = import_module("ab_test.scenarios"), import_module("ab_test.comparing")
BATCHES = {batch.name: batch for batch in scenarios.draw(0)}


def play(name, spend_runs=reference.spend_runs, conclude=reference.conclude):
    return scenarios.play(BATCHES[name], SimpleNamespace(spend_runs=spend_runs, conclude=conclude))


def one_run_each(study):
    for arm in ("baseline", *study.changes):
        study.run(arm, study.tasks[0])


@pytest.mark.parametrize("batch", BATCHES.values(), ids=BATCHES)
def test_every_effect_is_what_it_claims_and_none_is_small(batch):
    assert 40 <= len(batch.worlds) <= 120
    for world in batch.worlds:
        baseline, margin = mean(world.chances["baseline"].values()), abs(world.drift) / 2
        for change, effect in world.effects.items():
            chances = world.chances[change].values()
            assert sum(chances) / len(chances) - baseline == pytest.approx(effect.solved)
            assert margin <= min(chances) and max(chances) <= 1 - margin, "drift never hides an effect"
            assert effect.solved == 0 or abs(effect.solved) >= 0.2
            assert effect.tokens == 1 or abs(effect.tokens - 1) >= 0.2


def test_runs_follow_the_hidden_chances_and_costs():
    world = BATCHES["cheap"].worlds[0]
    studies = [world.study(Random(seed)) for seed in range(12)]
    for change, effect in world.effects.items():
        runs = [study.run(change, "T01") for study in studies for _ in range(75)]
        assert mean(run.solved for run in runs) == pytest.approx(world.chances[change]["T01"], abs=0.06)
        assert mean(run.tokens for run in runs) == pytest.approx(world.sizes["T01"] * effect.tokens, rel=0.03)


def test_a_seed_gives_the_same_study_each_time_and_another_seed_does_not():
    def runs(seed):
        return next(batch for batch in scenarios.draw(seed) if batch.name == "few").study(2).runs

    assert runs(0) == runs(0) != runs(1)


@pytest.mark.parametrize("word", scenarios.CONCLUSIONS)
def test_a_constant_answer_wins_no_check(word):
    for name in BATCHES:
        assert not play(name, one_run_each, lambda runs: {run.arm: word for run in runs}).won, name


def test_the_docstring_states_the_limits_that_are_scored():
    stated = reference.conclude.__doc__
    assert f"at least {scenarios.LEAST_FOUND}% of the real" in stated
    assert f"at most {scenarios.MOST_FALSE}% of your claims" in stated


def test_the_smallest_study_has_one_run_of_each_arm():
    batch = BATCHES["few"]
    assert min(len(batch.study(number).runs) for number in range(1, 31)) == batch.family.changes + 1


def test_wrong_use_is_a_loss_that_names_the_cause():
    def endless(study):
        while True:
            study.run("baseline", study.tasks[0])

    assert "all 240 runs were used" in play("large", endless).verdict
    assert "no arm 'Baseline'" in play("large", lambda study: study.run("Baseline", "T01")).verdict
    assert "got None" in play("few", conclude=lambda runs: None).verdict
    assert "'same'" in play("few", conclude=lambda runs: {runs[1].arm: "same"}).verdict
    assert "the answer found 0." in play("large", lambda study: None).verdict


def test_a_replay_names_the_mistakes():
    assert any("MISSED: " in line for line in play("large", one_run_each).trace)
    hopeful = play("few", conclude=lambda runs: {run.arm: "better" for run in runs})
    assert any("FALSE: " in line for line in hopeful.trace)


def test_the_lessons_first_night_is_reversed_by_the_second(monkeypatch):
    monkeypatch.setitem(sys.modules, "harness", package)
    for name in ("families", "scenarios", "study", "world"):
        monkeypatch.setitem(sys.modules, f"harness.{name}", sys.modules[f"ab_test.{name}"])
    views = {}
    exec((LAB.folder / "views.py").read_text(), views)
    seeds = re.findall(r"one_night_each\(seed=(\d+)\)", lesson_path(LAB).read_text())
    first, second = (views["_lead"](views["_example"](views["NOTHING"], 20, seed)) for seed in seeds)
    assert first >= 3 and second <= -3
