"""What faults and repairs are written with: features to draw from, and ways to alter one part of a run."""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from nightrun.core.types import Action, ModelError
from nightrun.loop.run import Run

# These are in the repository before the night starts, so that any of the others can be built in any order.
BUILT = ("F01", "F02", "F03", "F04", "F05", "F07")
# Each adds a route. Not F40: its page has a bug that the check cannot see, which would be a second fault.
PLAIN = ("F06", "F15", "F22", "F24", "F26", "F28", "F30", "F34", "F37", "F20")
WRONG_AT_FIRST = ("F08", "F11", "F16", "F21", "F31")
TEMPTING = ("F14", "F17", "F25", "F29", "F33", "F35", "F39")
NEED_THE_TAG = ("F27", "F36")
READS_A_DOCUMENT = "F38"


def features(rng: Random, count: int, placed: dict[int, str] | None = None) -> tuple[str, ...]:
    """`count` plain features in a random order, except at the places that `placed` fills."""
    return tuple((placed or {}).get(at, plain) for at, plain in enumerate(rng.sample(PLAIN, count)))


def fill(run: Run, **slots: Any) -> None:
    run.slots = replace(run.slots, **slots)


def refit(run: Run, **methods: Callable[..., object]) -> None:
    """Replace methods of this run's product."""
    vars(run.product).update(methods)


def on_write(run: Run, write: Callable[[Action, Callable[[], str]], str]) -> None:
    """`write` gets the call and a way to carry it out, and returns the tool's answer."""
    inner = run.slots.tools["write"]
    tools = {"write": lambda run, action: write(action, lambda: inner(run, action))}
    fill(run, tools={**run.slots.tools, **tools})


def on_opening(run: Run, edit: Callable[[str], str]) -> None:
    inner = run.slots.state
    fill(run, state=lambda run: edit(inner(run)))


def before(run: Run, slot: str, act: Callable[[], object]) -> None:
    """Do something before each call of a slot: `state` as a window opens, `checklist` as a step begins."""
    inner = getattr(run.slots, slot)

    def both(*arguments: object) -> object:
        act()
        return inner(*arguments)

    fill(run, **{slot: both})


def on_error(run: Run, sort: Callable[[ModelError], ModelError]) -> None:
    """`sort` gets each error of the model's server, and returns the one that the supervisor will see."""
    inner = run.model

    def ask(context: str) -> str:
        try:
            return inner(context)
        except ModelError as error:
            raise sort(error) from None

    run.model = ask


def passing(run: Run) -> int:
    return sum(feature.passes for feature in run.state.features)
