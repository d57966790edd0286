"""Drawing a mystery from a seed, and running its nights."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from grader.cache import remembered
from grader.labs import data_root, harness_source
from nightrun.core.types import HarnessError

from .cases import Case, Fault, Plan, all_cases
from .divergence import acts_before, first_trace, first_wrong_step
from .nights import Night, run_night

LESSON_SEED = 0
OTHER_KINDS = 2  # beside its own, for a day that draws from all
OF_EACH_KIND = 2


@dataclass(frozen=True)
class Mystery:
    """Nothing runs until a night is asked for."""

    day: int
    seed: int
    case: Case
    plan: Plan
    fault: Fault
    causes: tuple[Fault, ...]  # the options, in the order shown
    repairs: tuple[Fault, ...]

    def night(self, repair: Fault | None = None) -> Night:
        """The night with its fault, and with `repair` made before it starts."""
        rewritten = repair is self.fault and self.fault.replaces
        return self._run(planted=not rewritten, repair=repair)

    def sound_night(self) -> Night:
        """The same night with no fault, which is the measure of the others."""
        return self._run(planted=False, repair=None)

    def _run(self, planted: bool, repair: Fault | None) -> Night:
        changes = [self.fault.circumstance]
        changes += [self.fault.plant] if planted else []
        changes += [repair.mend] if repair else []
        described = repr([self.plan, self.fault.name, planted, repair and repair.name])
        return Night(
            **remembered(_sources, described, lambda: vars(run_night(self.case, self.plan, changes)))
        )


@dataclass(frozen=True)
class Solution:
    """What the runs showed."""

    night: Night
    sound: Night
    step: int  # the first that went wrong
    trace: int  # the first in which the fault can be seen

    def ends_the_loss(self, rerun: Night) -> bool:
        return not rerun.is_worse_than(self.sound)

    @property
    def own_steps(self) -> set[int]:
        """Naming the step at which the fault came in is as good, unless it was there from the start."""
        return {self.step, self.trace} - {1} or {1}

    @property
    def accepted_steps(self) -> list[int]:
        """What the harness does between two steps may be named by either."""
        earlier = {step - 1 for step in self.own_steps if step > 1 and acts_before(self.night, step)}
        return sorted(self.own_steps | earlier)


def draw(day: int | None = None, seed: int | None = None) -> Mystery:
    """The options are drawn first and the fault from among them, so they say nothing about it.

    A lesson's night has one of its own day's faults, so that it repeats no earlier lesson's.
    """
    cases = all_cases()
    day, seed = max(cases) if day is None else day, LESSON_SEED if seed is None else seed
    if day not in cases:
        raise HarnessError(f"Day {day} has no mystery. Choose one of: {', '.join(map(str, cases))}.")
    rng, own = Random(f"mystery {day} {seed}"), cases[day]
    options = [(own, fault) for fault in own.faults]
    if own.any_kind:
        kinds = [own, *rng.sample([case for case in cases.values() if case is not own], OTHER_KINDS)]
        options = [(case, fault) for case in kinds for fault in rng.sample(case.faults, OF_EACH_KIND)]
    causes, repairs = (tuple(fault for _, fault in rng.sample(options, len(options))) for _ in range(2))
    case, fault = rng.choice([each for each in options if seed != LESSON_SEED or each[0] is own])
    return Mystery(day, seed, case, case.plan(rng), fault, causes, repairs)


def solve(mystery: Mystery) -> Solution:
    night, sound = mystery.night(), mystery.sound_night()
    return Solution(night, sound, first_wrong_step(night, sound), first_trace(night, sound))


@cache
def _sources() -> dict[str, bytes]:
    """All the code that a night runs."""
    folders = (harness_source(), Path(__file__).parent, data_root() / "labs" / "mysteries")
    return {
        str(file.relative_to(top.parent)): file.read_bytes() for top in folders for file in top.rglob("*.py")
    }
