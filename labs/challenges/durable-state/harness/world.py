"""One possible history of a disk: the answer's calls, the failures, and the states that `load` may return."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from random import Random
from types import ModuleType

from .disk import Crash, Damaged, Disk, File, Hardware, State, changed

RETURNS = "save returns"


class Cut(Enum):
    """What a power cut does to the changes that were not synced."""

    NOTHING_KEPT = "nothing kept"
    NAMES_KEPT = "names kept, contents lost"
    TORN = "names kept, contents torn"
    LAST_NAME_KEPT = "only the last change of names kept"
    CHANCE = "by chance"


@dataclass
class Lost(Exception):
    verdict: str
    trace: list[str]


class World:
    def __init__(self, answer: ModuleType, states: tuple[State, ...], question: str) -> None:
        self.answer, self.states, self.question = answer, states, question
        self.hardware = Hardware()
        self.trace: list[str] = []
        self.allowed = [0]  # the numbers of the states that `load` may return. 0 is None
        self.had_failure = False

    def fork(self) -> "World":
        other, old = World(self.answer, self.states, self.question), self.hardware
        files = [File(file.content, file.synced) for file in old.files]
        other.hardware = replace(old, files=files, waiting=list(old.waiting))
        other.trace, other.allowed, other.had_failure = list(self.trace), list(self.allowed), self.had_failure
        return other

    def save(
        self, number: int, dies_at: int = -1, may_be_full: bool = False, may_refuse: bool = False
    ) -> bool:
        """Save the state with this number, counted from 1. Return True if the answer's `save` returned."""
        self.trace.append(f"save(state {number})")
        self.allowed.append(number)
        watch = self._watch(dies_at)
        try:
            self.answer.save(Disk(self.hardware, watch), dict(self.states[number - 1]))
            if watch(RETURNS):
                raise Crash
        except Crash:
            self.had_failure = True
            return False
        except Exception as error:
            if (may_be_full and isinstance(error, OSError)) or (may_refuse and isinstance(error, Damaged)):
                self.trace.append(f"    save raised {self._describe(error)}")
                return False
            raise self._raised(error, f"state {number} to be saved", "save") from error
        self.allowed = [number]
        return True

    def load(self, may_refuse: bool = False) -> None:
        self.trace.append("load()")
        expected = " or ".join(map(_label, self.allowed)) + (", or Damaged" if may_refuse else "")
        try:
            state = self.answer.load(Disk(self.hardware, self._watch()))
        except Exception as error:
            if may_refuse and isinstance(error, Damaged):
                self.trace.append("    raised Damaged")
                return
            raise self._raised(error, expected, "load") from error
        known = [None, *self.states]
        found = next((number for number in self.allowed if known[number] == state), None)
        if found is None:
            got = _label(known.index(state)) if state in known else self._describe_unknown_state(state)
            self.trace.append(f"    returned {got}")
            raise self.lost(expected, f"load returned {got}")
        self.trace.append(f"    returned {_label(found)}")
        self.allowed = [number for number in self.allowed if number >= found]

    def settle(self) -> None:
        """Sync everything, as the operating system does by itself after some time."""
        disk = Disk(self.hardware)
        for name in disk.names():
            disk.sync(name)
        disk.sync_folder()

    def cut_power(self, cut: Cut, rng: Random) -> None:
        self.note("THE POWER IS CUT")
        hardware = self.hardware
        names = hardware.synced_names
        for number, (words, change) in enumerate(hardware.waiting, 1):
            chances = {
                Cut.NOTHING_KEPT: 0,
                Cut.LAST_NAME_KEPT: number == len(hardware.waiting),
                Cut.CHANCE: 0.5,
            }
            if rng.random() < chances.get(cut, 1):
                names = changed(names, change)
            else:
                self.trace.append(f"    {words} was not synced, and is lost")
        for name, place in names.items():
            file = hardware.files[place]
            if file.content != file.synced:
                safe = len(file.synced) if file.content.startswith(file.synced) else 0
                torn = file.content[: rng.randint(safe, max(len(file.content) - 1, safe))]
                fates = {Cut.TORN: [torn], Cut.CHANCE: [torn, file.synced, file.content]}
                left = rng.choice(fates.get(cut, [file.synced]))
                fate = "its old content" if left == file.synced else "the new content"
                self.trace.append(f"    {name!r} was not synced, and has {len(left):,} bytes of {fate}")
                file.content = left
        hardware.names = names
        self.settle()

    def note(self, failure: str) -> None:
        self.had_failure = True
        self.trace.append(failure)

    def lost(self, expected: str, happened: str) -> Lost:
        disk = Disk(self.hardware)
        files = [f"    {name}: {_preview(disk.read(name))}" for name in disk.names()]
        lines = self.trace if len(self.trace) <= 70 else ["(Earlier lines are not shown.)", *self.trace[-70:]]
        heading = f"The folder now contains {len(files)} file(s)" + (":" if files else ".")
        return Lost(f"Expected {expected}; {happened}.\n{self.question}", [*lines, heading, *files[:12]])

    def _watch(self, dies_at: int = -1) -> Callable[[str], bool]:
        moments = 0

        def watch(words: str) -> bool:
            nonlocal moments
            moments += 1
            if moments - 1 == dies_at:
                self.trace.append(f"THE PROCESS DIES {f'before {words}' if words else 'during that write'}")
            if 0 <= dies_at < moments:
                return True
            if words:
                self.trace.append(f"    {words}")
            return False

        return watch

    def _raised(self, error: Exception, expected: str, function: str) -> Exception:
        """Return a loss for an error after a failure, where the replay explains more than a traceback."""
        if not (self.had_failure or isinstance(error, Damaged)) or isinstance(error, NotImplementedError):
            raise error
        self.trace.append(f"    raised {self._describe(error)}")
        return self.lost(expected, f"{function} raised {self._describe(error)}")

    def _describe(self, error: Exception) -> str:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_globals is vars(self.answer)]
        return f"{type(error).__name__}: {str(error)[:100]}" + (f" (your line {lines[-1]})" if lines else "")

    def _describe_unknown_state(self, state: object) -> str:
        if not isinstance(state, dict) or not self.allowed[-1]:
            return repr(state)[:60]
        wanted = self.states[self.allowed[-1] - 1]
        key = next(key for key in [*wanted, *state] if key not in state or wanted.get(key, ...) != state[key])
        return f"a state that was never saved (it differs from state {self.allowed[-1]} at {key!r})"


def _label(number: int) -> str:
    return f"state {number}" if number else "None"


def _preview(content: bytes) -> str:
    shown = repr(content) if len(content) <= 90 else f"{content[:30]!r} ... {content[-60:]!r}"
    return f"{len(content):,} bytes, {shown}"
