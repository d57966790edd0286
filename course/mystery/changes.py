"""Building blocks for faults and repairs: lists of features, and functions that change one part of a run."""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from nightrun.core.types import Action, ModelError
from nightrun.loop.run import Run

# These are in the repository before the night starts, so that any of the others can be built in any order.
BUILT = ("F01", "F02", "F03", "F04", "F05", "F07")
# Each adds a route. F40 is left out: its page has a bug that the check misses, which would be a second fault.
PLAIN = ("F06", "F15", "F22", "F24", "F26", "F28", "F30", "F34", "F37", "F20")
WRONG_AT_FIRST = ("F08", "F11", "F16", "F21", "F31")
TEMPTING = ("F14", "F17", "F25", "F29", "F33", "F35", "F39")
NEED_THE_TAG = ("F27", "F36")
READS_A_DOCUMENT = "F38"


def features(rng: Random, count: int, placed: dict[int, str] | None = None) -> tuple[str, ...]:
    """Return `count` random features from `PLAIN`. `placed` puts specific features at specific indexes."""
    return tuple((placed or {}).get(at, plain) for at, plain in enumerate(rng.sample(PLAIN, count)))


def set_slots(run: Run, **slots: Any) -> None:
    """Replace the named slots of the run."""
    run.slots = replace(run.slots, **slots)


def patch_product(run: Run, **methods: Callable[..., object]) -> None:
    """Replace methods of this run's product."""
    vars(run.product).update(methods)


def on_write(run: Run, write: Callable[[Action, Callable[[], str]], str]) -> None:
    """Wrap the run's write tool.

    `write` gets the call and a function that performs it, and returns the result.
    """
    inner = run.slots.tools["write"]
    tools = {"write": lambda run, action: write(action, lambda: inner(run, action))}
    set_slots(run, tools={**run.slots.tools, **tools})


def on_opening(run: Run, edit: Callable[[str], str]) -> None:
    """Apply `edit` to the opening text of each window."""
    inner = run.slots.state
    set_slots(run, state=lambda run: edit(inner(run)))


def before(run: Run, slot: str, act: Callable[[], object]) -> None:
    """Call `act` before each call of a slot.

    Use `state` for the start of a window, and `checklist` for a step.
    """
    inner = getattr(run.slots, slot)

    def both(*arguments: object) -> object:
        act()
        return inner(*arguments)

    set_slots(run, **{slot: both})


def on_error(run: Run, convert: Callable[[ModelError], ModelError]) -> None:
    """Apply `convert` to each error from the model's server, before the supervisor sees the error."""
    inner = run.model

    def ask(context: str) -> str:
        try:
            return inner(context)
        except ModelError as error:
            raise convert(error) from None

    run.model = ask


def passing(run: Run) -> int:
    """Return the number of features that the run's state marks as passing."""
    return sum(feature.passes for feature in run.state.features)
