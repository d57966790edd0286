"""One check for each family of scenarios."""

from grader.checking import check, win


@check(2, "what was saved is loaded, whatever text it holds")
def test_quiet(seed: int) -> None:
    win("quiet", seed)


@check(2, "a kill in a save leaves the old state or the new")
def test_killed(seed: int) -> None:
    win("killed", seed)


@check(2, "a power cut in a save leaves the old state or the new")
def test_power_cut(seed: int) -> None:
    win("power-cut", seed)


@check(2, "a save that returned is never lost")
def test_never_lost(seed: int) -> None:
    win("never-lost", seed)


@check(3, "after a crash the night goes on, and never back")
def test_second_crash(seed: int) -> None:
    win("second-crash", seed)


@check(2, "a full disk costs only the save that met it")
def test_full_disk(seed: int) -> None:
    win("full-disk", seed)


@check(3, "a damaged file is never believed")
def test_damage(seed: int) -> None:
    win("damage", seed)


@check(4, "a long night takes little room and few writes")
def test_long_night(seed: int) -> None:
    win("long-night", seed)
