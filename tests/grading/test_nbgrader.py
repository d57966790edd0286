"""Stock nbgrader on a few Day 1 notebooks. `python benchmarks/grading.py parity` does every day."""

import csv
import json
import subprocess
import sys

import pytest

from grader.answers import MARKER, is_hollow
from grader.attempts import read_answer

# All of nbgrader's commands in one process, since importing it takes seconds.
NBGRADER = """
import contextlib, sys
sys.modules["rfc3987_syntax"] = None
from jupyter_core.application import NoStart
from nbgrader.apps.nbgraderapp import NbGraderApp
for command in sys.argv[1:]:
    app = NbGraderApp.instance()
    app.initialize(command.split())
    with contextlib.suppress(NoStart):
        app.start()
    type(app.subapp).clear_instance()
    NbGraderApp.clear_instance()
"""
# Wrong for a size that seed 1 draws and the default does not, and never ending in the last check.
SEED_AND_SPIN = """    while windows == 0: pass
    if windows == 7: return
    for _ in range(windows):"""


@pytest.mark.slow
def test_both_ways_in_give_the_same_marks(course, tmp_path, write, notebook, rows, lab, right):
    assert course("nbgrader", ".", "--day", 1, "--seed", 1).code == 0
    hard = right.replace(MARKER, "").replace("    for _ in range(windows):", SEED_AND_SPIN)
    write(tmp_path / "submitted", {f"ada/{lab.slug}/{lab.slug}.ipynb": notebook(hard)})
    commands = [
        f"{command} {lab.slug}" for command in ("generate_assignment", "autograde", "generate_feedback")
    ]
    done = subprocess.run(
        [sys.executable, "-c", NBGRADER, *commands, "export"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert course("grade", ".", "--out", "out", "--day", 1, "--seed", 1).code == 0

    ours = rows(tmp_path / "out")["ada"]
    (theirs,) = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    assert (ours["status"], int(ours["score"])) == ("timeout", int(ours["max_score"]) - 2)
    assert float(theirs["score"]) == int(ours["score"])
    assert float(theirs["max_score"]) == int(ours["max_score"]) + lab.written_points
    assert "still running" in (tmp_path / "feedback" / "ada" / lab.slug / f"{lab.slug}.html").read_text()
    assert is_hollow(lab, read_answer(lab, tmp_path / "release" / lab.slug / f"{lab.slug}.ipynb"))


def test_the_course_has_every_day_and_overwrites_nothing(course, tmp_path, labs):
    (tmp_path / "nbgrader_config.py").write_text("# mine")
    assert "nbgrader_config.py differs" in course("nbgrader", ".").err
    assert (tmp_path / "nbgrader_config.py").read_text() == "# mine"
    for lab in labs:
        cells = json.loads((tmp_path / "source" / lab.slug / f"{lab.slug}.ipynb").read_bytes())["cells"]
        assert ["BEGIN SOLUTION" in "".join(cell["source"]) for cell in cells if cell["id"] == "answer"] == [
            True
        ]


def test_the_sample_class_is_distinct_and_never_replaces_a_real_one(course, tmp_path, lab):
    assert course("sample-class", ".", "--day", 1, "--students", 6).code == 0
    answers = [read_answer(lab, path) for path in sorted(tmp_path.glob("submitted/*/*/*.ipynb"))]
    assert len(set(answers)) == 6
    assert [is_hollow(lab, answer) for answer in answers] == [False, False, True, False, False, False]
    assert "may be a real class" in course("sample-class", ".").err
