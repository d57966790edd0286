"""An IPython extension that sets a day's kernel up as it starts, so that after a restart any cell works."""

import os
from pathlib import Path
from typing import Any

from grader.labs import every_lab


def load_ipython_extension(shell: Any) -> None:
    notebook = Path(os.environ.get("JPY_SESSION_NAME", "")).stem  # Jupyter names the notebook here
    if notebook in {lab.name for lab in every_lab()}:
        from . import show
        from .companion import open_companion

        shell.push({"lab": open_companion(notebook, quietly=True), "show": show})
