"""The autograder's own scripts, in the layout of Gradescope's specification. No server is used."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from course.building.build import student_notebook
from grader.answers import reference_cell
from grader.checks import list_checks
from grader.classroom.sample import filled_notebook
from grader.labs import every_lab
from grader.translation import load_translation

pytestmark = pytest.mark.slow


SYSTEM_PATH = "/usr/bin:/bin"  # a Python in root's home folder is closed to other users


@pytest.fixture
def root():
    """The folder that stands for /autograder. The user `nobody` can enter it, unlike pytest's own."""
    require("import ensurepip, sys; assert sys.version_info >= (3, 11)")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def require(code):
    command = f"setpriv --reuid=65534 --regid=65534 --clear-groups python3 -c {shlex.quote(code)}"
    if subprocess.run(command, shell=True, env={"PATH": SYSTEM_PATH}, capture_output=True).returncode:
        pytest.skip(
            f"As on Gradescope, this needs root, and a system Python in which `nobody` can run: {code}"
        )


def borrow_packages(root):
    """Stand in for setup.sh, with the packages that these tests have."""
    packages, version = sysconfig.get_path("purelib"), sys.version_info[:2]
    require(f"import os, sys; assert sys.version_info[:2] == {version} and os.listdir({packages!r})")
    subprocess.run(
        ["python3", "-m", "venv", "--without-pip", root / "venv"], env={"PATH": SYSTEM_PATH}, check=True
    )
    (next(root.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text(packages)


def unpack(root):
    with zipfile.ZipFile("a.zip") as archive:
        for member in archive.infolist():
            os.chmod(archive.extract(member, root / "source"), member.external_attr >> 16)
    shutil.copy(root / "source/run_autograder", root)


def run(root, script):
    environment = os.environ | {"AUTOGRADER_ROOT": str(root), "PATH": SYSTEM_PATH}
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
    borrow_packages(root)
    full = sum(check.points for check in list_checks(lab))
    looks_around = f"""{wrong}
import os, subprocess
assert os.getuid() != 0 and not os.access("{root}/results", os.W_OK)
assert not os.access("{root}/source", os.X_OK)
reference = os.environ["PYTHONPATH"].split(":")[-1] + "/nightrun/windows.py"
assert b"def " not in subprocess.check_output(["cat", reference]) and not os.access(reference, os.W_OK)
"""
    score, results = submit(root, write, {"Copy of day 1.ipynb": notebook(looks_around)})
    assert score == full - 2, results
    assert sum(test["max_score"] for test in results["tests"]) == full
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
    assert any("Expected the marker OPEN" in test["output"] for test in results["tests"])
    assert "in Copy of day 1.ipynb" in results["output"]
    score, results = submit(root, write, {"day1.pdf": ""})
    assert score == 0 and "day1.pdf is not a notebook" in results["output"]


@pytest.mark.exhaustive
def test_a_chinese_notebook_gets_the_same_results(course, root, write, notebook, lab, wrong):
    assert course("gradescope", "a.zip", "--day", 1).code == 0
    unpack(root)
    borrow_packages(root)
    chinese = student_notebook(lab, load_translation("zh"))
    next(cell for cell in chinese.cells if cell.id == "answer").source = wrong
    score, results = submit(root, write, {"第1天.ipynb": json.dumps(chinese, ensure_ascii=False)})
    assert score > 0 and "in 第1天.ipynb" in results["output"]
    _, english = submit(root, write, {"day1.ipynb": notebook(wrong)})
    assert results["tests"] == english["tests"]


@pytest.mark.exhaustive
def test_setup_installs_all_that_the_checks_need(course, root, write):
    labs = [lab for lab in every_lab() if lab.key in (7, "guard")]  # these import the most
    assert course("gradescope", "a.zip", "--day", 7, "--challenge", "guard").code == 0
    unpack(root)
    run(root, "source/setup.sh")
    score, results = submit(
        root, write, {f"{x.name}.ipynb": filled_notebook(x, reference_cell(x)) for x in labs}
    )
    assert score == sum(check.points for lab in labs for check in list_checks(lab)), results
