"""Shows a progress bar for slow work. The bar appears in the cell, or in the widget that started the work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import IPython.display

from . import show

display: Any = IPython.display.display  # it has no type annotations

Draw = Callable[[show.Block | None], None]
Report = Callable[[int, int], None]

drawn_by: ContextVar[Draw | None] = ContextVar("drawn_by", default=None)


class Interrupted(KeyboardInterrupt):
    """A KeyboardInterrupt that shows a short message instead of a traceback.

    Queued cells still do not run.
    """

    def _render_traceback_(self) -> list[str]:
        return ["Interrupted. Nothing is lost: run this cell again when you are ready."]


@contextmanager
def progress(label: str) -> Iterator[Report]:
    """Show a progress bar until the block ends.

    The block gets a function to call with the number of finished parts and the total. A total of 0 means
    unknown.
    """
    draw = drawn_by.get() or _in_cell()

    def report(done: int, total: int) -> None:
        if done < total:
            bar = '<progress value="{0}" max="{1}"></progress>{2}: {0} of {1} finished'
            draw(show.html(bar, done, total, label))
        elif not total:
            draw(show.html("<progress></progress>{}: {} finished", label, done))

    try:
        draw(show.html('<div class="nr-late"><progress></progress>{}…</div>', label))
        yield report
    except KeyboardInterrupt:
        raise Interrupted from None
    finally:
        draw(None)


def _in_cell() -> Draw:
    handle = display({}, raw=True, display_id=True)

    def draw(block: show.Block | None) -> None:
        if handle:  # there is none outside a kernel
            handle.update({"text/html": block._repr_html_()} if block else {}, raw=True)

    return draw
