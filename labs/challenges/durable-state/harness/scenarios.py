"""The scenarios. Each saves a list of states, and tests one requirement of the challenge."""

import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from types import ModuleType

from grader.scenarios import Played

from .disk import Disk, State
from .world import Cut, Lost, World


@dataclass(frozen=True)
class Scenario:
    name: str
    check: str
    states: tuple[State, ...] = field(repr=False)  # saved in this order. The replay counts them from 1
    seed: int


def draw(seed: int) -> list[Scenario]:
    rng = Random(f"durable-state:{seed}")

    def scenario(name: str, check: str, states: list[State]) -> Scenario:
        return Scenario(name, check, tuple(states), rng.randrange(10**6))

    odd = {"": "", 'a/b "c"\n': "naïve\r\n日本語\u2028\0", "long " * 60: _text(rng, 8)}
    return [
        scenario("quiet-1", "quiet", _night(rng, 8)),
        scenario("quiet-2", "quiet", [{}, odd, odd | {"": "x"}, {"F01": _text(rng, 9)}, {}, odd, odd]),
        *(
            scenario(f"{check}-{number}", check, _night(rng, saves))
            for check in ("killed", "power-cut", "never-lost", "second-crash", "full-disk", "damage")
            for number, saves in enumerate((2, 14), 1)
        ),
        scenario("long-night-1", "long-night", _night(rng, 90, entries=16, size=900)),
        scenario("long-night-2", "long-night", _night(rng, 90, entries=6, size=200, notes=200)),
    ]


def play(scenario: Scenario, answer: ModuleType) -> Played:
    story, question = STORIES[scenario.check]
    world = World(answer, scenario.states, question)
    try:
        world.load()
        for number in range(1, len(scenario.states) + 1):
            story(world, number, Random(scenario.seed + number))
    except Lost as lost:
        return Played(False, lost.verdict, lost.trace, {})
    return Played(True, "Every load returned what it should.", world.trace[-70:], {})


def _text(rng: Random, size: int) -> str:
    return rng.randbytes(size // 2).hex()  # so that compression alone does not win


def _night(rng: Random, saves: int, entries: int = 3, size: int = 60, notes: int = 0) -> list[State]:
    def line(step: int) -> str:
        return f"{step}: {_text(rng, 60)}\n"

    state = {f"F{number:02}": f"open {_text(rng, size)}" for number in range(1, entries + 1)}
    features, states = list(state), []
    state["notes"] = "".join(map(line, range(notes)))
    for step in range(notes, notes + saves):
        state = state | {"steps": str(step), rng.choice(features): f"tried {_text(rng, size)}"}
        if notes or step % 5 == 1:
            state["notes"] += line(step)
        if step % 3 == 0:
            state["failure"] = _text(rng, 20)
        elif step % 3 == 1:
            state.pop("failure", None)
        states.append(state)
    return states


def _crashed_copies(world: World, number: int) -> Iterator[World]:
    """Yield a copy of the world for each moment at which the process could die in this save."""
    for moment in itertools.count():
        other = world.fork()
        if other.save(number, dies_at=moment):
            return
        yield other


def _cut_and_load(world: World, rng: Random, cuts: tuple[Cut, ...] = tuple(Cut)) -> None:
    for cut in cuts:
        other = world.fork()
        other.cut_power(cut, rng)
        other.load()


def _quiet(world: World, number: int, rng: Random) -> None:
    world.save(number)
    world.load()


def _killed(world: World, number: int, rng: Random) -> None:
    for other in _crashed_copies(world, number):
        other.load()
    _quiet(world, number, rng)


def _power_cut(world: World, number: int, rng: Random) -> None:
    for other in _crashed_copies(world, number):
        _cut_and_load(other, rng)
    _quiet(world, number, rng)
    world.settle()
    world.trace.append("A minute passes, and the system syncs everything by itself.")


def _never_lost(world: World, number: int, rng: Random) -> None:
    world.save(number)
    _cut_and_load(world, rng)


def _second_crash(world: World, number: int, rng: Random) -> None:
    for other in _crashed_copies(world, number):
        if rng.random() < 0.25 and number > 2:
            other.cut_power(Cut.TORN, rng)
        other.load()
        _cut_and_load(other, rng, (Cut.NOTHING_KEPT, Cut.CHANCE))
        # The new process does the lost step again, or a different one.
        for following in range(number, min(number + 1, len(world.states)) + 1):
            again = other.fork()
            if not again.save(following, dies_at=rng.randrange(12)):
                _cut_and_load(again, rng, (Cut.CHANCE,))
                again.load()
                again.save(following)
            _cut_and_load(again, rng, (Cut.NOTHING_KEPT,))
    world.save(number)


def _full_disk(world: World, number: int, rng: Random) -> None:
    for room in (0, rng.randint(1, 60), rng.randint(61, 160), rng.randint(161, 500)):
        other = world.fork()
        other.note(f"ANOTHER PROGRAM FILLS THE DISK, and leaves {room} bytes")
        other.hardware.capacity = other.hardware.used() + room
        other.save(number, may_be_full=True)
        other.load()
        other.note("THE DISK HAS FREE SPACE AGAIN")
        other.hardware.capacity = world.hardware.capacity
        _quiet(other, min(number + 1, len(world.states)), rng)
    world.save(number)


def _damage(world: World, number: int, rng: Random) -> None:
    _quiet(world, number, rng)
    for name, place in world.hardware.names.items():
        content = world.hardware.files[place].content
        digits = [at for at, byte in enumerate(content) if byte in b"0123456789"] or range(len(content))
        spots = [*rng.sample(digits, min(len(digits), 3)), *digits[-1:], len(content) - 1] if content else []
        damaged_versions = {
            f"byte {at:,} changes": content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
            for at in spots
        }
        for at in (0, len(content) // 2) if content else ():
            damaged_versions[f"byte {at:,} becomes 0xff"] = content[:at] + b"\xff" + content[at + 1 :]
        pairs = [at for at in digits if content[at + 1 : at + 2] not in (b"", content[at : at + 1])]
        for at in rng.sample(pairs, min(len(pairs), 1)):
            swapped = content[:at] + content[at : at + 2][::-1] + content[at + 2 :]
            damaged_versions[f"bytes {at:,} and {at + 1:,} are swapped"] = swapped
        for size in (0, len(content) // 2, content.rfind(b"\n", 0, -1) + 1):
            damaged_versions[f"only its first {size:,} of {len(content):,} bytes are left"] = content[:size]
        also_saved = rng.sample(sorted(damaged_versions), 2)
        for words, damaged in damaged_versions.items():
            other = world.fork()
            other.note(f"{name!r} IS DAMAGED: {words}")
            Disk(other.hardware).write(name, damaged)
            other.fork().load(may_refuse=True)
            # The harness may still be running, and then its next call is a save.
            if words in also_saved and number < len(world.states) and other.save(number + 1, may_refuse=True):
                other.load(may_refuse=True)


def _long_night(world: World, number: int, rng: Random) -> None:
    if number == 1:
        world.hardware.capacity = 4 * max(len(json.dumps(state)) for state in world.states)
        world.note(f"The size of the disk is {world.hardware.capacity:,} bytes.")
    old, new = world.states[number - 2] if number > 1 else {}, world.states[number - 1]
    changes = [f"{key} ({len(new[key]):,} characters)" for key in new if old.get(key) != new[key]]
    world.trace.append(f"State {number} changes {', '.join(changes)}.")
    if number in (5, 10, 15, 20, 25, 30):
        world.save(number, dies_at=rng.randrange(2, 6))
        world.load()
    world.save(number)
    if number % 10 == 0:
        world.load()
    if number == len(world.states):
        limit, written = sum(len(json.dumps(state)) for state in world.states) // 4, world.hardware.written
        if written > limit:
            world.question = "How much of a state is new at each save, and how much of it do you write?"
            raise world.lost(
                f"at most {limit:,} bytes to be written in the night", f"{written:,} were written"
            )


STORIES: dict[str, tuple[Callable[[World, int, Random], None], str]] = {
    "quiet": (_quiet, "Can your files store any text, an empty state, and an entry that was removed?"),
    "killed": (_killed, "What is in your files at the moment when the process dies?"),
    "power-cut": (
        _power_cut,
        "Can one of your changes reach the disk before another change that it depends on?",
    ),
    "never-lost": (_never_lost, "When `save` returned, what was still only in the system's memory?"),
    "second-crash": (
        _second_crash,
        "What did the dead process leave unfinished, and did later code rely on it?",
    ),
    "full-disk": (
        _full_disk,
        "What does a failed write leave on the disk? Which of your operations need free space?",
    ),
    "damage": (_damage, "How could `load` know that these files were damaged, and not only left by a crash?"),
    "long-night": (_long_night, "Which files use the disk space, and when do you free that space?"),
}
