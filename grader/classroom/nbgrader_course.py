"""A course folder for stock nbgrader. Its test cells run the same checks as `course grade`."""

from collections.abc import Mapping
from pathlib import Path

from ..checks import DEFAULT_TIMEOUT
from ..labs import Lab
from ..writing import write_atomically

CONFIG = '''\
"""nbgrader's settings for Nightrun. Run nbgrader from this folder."""

import os
import sysconfig

c = get_config()  # noqa: F821

# nbgrader runs `alembic` by name, which fails unless its environment is activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])

c.CourseDirectory.course_id = "nightrun"
c.CourseDirectory.root = os.path.dirname(os.path.abspath(__file__))

# The checks draw their inputs from this seed. `course grade --seed` with the same one gives the same marks.
os.environ.setdefault("NIGHTRUN_SEED", "{seed}")

# The checks stop an answer after {checks:g} s and keep the points earned so far. nbgrader has to wait
# longer than that, since a cell that it interrupts gets none.
c.Execute.timeout = {cell:g}

c.ClearSolutions.code_stub = {{"python": 'raise NotImplementedError("Write your answer here")'}}
c.ClearSolutions.text_stub = "*Double-click here, and replace this line with your answer.*"

# A folder to try the exchange with. Remove this line to use your institution's.
c.Exchange.root = os.path.join(c.CourseDirectory.root, "exchange")
'''


def write_course(folder: Path, notebooks: Mapping[Lab, str], seed: int) -> list[Path]:
    """Write the settings and an assignment for each lab. Returns the files that differ, and were kept."""
    files = {folder / "source" / lab.slug / f"{lab.slug}.ipynb": text for lab, text in notebooks.items()}
    files[folder / "nbgrader_config.py"] = CONFIG.format(
        seed=seed, checks=DEFAULT_TIMEOUT, cell=4 * DEFAULT_TIMEOUT
    )
    kept = []
    for path, text in files.items():
        if not path.exists():
            write_atomically(path, text.encode())
        elif path.read_bytes() != text.encode():
            kept.append(path)
    for name in ("submitted", "exchange"):
        (folder / name).mkdir(exist_ok=True)
    return kept
