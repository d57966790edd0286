"""Whose turn it is when there is no time for every check, and which commit broke one."""

import math
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightrun.core.types import Feature
from nightrun.gate import run_gate
from nightrun.mechanisms.regression import RegressionSchedule, trace


def night(seconds, durations):
    """For each claim in turn, the earlier features that were tried."""
    schedule, green, clock, turns = RegressionSchedule(seconds), [], [], []
    service = SimpleNamespace(
        start=str, stop=str, log_tail=str, check=lambda feature: clock.append(durations[int(feature.id)])
    )
    for number in range(len(durations)):
        rationed = schedule.ration(service, lambda: sum(clock))
        run_gate(rationed, Feature(str(number), ""), schedule.order(green))
        turns.append([int(feature.id) for feature in rationed.tried])
        green.append(Feature(str(number), "", passes=True))
    return turns


def test_a_list_that_fits_is_checked_whole():
    assert sorted(night(30, [20, 1, 1, 8, 500])[-1]) == [0, 1, 2, 3]


def test_the_longest_unchecked_go_first():
    assert night(10, [5] * 6) == [[], [0], [0, 1], [0, 1], [2, 0], [1, 3]]


def test_no_time_means_no_earlier_check():
    assert night(0, [0, 0, 0]) == [[], [], []]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=8))
def test_only_a_lone_check_overruns_and_none_is_left_out_for_ever(first):
    durations = [*first, *[30] * 2 * len(first)]
    turns = night(30, durations)
    assert all(len(turn) == 1 or sum(durations[each] for each in turn) <= 30 for turn in turns)
    assert {each for turn in turns[len(first) :] for each in turn} >= set(range(len(first)))


@pytest.mark.parametrize("length", [1, 2, 7, 20])
def test_a_regression_at_any_commit_is_traced_in_few_tries(length):
    commits = [str(number) for number in range(length)]
    for built in range(length):
        for broke in range(built, length):
            tries = []

            def failing(commit, ids, broke=broke, tries=tries):
                tries.append(int(commit))
                return ids if int(commit) >= broke else []

            assert trace(commits, {"A": built}, failing) == {"A": broke}
            assert len(tries) <= math.ceil(math.log2(length)) and min(tries, default=built) >= built


def test_features_that_broke_apart_are_traced_apart():
    broke = {"A": 3, "B": 3, "C": 8, "D": 6}

    def failing(commit, ids):
        return [name for name in ids if int(commit) >= broke[name]]

    assert trace("0123456789", {"A": 0, "B": 1, "C": 2, "D": 6}, failing) == broke
