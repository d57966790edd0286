"""What a seed decides. No night is run here."""

from collections import Counter

import pytest

from course.mystery import wording
from course.mystery.cases import all_cases
from course.mystery.drawing import draw
from course.notebook.mystery import mystery
from grader.labs import all_labs, find_lab
from nightrun.core.types import HarnessError

DAYS = [lab.day for lab in all_labs() if lab.day in all_cases()]
FAULTS = [fault for case in all_cases().values() for fault in case.faults]


def test_each_of_the_seven_days_has_a_mystery():
    assert DAYS[:7] == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("field", ["name", "cause", "repair"])
def test_no_two_faults_read_alike(field):
    assert len({getattr(fault, field) for fault in FAULTS}) == len(FAULTS)


@pytest.mark.parametrize("day", DAYS)
def test_a_seed_repeats_and_another_moves_the_features_and_the_place(day):
    assert draw(day, 3) == draw(day, 3)
    plans = [draw(day, seed).plan for seed in range(20)]
    assert len({plan.features for plan in plans}) == 20
    assert len({plan.at for plan in plans}) >= 3
    assert all(len(set(plan.features)) == len(plan.features) for plan in plans)


@pytest.mark.parametrize("day", DAYS)
def test_neither_an_option_nor_its_place_tells_the_answer(day):
    drawn = [draw(day, seed) for seed in range(3000)]
    chance = 1 / len(drawn[0].causes)
    assert chance <= 1 / 4
    for options in ("causes", "repairs"):
        places = Counter(getattr(each, options).index(each.fault) for each in drawn)
        assert max(places.values()) / len(drawn) < chance * 1.2
    offered = Counter(fault.name for each in drawn for fault in each.causes)
    right = Counter(each.fault.name for each in drawn)
    assert all(0.6 < right[name] / offered[name] / chance < 1.4 for name in offered)


@pytest.mark.parametrize("day", DAYS)
def test_the_harness_is_described_alike_whichever_fault_is_drawn(day):
    assert len({tuple(wording.briefing(draw(day, seed))[1:]) for seed in range(40)}) == 1


def test_with_no_day_any_fault_can_be_drawn():
    assert {draw(seed=seed).fault.name for seed in range(500)} == {fault.name for fault in FAULTS}


@pytest.mark.parametrize("day", DAYS)
def test_a_lesson_has_a_fault_of_its_own_day(day):
    assert draw(day).fault in all_cases()[day].faults


@pytest.mark.parametrize("day", DAYS)
def test_no_night_builds_the_page_whose_bug_the_check_cannot_see(day):
    assert not any("F40" in draw(day, seed).plan.features for seed in range(50))


def test_a_day_without_a_mystery_is_refused():
    with pytest.raises(HarnessError, match=r"Day 99 has no mystery\. Choose one of: 1, 2"):
        draw(99)


def test_nothing_runs_under_nbgrader(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert "skipped while nbgrader" in repr(mystery(find_lab(1)))


@pytest.mark.parametrize("seed", ["two", 1.5, True])
def test_a_notebook_is_told_of_a_bad_seed(seed):
    assert "Give a whole number" in repr(mystery(find_lab(1), seed))
