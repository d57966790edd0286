"""A whole week's work, in the workspace that 9bb60f7 made for it: seven real answers, each passed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from course.store.cells import Notebook
from course.workspace import Workspace
from grader.answers import is_reference
from grader.checks import run_checks
from grader.labs import all_challenges, all_labs
from grader.running.runner import Runner

pytestmark = pytest.mark.slow

LABS = all_labs()[:7]
PATIENCE = 300
# Runs a notebook's cells in order. Unless WHOLE is set, experiments are skipped as they are under nbgrader.
RUN_CELLS = """
import json, os, sys
from IPython.core.interactiveshell import InteractiveShell
from course.notebook import trials
if not os.environ.get("WHOLE"):
    trials.Trial.obstacle = lambda trial: trials.Runs(note="Skipped.")
shell = InteractiveShell.instance()
for cell in json.load(open(sys.argv[1]))["cells"]:
    if cell["cell_type"] == "code":
        ran = shell.run_cell("".join(cell["source"]))
        ran.raise_error()
        if cell["id"] == "checks":
            assert ran.result.report.passed, ran.result
"""


@pytest.fixture
def workspace(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("workspace-9bb60f7.tar.xz"), tmp_path / "work")
    return Workspace(tmp_path / "work")


def test_after_an_upgrade_the_seven_answers_are_unchanged_and_still_pass(workspace):
    before = {lab: workspace.answer(lab) for lab in LABS}
    notices = workspace.update()
    assert [notice for notice in notices if "Restored" in notice] == []
    assert all(
        workspace.notebook(lab).exists() and not workspace.changed_files(lab) for lab in all_challenges()
    )
    with Runner() as runner:
        for lab, answer in before.items():
            assert not is_reference(lab, answer)
            assert workspace.answer(lab) == workspace.progress(lab).passed == answer
            assert Notebook.parse(workspace.notebook(lab).read_bytes()).answer() == answer.rstrip("\n")
            assert workspace.changed_files(lab) == []
            assert not (workspace.lab_folder(lab) / "harness" / "slots.py").exists()
            assert run_checks(lab, answer, 0, PATIENCE, runner).passed


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.slug)
def test_a_released_notebook_runs_even_before_the_workspace_is_upgraded(workspace, lab):
    notebook = workspace.notebook(lab)
    before = notebook.read_bytes()
    environment = os.environ | {"IPYTHONDIR": str(workspace.root.parent)}
    command = [sys.executable, "-c", RUN_CELLS, notebook]
    done = subprocess.run(command, cwd=notebook.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    assert notebook.read_bytes() == before
