"""A second drawing of each figure, laid out for a phone. Shrinking the first would shrink its words."""

import hashlib
import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

from ..notebook import show
from ..notebook.figures import STYLE, Drawing, figure, themed

INCHES = 5.2


@contextmanager
def figure_in_two_widths(alt: str, **options: Any) -> Iterator[Drawing]:
    with figure(alt, **options) as drawing:
        yield drawing
    output = io.StringIO()
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": hashlib.sha256(f"phone {alt}".encode()).hexdigest()}):
        drawing.figure.set_size_inches(INCHES, drawing.figure.get_figheight() * 1.1)
        if len(drawing.figure.axes) > 2:  # their titles would run into each other
            for axes in drawing.figure.axes:
                axes.set_title(textwrap.fill(axes.get_title("left"), 10), loc="left", fontsize=10)
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        # A tight box grows to hold a legend that is wider than the figure.
        drawing.figure.savefig(output, format="svg", transparent=True, metadata=unsigned, bbox_inches="tight")
    drawing.block = show.html(
        '<div class="site-wide">{}</div>'
        '<div class="nr-figure site-phone" role="img" aria-label="{}">{}</div>',
        *(drawing.block, alt, themed(output.getvalue())),
    )
