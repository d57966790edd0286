"""What a day's file in `labs/mysteries/` describes: a kind of night, and the faults that it may have."""

import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

from grader.labs import all_labs, data_root
from nightrun.demo.scenario import TASK
from nightrun.loop.run import Run
from nightrun.loop.slots import Slots


@dataclass(frozen=True)
class Plan:
    """What the seed decides about a night. It is drawn without knowing the fault."""

    features: tuple[str, ...]  # the ids, in the order of the work
    window: int  # steps in a window
    steps: int  # in the whole night, at most
    at: int  # the place in `features` where a fault strikes
    other: int = 0  # a second place, for a case whose faults need two kinds of feature


Change = Callable[[Run, Plan], None]
"""Alters a run before it starts: its slots, its files, its product or the way to its model."""


def no_change(run: Run, plan: Plan) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Fault:
    name: str  # never shown to the learner
    cause: str  # as an option. It has to be plausible on every night of the case
    repair: str  # likewise
    explanation: str
    plant: Change
    mend: Change  # has to run on any night of any case, and must cure no other fault
    replaces: bool = False  # whether `mend` rewrites the very part that `plant` puts in
    circumstance: Change = no_change  # what brings the fault out. A sound harness meets it too


@dataclass(frozen=True, kw_only=True)
class Case:
    harness: str  # for the learner: what tonight's harness does when it is sound
    slots: Slots
    plan: Callable[[Random], Plan]
    faults: tuple[Fault, ...]
    scene: Change = no_change  # what all its nights share, such as harmless look-alikes of the faults
    task: str = TASK
    any_kind: bool = False  # whether the other days' faults are drawn as well


@cache
def all_cases() -> dict[int, Case]:
    """By day, for each day that has one."""
    files = {lab.day: data_root() / "labs" / "mysteries" / f"{lab.slug}.py" for lab in all_labs()}
    return {day: runpy.run_path(str(file))["CASE"] for day, file in files.items() if file.is_file()}
