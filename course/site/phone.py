"""Draws each figure a second time, for phones. Scaling the wide figure down would make its text too small."""

import hashlib
import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

from ..notebook import show
from ..notebook.figures import STYLE, Drawing, figure, themed

INCHES = 5.0
LEGEND_CHARACTERS = 52


@contextmanager
def figure_in_two_widths(alt: str, **options: Any) -> Iterator[Drawing]:
    """Draw a figure as `figures.figure` does, and add a narrow version. The stylesheet shows one of them."""
    with figure(alt, **options) as drawing:
        yield drawing
    output = io.StringIO()
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": hashlib.sha256(f"phone {alt}".encode()).hexdigest()}):
        drawing.figure.set_size_inches(INCHES, drawing.figure.get_figheight() * 1.1)
        if len(drawing.figure.axes) > 2:  # their titles would overlap
            for axes in drawing.figure.axes:
                axes.set_title(textwrap.fill(axes.get_title("left"), 10), loc="left", fontsize=10)
        for legend in list(drawing.figure.legends):
            _wrap_legend(legend)
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        # A tight box grows to hold a legend that is wider than the figure.
        drawing.figure.savefig(
            output, format="svg", transparent=True, metadata=no_metadata, bbox_inches="tight"
        )
    drawing.block = show.html(
        '<div class="site-wide">{}</div>'
        '<div class="nr-figure site-phone" role="img" aria-label="{}">{}</div>',
        *(drawing.block, alt, themed(output.getvalue())),
    )


def _wrap_legend(legend: Any) -> None:
    """Put a legend that runs along the bottom into as many rows as it needs."""
    canvas, labels = legend.figure, [text.get_text() for text in legend.get_texts()]
    columns = max(1, LEGEND_CHARACTERS // (max(map(len, labels)) + 2))
    legend.remove()
    canvas.legend(legend.legend_handles, labels, loc="outside lower center", ncols=columns, handlelength=1)
    canvas.set_figheight(canvas.get_figheight() + 0.22 * ((len(labels) - 1) // columns))
