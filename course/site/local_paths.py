"""Removes the build machine's paths from the pages."""

import re
import sys
from pathlib import Path

from grader.labs import harness_source

# Runs come from a cache that other processes fill, so a scratch folder is recognised only by its name.
_SCRATCH = re.compile(r"(?<![\w.</-])(?:/[\w.@+-]+)*/nightrun-(?:[a-z]+-)*[a-z0-9_]{8}(?![\w-])")


def hide_local_paths(text: str) -> str:
    """Replace this machine's paths in `text` with /scratch, /python, /course and ~."""
    text = _SCRATCH.sub("/scratch", text)
    places = {
        sys.executable: "/python/bin/python",
        sys.prefix: "/python",
        sys.base_prefix: "/python",
        str(harness_source().parent): "/course",
        str(Path.home()): "~",
    }
    for place in sorted(places, key=len, reverse=True):
        if place not in ("/", "/usr", "/usr/local") and place in text:
            text = re.sub(rf"(?<![\w.</-]){re.escape(place)}(?![\w-])", places[place], text)
    return text
