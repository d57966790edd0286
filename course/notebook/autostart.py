"""An IPython extension that sets up a lab's kernel when it starts, so that any cell works after a restart."""

import os
from pathlib import Path
from typing import Any

from grader.labs import every_lab


def load_ipython_extension(shell: Any) -> None:
    """Define `lab` and `show` in the kernel, if the kernel belongs to one of the course's notebooks."""
    notebook = Path(os.environ.get("JPY_SESSION_NAME", "")).stem  # Jupyter sets it to the notebook's path
    if notebook in {lab.name for lab in every_lab()}:
        from . import show
        from .companion import open_companion

        shell.push({"lab": open_companion(notebook, quietly=True), "show": show})
