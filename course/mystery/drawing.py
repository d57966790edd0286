"""Selects a mystery from a seed, and runs its nights."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from grader.cache import cached
from grader.labs import data_root, harness_source
from nightrun.core.types import HarnessError

from .cases import Case, Fault, Plan, all_cases
from .divergence import first_visible_step, first_wrong_step, has_event_before
from .nights import Night, run_night

LESSON_SEED = 0
OTHER_KINDS = 2  # how many other days supply options, when a case has `any_kind`
OF_EACH_KIND = 2  # how many options each of those days supplies


@dataclass(frozen=True)
class Mystery:
    """One selected mystery, with its options. No night runs until a method is called."""

    day: int
    seed: int
    case: Case
    plan: Plan
    fault: Fault
    causes: tuple[Fault, ...]  # the options, in the order shown
    repairs: tuple[Fault, ...]

    def night(self, repair: Fault | None = None) -> Night:
        """Run the night with its fault, and with `repair` applied before it starts."""
        rewritten = repair is self.fault and self.fault.replaces
        return self._run(injected=not rewritten, repair=repair)

    def fault_free_night(self) -> Night:
        """Run the same night without the fault. The other nights are compared with this night."""
        return self._run(injected=False, repair=None)

    def _run(self, injected: bool, repair: Fault | None) -> Night:
        changes = [self.fault.trigger]
        changes += [self.fault.inject] if injected else []
        changes += [repair.fix] if repair else []
        described = repr([self.plan, self.fault.name, injected, repair and repair.name])
        return Night(**cached(_sources, described, lambda: vars(run_night(self.case, self.plan, changes))))


@dataclass(frozen=True)
class Solution:
    """The night with and without its fault, and the steps at which the two nights first differ."""

    night: Night
    fault_free: Night
    step: int  # the first that went wrong
    trace: int  # the first in which the fault can be seen

    def is_fixed_in(self, rerun: Night) -> bool:
        """Return whether a repaired night is at least as good as the night without the fault."""
        return not rerun.is_worse_than(self.fault_free)

    @property
    def fault_steps(self) -> set[int]:
        """Return the first wrong step and the step at which the fault is first visible.

        Step 1 is left out unless it is the only one, because a fault that is there from the start is too easy
        to name.
        """
        return {self.step, self.trace} - {1} or {1}

    @property
    def accepted_steps(self) -> list[int]:
        """Return all the accepted steps. An event between two steps may be named by either step's number."""
        earlier = {step - 1 for step in self.fault_steps if step > 1 and has_event_before(self.night, step)}
        return sorted(self.fault_steps | earlier)


def draw(day: int | None = None, seed: int | None = None) -> Mystery:
    """Select the mystery for a day and a seed.

    The options are selected first and the fault is then selected from them, so the options do not reveal the
    fault. A lesson's night always has one of its own day's faults, so that it does not repeat an earlier
    lesson.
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
    """Run the night with and without its fault, and find the first step that differs."""
    night, fault_free = mystery.night(), mystery.fault_free_night()
    return Solution(
        night, fault_free, first_wrong_step(night, fault_free), first_visible_step(night, fault_free)
    )


@cache
def _sources() -> dict[str, bytes]:
    """Return all the source code that a night runs, by path. It is part of the cache key."""
    folders = (harness_source(), Path(__file__).parent, data_root() / "labs" / "mysteries")
    return {
        str(file.relative_to(top.parent)): file.read_bytes() for top in folders for file in top.rglob("*.py")
    }
