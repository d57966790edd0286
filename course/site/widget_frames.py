"""Records a widget as frames, by drawing it at each setting of its controls."""

import contextlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets

from ..notebook import show
from ..notebook.replay import EVIDENCE, step_view
from ..notebook.results import Runs
from .companion import NeedsRun, SiteCompanion
from .frames import Control, Frames
from .local_paths import hide_local_paths

MAX_FRAMES = 600

Setting = Mapping[str, Any]  # a value for each of a view's keywords


def replay(runs: Runs, mark: str = EVIDENCE) -> Frames:
    """Return one frame for each step of each run. This replaces `lab.replay` on the site."""
    steps = {name: made for name in runs if (made := runs.events(name, "step"))}
    longest = max(map(len, steps.values()))
    controls = [
        Control(kind="choice", label="run", values=list(steps)),
        Control(kind="slider", label="step", values=[str(number + 1) for number in range(longest)]),
    ]
    shown: dict[tuple[int, ...], str] = {
        (run, at): _html(step_view(step, mark))
        for run, made in enumerate(steps.values())
        for at, step in enumerate(made)
    }
    return Frames.pack("replay", controls, shown)


class WidgetRecorder:
    """Replaces `widgets.explore` on the site. Only the first setting and the samples may start new runs."""

    def __init__(self, companion: SiteCompanion, samples: Sequence[Setting]) -> None:
        self._companion = companion
        self._samples = samples
        self.unused = list(samples)

    def __call__(self, view: Callable[..., object], **controls: Any) -> Frames:
        """Draw `view` at every setting. If that is not possible, return a list of the settings drawn."""
        start = {name: control.value for name, control in controls.items()}
        samples = [sample for sample in self._samples if sample.keys() <= start.keys()]
        self.unused = [sample for sample in self.unused if sample not in samples]
        wanted = [start, *({**start, **sample} for sample in samples)]
        shown = {tuple(setting.values()): _html(view(**setting)) for setting in wanted}
        ranges = [_range(control) for control in controls.values()]
        grid = list(itertools.islice(itertools.product(*ranges), MAX_FRAMES + 1))
        self._companion.may_run = False
        try:
            for values in grid if len(grid) <= MAX_FRAMES else ():
                with contextlib.suppress(NeedsRun):
                    if values not in shown:
                        shown[values] = _html(view(**dict(zip(controls, values, strict=True))))
        finally:
            self._companion.may_run = True
        typed = any(isinstance(control, ipywidgets.Text) for control in controls.values())
        if typed or not all(values in shown for values in grid):
            names = [_describe(list(controls.values()), values) for values in shown]
            chooser = Control(kind="choice", label="setting", values=names)
            return Frames.pack("samples", [chooser], {(at,): html for at, html in enumerate(shown.values())})
        placed = {tuple(map(list.index, ranges, values)): shown[values] for values in grid}
        return Frames.pack("widget", [_control(control) for control in controls.values()], placed)


def _html(shown: object) -> str:
    return hide_local_paths(str(show.stack(shown).html))


def _range(control: Any) -> list[Any]:
    """Return all the values that an ipywidgets control can have."""
    if isinstance(control, ipywidgets.IntSlider):
        return sorted({*range(control.min, control.max + 1, control.step), control.value})
    if isinstance(control, ipywidgets.Checkbox):
        return [False, True]
    return list(getattr(control, "options", [control.value]))


def _control(control: Any) -> Control:
    values = _range(control)
    slides, switches = (isinstance(control, kind) for kind in (ipywidgets.IntSlider, ipywidgets.Checkbox))
    return Control(
        kind="slider" if slides else "switch" if switches else "choice",
        label=control.description,
        values=[str(value) for value in values],
        start=values.index(control.value),
    )


def _describe(controls: Sequence[Any], values: Sequence[Any]) -> str:
    """Name a setting by its controls' values. A switch is named only if it differs from its first value."""
    words = []
    for control, value in zip(controls, values, strict=True):
        if not isinstance(value, bool):
            words.append(f"{control.description}: {value}")
        elif value != control.value:
            words.append(f"{control.description} {'on' if value else 'off'}")
    return ", ".join(words) or "no switch changed"
