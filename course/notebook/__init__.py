"""The lessons as notebooks: building them, and the companion that runs beside them in the kernel."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .companion import Companion


def open_lab(slug: str) -> "Companion":
    """Set this kernel up for a day. A notebook's first cell calls it, and calling it again is harmless."""
    from .companion import open_companion  # building a notebook needs neither IPython nor widgets

    return open_companion(slug)
