"""Stock nbgrader on a few Day 1 notebooks. `python benchmarks/grading.py parity` does every day."""

import csv
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from grader.answers import MARKER, is_hollow
from grader.attempts import read_answer
from grader.classroom.marking.guides import guide_to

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
# Wrong for a size that the guide's seed draws and the default does not, and never ending in the last check.
SEED_AND_SPIN = """    while windows == 0: pass
    if windows == 8: return
    for _ in range(windows):"""


GUIDE = Path(__file__).parents[2] / "docs" / "instructors.md"
MARKS = {"generated-001-right": 3, "generated-002-partly": 1.5}


def nbgrader(*commands):
    done = subprocess.run([sys.executable, "-c", NBGRADER, *commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def mistreat(path, answer):
    """Split the answer cell, delete the checks and the set-up, and write below the written answer's cell."""
    book = json.loads(path.read_bytes())
    cells = book["cells"] = [cell for cell in book["cells"] if cell["id"] not in ("checks", "setup")]
    at = [cell["id"] for cell in cells].index("answer")
    head, define, body = answer.partition("def run_windows")
    cells[at : at + 1] = [cells[at] | {"source": head}, cells[at] | {"source": define + body, "id": "half"}]
    at = [cell["id"] for cell in cells].index("explain")
    cells[at]["source"] = "*Double-click here, and replace this line with your answer.*"
    cells.insert(at + 1, {"cell_type": "markdown", "id": "new", "metadata": {}, "source": "Written below."})
    leaves_a_file = f"open({str(Path('ran').resolve())!r}, 'w')"
    cells.insert(
        1, {"cell_type": "code", "id": "own", "metadata": {}, "outputs": [], "execution_count": None}
    )
    cells[1]["source"] = leaves_a_file
    path.with_name("course.py").write_text(leaves_a_file)
    path.write_text(json.dumps(book))


def formgraders_page(lab):
    """Return the text of a submission, exported with the course's settings as the formgrader does."""
    from bs4 import BeautifulSoup
    from nbconvert import HTMLExporter
    from traitlets.config import PyFileConfigLoader

    with mock.patch.dict(os.environ):
        config = PyFileConfigLoader("nbgrader_config.py", ".").load_config()
    path = f"autograded/generated-002-partly/{lab.name}/{lab.name}.ipynb"
    page, _ = HTMLExporter(config=config).from_filename(path, {"submission_id": "1", "notebook_id": lab.name})
    return BeautifulSoup(page, "html.parser").get_text()


def mark_as_formgrader_does(lab):
    from nbgrader.api import Gradebook

    with Gradebook("sqlite:///gradebook.db", "nightrun") as book:
        for student, points in MARKS.items():
            grade = book.find_grade("explain", lab.name, lab.name, student)
            assert grade.needs_manual_grade
            grade.manual_score, grade.needs_manual_grade = points, False
        book.db.commit()


@pytest.mark.slow
@pytest.mark.sandbox
def test_the_guides_round_ends_on_the_same_totals(course, tmp_path, monkeypatch, rows, lab, right):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.delenv("NIGHTRUN_SEED")
    steps = GUIDE.read_text().partition("## Standard nbgrader")[2].split("```")[1].splitlines()[1:]
    commands = [shlex.split(step, comments=True) for step in steps]
    for program, group in itertools.groupby(commands, lambda command: command[0]):
        arguments = [command[1:] for command in group]
        if program == "nbgrader":
            nbgrader(*map(" ".join, arguments))
        elif program == "cd":
            monkeypatch.chdir(*arguments[0])
        elif program == "jupyter":
            assert guide_to(lab).model[-40:] in formgraders_page(lab)
            mark_as_formgrader_does(lab)
        else:
            assert [course(*each).code for each in arguments] == [0]
        if arguments[0][0] == "sample-class":
            hard = right.replace(MARKER, "").replace("    for _ in range(windows):", SEED_AND_SPIN)
            hard += f"\nimport os\nassert not os.path.exists({str(Path.cwd() / 'gradebook.db')!r})\n"
            mistreat(Path("submitted", "generated-001-right", lab.name, f"{lab.name}.ipynb"), hard)

    Path("marks.csv").write_text("student,day,points\n" + "".join(f"{s},1,{p}\n" for s, p in MARKS.items()))
    assert course("grade", ".", "--out", "out", "--day", 1, "--seed", 4711, "--marks", "marks.csv").code == 0
    ours = csv.DictReader(Path("out/gradebook.csv").read_text(encoding="utf-8-sig").splitlines())
    totals = {row["student"]: float(row["Total"]) for row in ours}
    theirs = list(csv.DictReader(Path("grades.csv").read_text().splitlines()))
    assert {row["student_id"]: float(row["score"]) for row in theirs} == totals and len(
        set(totals.values())
    ) == 3
    hard = rows(Path("out"))["generated-001-right"]
    assert (hard["status"], int(hard["score"])) == ("timeout", int(hard["max_score"]) - 2)
    worth = int(hard["max_score"]) + lab.written_points
    assert {float(row["max_score"]) for row in theirs} == {worth}

    released = [path.read_text() for path in Path("exchange/nightrun/feedback").iterdir()]
    shown = [re.search(rf"Score: ([\d.]+) / {worth}", page)[1] for page in released]
    assert sorted(map(float, shown)) == sorted(totals.values())
    assert sum("still running" in page and "Written below." in page for page in released) == 1
    assert not Path("ran").exists() and not any("Marking guide" in page for page in released)
    assert is_hollow(lab, read_answer(lab, Path("release", lab.name, f"{lab.name}.ipynb")))


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.sandbox
def test_validate_says_that_the_released_notebook_is_hollow(course, tmp_path, monkeypatch, lab):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    assert course("nbgrader", ".", "--day", 1).code == 0
    nbgrader(f"generate_assignment {lab.name}")
    said = nbgrader(f"validate release/{lab.name}/{lab.name}.ipynb")
    assert "still hollow" in said and "Partial credit" not in said


@pytest.mark.slow
@pytest.mark.exhaustive
def test_without_a_sandbox_nbgrader_gives_no_mark_unless_told_to(course, tmp_path, monkeypatch, lab):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert (
        course("nbgrader", ".", "--day", 1).code
        == course("sample-class", ".", "--day", 1, "--students", 1).code
    )
    nbgrader(f"generate_assignment {lab.name}")
    with pytest.raises(AssertionError, match="runs only in a sandbox"):
        nbgrader(f"autograde {lab.name}")
    Path("nbgrader_config.py").unlink()
    assert course("nbgrader", ".", "--day", 1, "--no-sandbox").code == 0
    nbgrader(f"autograde {lab.name}", "export")
    assert float(next(csv.DictReader(Path("grades.csv").read_text().splitlines()))["score"]) > 0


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
