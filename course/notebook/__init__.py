"""Provides the `lab` object that a notebook uses in its kernel."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .companion import Companion


def open_lab(slug: str) -> "Companion":
    """Set up this kernel for a lab, and return the `lab` object.

    A notebook's first cell calls this function. Calling it again is safe.
    """
    from .companion import open_companion  # the other modules here need no kernel

    return open_companion(slug)
