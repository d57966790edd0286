"""The types for the files in `labs/mysteries/`.

Each file describes a kind of night and its possible faults.
"""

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
    """The parts of a night that the seed selects. They do not depend on the fault."""

    features: tuple[str, ...]  # the ids, in the order of the work
    window: int  # steps in a window
    steps: int  # in the whole night, at most
    at: int  # the index in `features` at which the fault occurs
    other: int = 0  # a second index, for a case whose faults need two kinds of feature


Change = Callable[[Run, Plan], None]
"""A function that changes a run before it starts: its slots, files, product or connection to the model."""


def no_change(run: Run, plan: Plan) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Fault:
    """One possible fault: the texts that the learner sees, and the changes that add and fix the fault."""

    name: str  # never shown to the learner
    cause: str  # the option for the cause. It must be plausible on every night of the case
    repair: str  # the option for the repair. It must also be plausible on every night
    explanation: str
    inject: Change  # adds the fault to a run
    fix: Change  # must run on any night of any case, and must not fix any other fault
    replaces: bool = False  # whether `fix` replaces the same part that `inject` adds
    trigger: Change = no_change  # triggers the fault. The night without the fault gets it too


@dataclass(frozen=True, kw_only=True)
class Case:
    """One day's kind of mystery night, with all of its possible faults."""

    harness: str  # for the learner: what this night's harness does when it has no fault
    slots: Slots
    plan: Callable[[Random], Plan]
    faults: tuple[Fault, ...]
    setup: Change = no_change  # applied to every night. It can add harmless events that look like faults
    task: str = TASK
    any_kind: bool = False  # whether the other days' faults can be selected too


@cache
def all_cases() -> dict[int, Case]:
    """Return the case of each day that has a mystery, by day."""
    files = {lab.day: data_root() / "labs" / "mysteries" / f"{lab.slug}.py" for lab in all_labs()}
    return {day: runpy.run_path(str(file))["CASE"] for day, file in files.items() if file.is_file()}
