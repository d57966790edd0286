"""Shows a lesson's mystery in another language, without running its nights again."""

import os
from pathlib import Path
from unittest.mock import patch

from grader.labs import Lab
from grader.translation import Translation

from .local_paths import hide_local_paths
from .recording import Output


def translated_mystery(lab: Lab, translation: Translation, cache: Path) -> Output:
    """Return the output of `lab.mystery()`, from the nights that the English lesson left in `cache`."""
    from ..notebook.mystery import mystery  # it loads the whole harness
    from ..notebook.progress import drawn_by

    drawn_by.set(lambda _bar: None)
    with patch.dict(os.environ, NIGHTRUN_CACHE=str(cache)):
        os.environ.pop("NBGRADER_EXECUTION", None)
        return Output(html=hide_local_paths(str(mystery(lab, translation=translation).html)))
