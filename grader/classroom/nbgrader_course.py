"""A course folder for stock nbgrader. Its test cells run the same checks as `course grade`."""

import re
from collections.abc import Mapping
from pathlib import Path

from ..labs import Lab, every_lab
from ..writing import write_atomically
from .marking.guides import guide_to

CONFIG = '''\
"""nbgrader's settings for Nightrun. Run nbgrader from this folder."""

import os
import runpy
import sysconfig

from nbgrader.converters import Autograde
from nbgrader.preprocessors import Execute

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

# True checks only the answer, in a sandbox. False runs every cell of each student's notebook as you.
SANDBOX = {sandbox}
if SANDBOX:
    steps = Autograde.autograde_preprocessors.default()
    c.Autograde.autograde_preprocessors = [cells["CheckInSandbox"] if x is Execute else x for x in steps]

# The formgrader shows the guides in marking/ above the written answers.
c.HTMLExporter.preprocessors = [cells["ShowGuide"]]

c.ClearSolutions.code_stub = {{"python": 'raise NotImplementedError("Write your answer here")'}}
c.ClearSolutions.text_stub = "*Double-click here, and replace this line with your answer.*"

# A folder to try the exchange with. Remove this line to use your institution's.
c.Exchange.root = os.path.join(c.CourseDirectory.root, "exchange")
'''


def write_course(folder: Path, notebooks: Mapping[Lab, str], seed: int, sandbox: bool) -> list[Path]:
    """Write the settings and an assignment for each lab. Returns the files that differ, and were kept."""
    files = {folder / "source" / lab.name / f"{lab.name}.ipynb": text for lab, text in notebooks.items()}
    # For every lab, and not only these, since more assignments may be added to the course later.
    longest = max(lab.timeout for lab in every_lab())
    files[folder / "nbgrader_config.py"] = CONFIG.format(
        seed=seed, sandbox=sandbox, checks=longest, cell=3 * longest + 90
    )
    files |= {folder / "marking" / f"{lab.name}.md": _guide(lab) for lab in notebooks if lab.written_points}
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


def seed_of(folder: Path) -> int | None:
    """Return the seed of the course that was written to this folder, if one was."""
    path = folder / "nbgrader_config.py"
    found = path.is_file() and re.search(rb'"NIGHTRUN_SEED", "(-?\d+)"', path.read_bytes())
    return int(found[1]) if found else None


def _guide(lab: Lab) -> str:
    """Return the marking guide as a Markdown quotation."""
    guide = guide_to(lab)
    points = (f"{number}. {point}" for number, point in enumerate(guide.points, 1))
    lines = ["**Marking guide.** Students do not see this. Give a point for each of these:", "", *points]
    return "".join(f"> {line}\n" for line in [*lines, "", f"**A model answer.** {guide.model}"])
