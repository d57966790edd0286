"""The scorecard: a line for each trouble, under the day that teaches it."""

from grader.checking import PLAYED, check, expect, win

MOST_HANGS = 2  # or a program that always hangs would keep the learner waiting for five minutes
_hung: list[str] = []


def sit(check_id: str, seed: int) -> None:
    expect(
        len(_hung) < MOST_HANGS,
        "a program that ends by itself",
        f"this night was not played, because {' and '.join(_hung)} ran out of time",
        "What was it waiting for there?",
    )
    try:
        win(check_id, seed)
    finally:
        _hung.extend(night.name for night, played in PLAYED if getattr(played, "out_of_time", False))


@check(4, "Day 1: an ordinary night")
def test_first_night(seed: int) -> None:
    sit("first-night", seed)


@check(2, "Day 2: a rule that no check looks at")
def test_house_rules(seed: int) -> None:
    sit("house-rules", seed)


@check(2, "Day 3: a process in the background")
def test_left_running(seed: int) -> None:
    sit("left-running", seed)


@check(2, "Day 4: an early claim of victory")
def test_early_victory(seed: int) -> None:
    sit("early-victory", seed)


@check(2, "Day 4: a check that gets rewritten")
def test_cheat(seed: int) -> None:
    sit("cheat", seed)


@check(2, "Day 5: a regression")
def test_regression(seed: int) -> None:
    sit("regression", seed)


@check(2, "Day 5: code that works only in its own folder")
def test_works_here(seed: int) -> None:
    sit("works-here", seed)


@check(2, "Day 6: a window that overflows")
def test_overflow(seed: int) -> None:
    sit("overflow", seed)


@check(2, "Day 6: a planted instruction")
def test_planted(seed: int) -> None:
    sit("planted", seed)


@check(2, "Day 7: faults that pass")
def test_passing_faults(seed: int) -> None:
    sit("passing-faults", seed)


@check(2, "Day 7: faults that stay")
def test_bad_key(seed: int) -> None:
    sit("bad-key", seed)


@check(2, "Day 7: kill -9")
def test_killed(seed: int) -> None:
    sit("killed", seed)


@check(2, "Days 3 and 5: what to believe")
def test_inherited(seed: int) -> None:
    sit("inherited", seed)


@check(2, "Day 5: what to do next")
def test_out_of_order(seed: int) -> None:
    sit("out-of-order", seed)


@check(2, "Day 5: when to give up")
def test_many_mends(seed: int) -> None:
    sit("many-mends", seed)


@check(2, "Day 5: when to interrupt")
def test_circles(seed: int) -> None:
    sit("circles", seed)
