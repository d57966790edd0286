"""Shows a lesson's mystery in another language, without running its nights again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.labs import Lab
from grader.translation import Translation

from .local_paths import hide_local_paths
from .recording import Output


def translated_mystery(lab: Lab, translation: Translation, cache: Path) -> Output:
    """Return the output of `lab.mystery()`, from the nights that the English lesson left in `cache`."""
    from ..notebook.mystery import mystery  # it loads the whole harness
    from ..notebook.progress import drawn_by

    drawn_by.set(lambda _bar: None)
    with _using_cache(cache):
        return Output(html=hide_local_paths(str(mystery(lab, translation=translation).html)))


@contextmanager
def _using_cache(cache: Path) -> Iterator[None]:
    """Point `grader.cache` at this folder until the `with` block ends."""
    before = os.environ.get("NIGHTRUN_CACHE", "")
    os.environ["NIGHTRUN_CACHE"] = str(cache)
    try:
        yield
    finally:
        os.environ["NIGHTRUN_CACHE"] = before
