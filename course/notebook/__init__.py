"""Builds the lessons as notebooks, and provides the `lab` object that a notebook uses in its kernel."""

from pathlib import Path
from typing import TYPE_CHECKING

from grader.labs import Lab

if TYPE_CHECKING:
    from .companion import Companion

LESSONS = Path(__file__).resolve().parent.parent / "lessons"


def lesson_path(lab: Lab) -> Path:
    return LESSONS / f"{lab.slug}.md"


def open_lab(slug: str) -> "Companion":
    """Set up this kernel for a lab, and return the `lab` object.

    A notebook's first cell calls this function. Calling it again is safe.
    """
    from .companion import open_companion  # building a notebook needs neither IPython nor widgets

    return open_companion(slug)
