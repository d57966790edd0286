"""The lessons as notebooks: building them, and the companion that runs beside them in the kernel."""

from pathlib import Path
from typing import TYPE_CHECKING

from grader.labs import Lab

if TYPE_CHECKING:
    from .companion import Companion

LESSONS = Path(__file__).resolve().parent.parent / "lessons"


def lesson_path(lab: Lab) -> Path:
    return LESSONS / f"{lab.slug}.md"


def open_lab(slug: str) -> "Companion":
    """Set this kernel up for a day. A notebook's first cell calls it, and calling it again is harmless."""
    from .companion import open_companion  # building a notebook needs neither IPython nor widgets

    return open_companion(slug)
