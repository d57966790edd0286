"""A whole week's work, in the workspace that each release made for it: seven real answers, each passed."""

import csv
import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from course.workspace import Workspace
from grader.answers import is_reference
from grader.checks import run_checks
from grader.labs import all_challenges, all_labs
from grader.running.runner import Runner

pytestmark = pytest.mark.slow

LABS = all_labs()[:7]
PATIENCE = 300


@pytest.fixture(params=[pytest.param("9bb60f7", marks=pytest.mark.exhaustive), "d98a36f"])
def workspace(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"workspace-{request.param}.tar.xz"), tmp_path / "work")
    return Workspace(tmp_path / "work")


def without_imports(source):
    return re.sub(r"(?m)^from harness\S* import", "", source).strip()


def test_after_an_upgrade_the_seven_answers_are_kept_and_still_pass(workspace):
    before = {lab: workspace.answer_file(lab).read_text() for lab in LABS}
    notices = workspace.update()
    assert [notice for notice in notices if "Restored" in notice] == []
    assert all(
        workspace.notebook(lab).exists() and not workspace.changed_files(lab) for lab in all_challenges()
    )
    with Runner() as runner:
        for lab in LABS:
            answer = workspace.answer_file(lab).read_text()
            assert not is_reference(lab, answer)
            assert without_imports(answer) == without_imports(before[lab])
            history = workspace.work(lab).answer
            assert (len(history.versions), history.current_text, history.passed_text) == (1, answer, answer)
            assert workspace.saved_cell(lab) == answer.rstrip("\n")
            assert workspace.changed_files(lab) == []
            assert not list(workspace.lab_folder(lab).glob("harness/moved.py"))
            assert not list(workspace.lab_folder(lab).glob("harness/slots.py"))
            assert run_checks(lab, answer, 0, PATIENCE, runner).passed
    assert workspace.update() == []


@pytest.mark.exhaustive
def test_the_notebooks_handed_in_unchanged_still_get_full_marks(workspace, tmp_path):
    (tmp_path / "class" / "student").mkdir(parents=True)
    for lab in LABS:
        shutil.copy(workspace.notebook(lab), tmp_path / "class" / "student")
    command = [sys.executable, "-m", "course", "grade", "class", "--out", "out", "--timeout", str(PATIENCE)]
    command += ["--no-sandbox", "--seed", "4711"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = list(csv.DictReader((tmp_path / "out" / "grades.csv").read_text("utf-8-sig").splitlines()))
    assert [row["score"] == row["max_score"] != "0" for row in rows] == [True] * len(LABS)


def contents(root):
    """Return every file's content by its path, leaving out the times of backups and of versions."""
    files = {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}
    return {
        re.sub(r"\d{8}-\d{6}", "", name): re.sub(rb'"time": "[^"]*"', b"", data)
        for name, data in files.items()
    }


@pytest.mark.exhaustive
@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.slug)
def test_an_upgrade_that_is_killed_at_any_write_and_run_again_gives_the_same(
    workspace, lab, tmp_path, monkeypatch, killed_during
):
    """The days share only the progress, which is written last. So each day is tried by itself."""
    monkeypatch.setattr("course.workspace.every_lab", lambda: [lab])
    for other in [*LABS, *all_challenges()]:
        if other != lab:
            shutil.rmtree(workspace.lab_folder(other), ignore_errors=True)
            workspace.notebook(other).unlink(missing_ok=True)
    whole = Workspace.create(shutil.copytree(workspace.root, tmp_path / "whole"))
    wanted = contents(whole.root)
    for number in itertools.count(1):
        root = shutil.copytree(workspace.root, tmp_path / "killed", copy_function=shutil.copyfile)
        if not killed_during(Workspace(root).update, number):
            break
        Workspace(root).update()
        assert contents(root) == wanted, f"killed before change {number}"
        shutil.rmtree(root)
    assert number > 3
