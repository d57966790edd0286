"""Draws Matplotlib figures in the course's style, as inline SVG whose colours follow the page's theme."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from . import show

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Use these colours. In the rendered figure, each is replaced by the theme's variable with the same name.
GOOD, BAD, WARN, INFO, OTHER = "#17804a", "#c53d35", "#b27108", "#2c70d2", "#8b52cc"
INK, MUTED, LINE, PAPER = "#1f2328", "#66696d", "#d2d3d4", "#fffffe"

_VARIABLES = {
    **{GOOD: "good", BAD: "bad", WARN: "warn", INFO: "info", OTHER: "other"},
    **{INK: "ink", MUTED: "muted", LINE: "line", PAPER: "paper"},
}
STYLE: dict[Any, Any] = {
    "font.size": 10.5,
    "text.color": INK,
    "axes.prop_cycle": f"cycler(color={[INFO, WARN, GOOD, OTHER, BAD, MUTED]})",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": LINE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 2.2,
    "patch.edgecolor": INK,
    "legend.facecolor": PAPER,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.9,
    "svg.fonttype": "none",
    "text.parse_math": False,
}


class Drawing:
    """A figure in progress. Draw on `axes`, and show `block` after the `with` statement has ended."""

    block: show.Block

    def __init__(self, figure: "Figure", axes: Any) -> None:
        self.figure = figure
        self.axes = axes  # one Axes, or an array of them


@contextmanager
def figure(alt: str, *, height: float = 3.0, **subplots: Any) -> Iterator[Drawing]:
    """Yield a Drawing in the course's style. `alt` describes the figure for readers who cannot see it."""
    if not alt.strip():
        raise ValueError("A figure needs alternative text: say in a sentence what it shows.")
    import matplotlib  # takes about a second, so it is imported only when a figure is drawn
    from matplotlib.figure import Figure

    # The salt makes the SVG's ids repeatable, and different from those of other figures on the page.
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": hashlib.sha256(alt.encode()).hexdigest()}):
        canvas = Figure(figsize=(7.2, height), layout="constrained")
        drawing = Drawing(canvas, canvas.subplots(**subplots))
        yield drawing
        output = io.StringIO()
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        canvas.savefig(output, format="svg", transparent=True, metadata=no_metadata)
    drawing.block = show.html(
        '<div class="nr-figure nr-scroll" role="img" aria-label="{}">{}</div>',
        alt,
        themed(output.getvalue()),
    )


def themed(document: str) -> Markup:
    """Return the SVG as inline markup, with the course's colours replaced by the theme's CSS variables."""
    svg = document[document.index("<svg") :]
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)  # figure_1, axes_1 and so on would repeat on a page
    svg = svg.replace("*{stroke-linejoin", ".nr-figure *{stroke-linejoin")
    for colour, name in _VARIABLES.items():
        svg = svg.replace(f": {colour}", f": var(--nr-{name}, {colour})")
    return Markup(svg)
