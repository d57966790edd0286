"""Writes a course folder for stock nbgrader. Its test cells run the same checks as `course grade`."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from ..labs import Lab, every_lab
from ..translation import Translation, written_placeholder
from ..writing import write_atomically
from .marking.guides import guide_to
from .reading.written import wording_of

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

# The checks generate their inputs from this seed. With the same seed, `course grade` gives the same points.
os.environ.setdefault("NIGHTRUN_SEED", "{seed}")

# The checks stop an answer after at most {checks:g} s and keep the points earned so far. nbgrader must
# wait longer than that, because a cell that nbgrader interrupts gets no points.
c.Execute.timeout = {cell:g}

# Restores a graded cell that a student deleted, split or copied.
cells = runpy.run_path(os.path.join(c.CourseDirectory.root, "nightrun_cells.py"))
c.Autograde.sanitize_preprocessors.prepend([cells["RestoreCells"]])

# True checks only the answer, in a sandbox. False runs every cell of every notebook with your permissions.
SANDBOX = {sandbox}
if SANDBOX:
    steps = Autograde.autograde_preprocessors.default()
    c.Autograde.autograde_preprocessors = [cells["CheckInSandbox"] if x is Execute else x for x in steps]

# The formgrader shows the guides in marking/ above the written answers.
c.HTMLExporter.preprocessors = [cells["ShowGuide"]]

c.ClearSolutions.code_stub = {{"python": 'raise NotImplementedError("Write your answer here")'}}
c.ClearSolutions.text_stub = {placeholder}

# A local exchange folder, for trying nbgrader. Remove this line to use your institution's exchange.
c.Exchange.root = os.path.join(c.CourseDirectory.root, "exchange")
'''
# The files of this package that the course folder needs, by their names in that folder.
_SCRIPTS = {"nightrun_cells.py": "nbgrader_cells.py", "nightrun_written.py": "reading/written_cells.py"}


def write_course(
    folder: Path, notebooks: Mapping[Lab, str], translation: Translation, seed: int, sandbox: bool
) -> list[Path]:
    """Write the settings and an assignment for each lab.

    Return the existing files that differ from the new versions. Those files are not changed.
    """
    files = {folder / "source" / lab.name / f"{lab.name}.ipynb": text for lab, text in notebooks.items()}
    # Use the longest timeout of all labs, because the instructor may add more assignments later.
    longest = max(lab.timeout for lab in every_lab())
    stub = json.dumps(written_placeholder(translation), ensure_ascii=False)
    files[folder / "nbgrader_config.py"] = CONFIG.format(
        seed=seed, sandbox=sandbox, checks=longest, cell=3 * longest + 90, placeholder=stub
    )
    for lab in notebooks:
        if lab.written_points:
            files[folder / "marking" / f"{lab.name}.md"] = _guide(lab, translation)
    for name, source in _SCRIPTS.items():
        files[folder / name] = (Path(__file__).parent / source).read_text(encoding="utf-8")
    wordings = {lab.name: asdict(wording_of(lab)) for lab in every_lab() if lab.written_points}
    files[folder / "nightrun_wording.json"] = json.dumps(wordings, indent=1, ensure_ascii=False) + "\n"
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
    """Return the seed of the nbgrader course in this folder, or None if there is no course."""
    path = folder / "nbgrader_config.py"
    found = path.is_file() and re.search(rb'"NIGHTRUN_SEED", "(-?\d+)"', path.read_bytes())
    return int(found[1]) if found else None


def _guide(lab: Lab, translation: Translation) -> str:
    """Return the marking guide as a Markdown quotation."""
    guide, translate = guide_to(lab, translation), translation.translate
    points = (f"{number}. {point}" for number, point in enumerate(guide.points, 1))
    heading = translate("**Marking guide.** Students do not see this. Give one point for each item:")
    model = translate("**A model answer.** {answer}").format(answer=guide.model)
    return "".join(f"> {line}\n" for line in [heading, "", *points, "", model])
