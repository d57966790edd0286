"""The autograder's own scripts, in the layout of Gradescope's specification. No server is used."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from grader.answers import reference_cell
from grader.checks import list_checks
from grader.classroom.sample import filled_notebook
from grader.labs import every_lab

pytestmark = pytest.mark.slow


@pytest.fixture
def root():
    """The folder that stands for /autograder. The user `nobody` can enter it, unlike pytest's own."""
    probe = [
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
        sys.executable,
        "-c",
        "import pytest",
    ]
    if os.geteuid() != 0 or not shutil.which("setpriv") or subprocess.run(probe).returncode:
        pytest.skip("As on Gradescope, this needs root, setpriv, and a Python that `nobody` can run.")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def unpack(root):
    with zipfile.ZipFile("a.zip") as archive:
        for member in archive.infolist():
            os.chmod(archive.extract(member, root / "source"), member.external_attr >> 16)
    shutil.copy(root / "source/run_autograder", root)


def run(root, script):
    environment = os.environ | {"AUTOGRADER_ROOT": str(root)}
    done = subprocess.run([root / script], cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def submit(root, write, files):
    shutil.rmtree(root / "submission", ignore_errors=True)
    write(root / "submission", files)
    run(root, "run_autograder")
    results = json.loads((root / "results/results.json").read_bytes())
    return sum(test["score"] for test in results["tests"]), results


def test_the_zip_has_its_scripts_at_the_top_and_keeps_its_seed(course, monkeypatch, tmp_path):
    def settings():
        assert course("gradescope", "a.zip", "--day", 1).code == 0
        with zipfile.ZipFile("a.zip") as archive:
            assert all(archive.getinfo(x).external_attr >> 16 & 0o100 for x in ("setup.sh", "run_autograder"))
            assert b"pytest==" in archive.read("requirements.txt")
            return json.loads(archive.read("nightrun.json"))

    monkeypatch.delenv("NIGHTRUN_SEED")
    first = settings()
    assert first == settings() and first["seed"] != 0
    assert "--day or --challenge" in course("gradescope", "b.zip").err
    (tmp_path / "b.zip").write_text("mine")
    assert course("gradescope", "b.zip", "--day", 1).code == 2 and (tmp_path / "b.zip").read_text() == "mine"


def test_a_submission_is_graded_as_another_user(course, root, write, notebook, lab, wrong):
    assert course("gradescope", "a.zip", "--day", 1).code == 0
    unpack(root)
    (root / "venv").symlink_to(sys.prefix)  # in place of setup.sh, which the next test runs
    full = sum(check.points for check in list_checks(lab))
    looks_around = f"""{wrong}
import os, subprocess, sys
assert os.getuid() != 0 and not os.access("{root}/results", os.W_OK) and not os.access("{root}/source", os.X_OK)
reference = sys.modules["nightrun"].__path__[0] + "/windows.py"
assert b"def " not in subprocess.check_output(["cat", reference]) and not os.access(reference, os.W_OK)
"""
    score, results = submit(root, write, {"Copy of day 1.ipynb": notebook(looks_around)})
    assert score == full - 2 and sum(test["max_score"] for test in results["tests"]) == full
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
    assert any("Expected the marker OPEN" in test["output"] for test in results["tests"])
    assert "in Copy of day 1.ipynb" in results["output"]
    score, results = submit(root, write, {"day1.pdf": ""})
    assert score == 0 and "day1.pdf is not a notebook" in results["output"]


@pytest.mark.exhaustive
def test_setup_installs_all_that_the_checks_need(course, root, write):
    ready = ["python3", "-c", "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))"]
    if subprocess.run(ready).returncode:
        pytest.skip("setup.sh would install Python on this machine.")
    labs = [lab for lab in every_lab() if lab.key in (7, "guard")]  # these import the most
    assert course("gradescope", "a.zip", "--day", 7, "--challenge", "guard").code == 0
    unpack(root)
    run(root, "source/setup.sh")
    score, results = submit(
        root, write, {f"{x.name}.ipynb": filled_notebook(x, reference_cell(x)) for x in labs}
    )
    assert score == sum(check.points for lab in labs for check in list_checks(lab)), results
