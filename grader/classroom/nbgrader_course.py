"""A course folder for stock nbgrader. Its test cells run the same checks as `course grade`."""

from collections.abc import Mapping
from pathlib import Path

from ..labs import Lab, every_lab
from ..writing import write_atomically

CONFIG = '''\
"""nbgrader's settings for Nightrun. Run nbgrader from this folder."""

import os
import runpy
import sysconfig

c = get_config()  # noqa: F821

# nbgrader runs `alembic` by name, which fails unless its environment is activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])

c.CourseDirectory.course_id = "nightrun"
c.CourseDirectory.root = os.path.dirname(os.path.abspath(__file__))

# The checks draw their inputs from this seed. `course grade --seed` with the same one gives the same marks.
os.environ.setdefault("NIGHTRUN_SEED", "{seed}")

# The checks stop an answer after at most {checks:g} s and keep the points earned so far. nbgrader has to
# wait longer than that, since a cell that it interrupts gets none.
c.Execute.timeout = {cell:g}

# Puts back a graded cell that a student deleted, split or copied.
cells = runpy.run_path(os.path.join(c.CourseDirectory.root, "nightrun_cells.py"))
c.Autograde.sanitize_preprocessors.prepend([cells["RestoreCells"]])

c.ClearSolutions.code_stub = {{"python": 'raise NotImplementedError("Write your answer here")'}}
c.ClearSolutions.text_stub = "*Double-click here, and replace this line with your answer.*"

# A folder to try the exchange with. Remove this line to use your institution's.
c.Exchange.root = os.path.join(c.CourseDirectory.root, "exchange")
'''


def write_course(folder: Path, notebooks: Mapping[Lab, str], seed: int) -> list[Path]:
    """Write the settings and an assignment for each lab. Returns the files that differ, and were kept."""
    files = {folder / "source" / lab.name / f"{lab.name}.ipynb": text for lab, text in notebooks.items()}
    # For every lab, and not only these, since more assignments may be added to the course later.
    longest = max(lab.timeout for lab in every_lab())
    files[folder / "nbgrader_config.py"] = CONFIG.format(seed=seed, checks=longest, cell=longest + 90)
    files[folder / "nightrun_cells.py"] = (
        Path(__file__).with_name("nbgrader_cells.py").read_text(encoding="utf-8")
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
