"""Selects the passages of a lesson for the notebook or for the website. docs/authors.md lists the markers."""

import re
from typing import Literal

FrontEnd = Literal["notebook", "page"]

_MARKER = re.compile(r"<!--\s*(?:only:\s*(?P<front_end>.*?)|end only)\s*-->")


def text_for(front_end: FrontEnd, lesson: str) -> str:
    """Return the lesson without its markers, and without the passages for the other front end."""
    kept, audience, opened_at = [], None, 0
    for number, line in enumerate(lesson.splitlines(keepends=True), 1):
        if marker := _MARKER.fullmatch(line.strip()):
            audience, opened_at = marker["front_end"], number
            if audience not in ("notebook", "page", None):
                raise ValueError(f"line {number} is for {audience!r}. Write `notebook` or `page`")
        elif _MARKER.search(line):
            raise ValueError(f"line {number} has a marker among other text. Give it a line of its own")
        elif audience in (front_end, None):
            kept.append(line)
    if audience:
        raise ValueError(f"the passage at line {opened_at} has no end. Add `<!-- end only -->`")
    return "".join(kept)
