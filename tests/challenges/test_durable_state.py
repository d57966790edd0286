"""The simulated disk keeps its promises and no more, and only a design wins."""

import sys
from importlib import import_module
from random import Random
from types import ModuleType, SimpleNamespace

import pytest

from grader.labs import find_lab


@pytest.fixture(scope="module")
def harness():
    """The challenge's modules, under a name of their own."""
    package = sys.modules["durable_state"] = ModuleType("durable_state")
    package.__path__ = [str(find_lab("durable-state").source)]
    for name in ("scenarios", "saving"):
        import_module(f"durable_state.{name}")
    return package


def won(harness, seed, **functions):
    answer, scenarios = SimpleNamespace(**functions), harness.scenarios
    return {each.name for each in scenarios.draw(seed) if scenarios.play(each, answer).won}


def after_cuts(harness, act):
    """Every folder that a power cut can leave, with `act` as all that happened before it."""
    folders = set()
    for cut in harness.world.Cut:
        for seed in range(60):
            world = harness.world.World(None, (), "")
            disk = harness.disk.Disk(world.hardware)
            disk.write("old", b"ab")
            world.settle()
            act(disk)
            world.cut_power(cut, Random(seed))
            folders.add(b" ".join(name.encode() + b"=" + disk.read(name) for name in disk.names()).decode())
    return folders


@pytest.mark.parametrize(
    ("act", "folders"),
    [
        (lambda d: d.write("old", b"xy"), {"old=ab", "old=", "old=x", "old=xy"}),
        (lambda d: d.append("old", b"xy"), {"old=ab", "old=abx", "old=abxy"}),
        (lambda d: (d.write("old", b"xy"), d.sync("old")), {"old=xy"}),
        (lambda d: (d.write("new", b"x"), d.sync("new")), {"old=ab", "new=x old=ab"}),
        (lambda d: (d.write("new", b"x"), d.sync_folder()), {"new= old=ab", "new=x old=ab"}),
        (lambda d: d.rename("old", "new"), {"old=ab", "new=ab"}),
        (
            lambda d: (d.write("new", b"x"), d.sync("new"), d.remove("old")),
            {"old=ab", "new=x old=ab", "new=x", ""},
        ),
    ],
)
def test_a_power_cut_leaves_exactly_what_the_docstring_allows(harness, act, folders):
    assert after_cuts(harness, act) == folders


def test_a_full_disk_stores_what_fits(harness):
    disk = harness.disk.Disk(harness.disk.Hardware(capacity=3))
    with pytest.raises(OSError, match="No space"):
        disk.write("file", b"abcde")
    assert disk.read("file") == b"abc"


def test_a_dead_process_cannot_clean_up(harness):
    def save(disk, state):
        try:
            disk.write("draft", b"abcd")
        finally:
            disk.remove("draft")

    world = harness.world.World(SimpleNamespace(save=save), ({},), "")
    assert not world.save(1, dies_at=2)
    assert harness.disk.Disk(world.hardware).read("draft") == b"ab"


def test_a_constant_answer_wins_nothing(harness):
    def refuse(disk):
        raise harness.disk.Damaged

    for load in (lambda disk: None, lambda disk: {}, refuse):
        assert not won(harness, 0, save=lambda disk, state: None, load=load)


def test_the_states_of_one_seed_are_no_use_on_another(harness):
    known = [state for each in harness.scenarios.draw(0) for state in each.states]

    def save(disk, state):
        disk.write("place", b"%d" % (known.index(state) if state in known else 0))

    def load(disk):
        return known[int(disk.read("place") or 0)] if disk.names() else None

    assert "quiet-1" in won(harness, 0, save=save, load=load)
    assert not won(harness, 1, save=save, load=load)


@pytest.mark.parametrize(
    ("old", "new", "check"),
    [
        ("    disk.sync(name)\n", "", "power-cut"),
        ("    disk.sync(DRAFT)\n", "", "power-cut"),
        ("    disk.sync_folder()  # the log's", "    #", "power-cut"),
        ("    disk.sync_folder()\n", "", "never-lost"),
        ("    disk.sync_folder()  # a killed", "    #", "second-crash"),
        ("disk.read(name) == log and ", "", "second-crash"),
        ('checksum != f"{zlib.crc32(log)}."', "False", "damage"),
        (" and len(log + line) < 2 * len(whole)", "", "long-night"),
        ("text.startswith(old[key])", "False", "long-night"),
    ],
)
def test_each_precaution_of_the_reference_is_needed(harness, old, new, check):
    source = (find_lab("durable-state").source / "saving.py").read_text()
    assert source.count(old) == 1
    answer = ModuleType("careless")
    answer.__package__ = harness.__name__
    exec(source.replace(old, new), vars(answer))
    drawn = [each for each in harness.scenarios.draw(0) if each.check == check]
    assert not all(harness.scenarios.play(each, answer).won for each in drawn)
