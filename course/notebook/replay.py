"""Replays a run one step at a time, showing exactly what the model saw and what it replied."""

from collections.abc import Mapping, Sequence
from typing import Any

from nightrun.core.types import DONE, OPEN, RULE, SERVICE_UP, WORK_ON, Verdict

from . import show, widgets
from .results import Runs, needs_runs

EVIDENCE = rf"\bF\d+ (?:{DONE}|{OPEN})\b|{WORK_ON} F\d+|{RULE}|{SERVICE_UP}"
"""The phrases of a context that the scripted model acts on."""

_TONES: dict[str, show.Tone] = {Verdict.PASSED: "good", Verdict.FAILED: "bad"}


def step_view(step: Mapping[str, Any], mark: str = EVIDENCE) -> show.Block:
    """Return the view of one `step` event. The context is scrolled to its end, where the newest text is."""
    heading = show.html(
        "<b>Step {}</b>, window {} &nbsp; {} {} {}",
        *(step["number"], step["window"], show.chip(step["feature"])),
        *(show.chip(step["verdict"], _TONES.get(step["verdict"], "muted")), step["reason"]),
    )
    saw = show.text(step["context"], "What the model saw", mark=mark, height=22, end=True)
    replied = show.text(step["reply"], "What it replied", height=14)
    result = show.text(step["observation"], "What happened next", height=5)
    return show.stack(heading, show.columns(saw, show.stack(replied, result)))


@needs_runs
def replay(runs: Runs, mark: str = EVIDENCE) -> Any:
    """Return a widget with a slider for the step.

    If there are several runs, it also has a menu of the runs.
    """
    steps: dict[str, Sequence[Mapping[str, Any]]] = {name: runs.events(name, "step") for name in runs}
    first = next(iter(steps))
    slider = widgets.slider("step", 1, max(len(steps[first]), 1), live=True)

    def view(step: int, run: str = first) -> show.Block:
        if not steps[run]:
            return show.notice("This run made no steps.", "warn")
        return step_view(steps[run][step - 1], mark)

    if len(steps) == 1:
        return widgets.explore(view, step=slider)
    chooser = widgets.choice("run", list(steps))
    # Register this before the redraw, so that the slider's range already fits the new run.
    chooser.observe(lambda change: setattr(slider, "max", max(len(steps[change.new]), 1)), "value")
    return widgets.explore(view, step=slider, run=chooser)
