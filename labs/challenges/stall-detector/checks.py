"""Each check has stuck runs and slow runs that look alike, so neither constant answer wins one."""

from grader.checking import check, win


@check(2, "runs that fail many times")
def test_repeats(seed: int) -> None:
    win("repeats", seed)


@check(2, "runs that stop running the tests")
def test_reading(seed: int) -> None:
    win("reading", seed)


@check(2, "runs whose failure keeps changing")
def test_circles(seed: int) -> None:
    win("circles", seed)


@check(2, "runs with one stubborn test")
def test_numbers(seed: int) -> None:
    win("numbers", seed)


@check(2, "runs that wait for a job")
def test_waiting(seed: int) -> None:
    win("waiting", seed)


@check(2, "runs that get worse")
def test_setbacks(seed: int) -> None:
    win("setbacks", seed)


@check(2, "runs whose failures vanish")
def test_hidden(seed: int) -> None:
    win("hidden", seed)


@check(2, "runs with unreliable tests")
def test_luck(seed: int) -> None:
    win("luck", seed)
