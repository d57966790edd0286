"""Controls that redraw a view. The view is a function from the controls' values to blocks."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from . import show
from .progress import drawn_by


def slider(
    label: str, low: int, high: int, value: int | None = None, *, step: int = 1, live: bool = False
) -> Any:
    """Return a slider for a whole number. The view is redrawn on release, or also during a drag if `live`."""
    return ipywidgets.IntSlider(
        low if value is None else value,
        min=low,
        max=high,
        step=step,
        description=label,
        continuous_update=live,
        style={"description_width": "initial"},
        layout={"width": "340px"},
    )


def choice(label: str, options: Sequence[str], value: str | None = None) -> Any:
    """Return a drop-down menu."""
    return ipywidgets.Dropdown(
        options=list(options),
        value=value or options[0],
        description=label,
        style={"description_width": "initial"},
    )


def switch(label: str, value: bool = True) -> Any:
    """Return a checkbox."""
    return ipywidgets.Checkbox(value, description=label, indent=False, layout={"width": "auto"})


def textbox(label: str, value: str = "") -> Any:
    """Return a box for one line of text. The view is redrawn when the learner presses Enter."""
    return ipywidgets.Text(
        value,
        description=label,
        continuous_update=False,
        style={"description_width": "initial"},
        layout={"width": "480px"},
    )


class _Explorer(ipywidgets.VBox):  # type: ignore[misc]
    def __repr__(self) -> str:
        """Return the text that appears where widgets cannot, such as in an untrusted notebook or a viewer."""
        return "Run this cell again to show its controls."


def explore(view: Callable[..., object], **controls: Any) -> Any:
    """Show the controls above `view(**values)`, and call it again whenever one of them moves."""
    status, output = ipywidgets.HTML(), ipywidgets.HTML()
    output.add_class("nr-view")

    def draw_status(block: show.Block | None) -> None:
        status.value = block._repr_html_() if block else ""

    def redraw(_change: object = None) -> None:
        token = drawn_by.set(draw_status)
        try:
            shown = view(**{name: control.value for name, control in controls.items()})
            output.value = show.stack(shown)._repr_html_()
        finally:
            drawn_by.reset(token)

    def on_change(_change: object) -> None:
        # An exception in a callback goes only to JupyterLab's log, so show it in the view instead.
        try:
            redraw()
        except KeyboardInterrupt:
            stopped = "Interrupted. Nothing is lost: move a control again when you are ready."
            output.value = show.notice(stopped, "warn")._repr_html_()
        except Exception as error:
            problem = f"This could not be drawn ({error!r}). Move a control, or run the cell again."
            output.value = show.notice(problem, "bad")._repr_html_()

    redraw()
    for control in controls.values():
        control.observe(on_change, "value")
    row = ipywidgets.HBox(
        [*controls.values(), status], layout={"flex_flow": "row wrap", "grid_gap": "0 20px"}
    )
    return _Explorer([row, output])
