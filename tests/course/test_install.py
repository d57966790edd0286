"""The course installed outside its checkout, with no network."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from grader.labs import all_labs

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
NOT_SHIPPED = shutil.ignore_patterns("__pycache__", ".*")
SHIPPED = ("nightrun", "course", "grader", "labs", "notebooks", "site", "docs", "translations")


@pytest.fixture(autouse=True, scope="module")
def no_git_identity(plain_git_config):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", plain_git_config)
        yield


def call(*command, cwd):
    unwanted = ("GIT_", "PYTHONPATH", "NIGHTRUN_CACHE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    environment |= {"GIT_CONFIG_GLOBAL": os.environ["GIT_CONFIG_GLOBAL"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of the checkout as it is now, committed or not."""
    copy = tmp_path / "source"
    for name in SHIPPED:
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, copy / name, ignore=NOT_SHIPPED)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    return copy


def wheel(source):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "The course"]):
        call("git", *arguments, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
@pytest.mark.exhaustive_except("wheel")
def test_an_installed_course_works(package, source, tmp_path, lab, answer):
    # The new environment borrows this one's libraries. A folder named in a .pth file is only put on the
    # path and its own .pth files are not read, so the checkout's editable install stays out of reach.
    home = tmp_path / "env"
    venv.create(home, symlinks=True)
    python, course = home / "bin" / "python", home / "bin" / "course"
    (packages,) = home.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir", "--no-compile"]
    call(python, "-m", "pip", "install", "--ignore-installed", *offline, package(source), cwd=tmp_path)
    shutil.rmtree(source)

    where = "import sys, course, grader.labs as g; print(course.__file__, g.data_root(), g.harness_source())"
    where += f"; assert {str(CHECKOUT)!r} not in sys.path"
    assert call(python, "-c", where, cwd=tmp_path).count(str(packages)) == 3

    call(course, "init", "work", cwd=tmp_path)
    root = tmp_path / "work"
    assert sorted(os.listdir(root / "labs")) == ["challenges", *(each.slug for each in all_labs())]
    assert (root / "labs/challenges/capstone/harness/overnight.py").is_file()
    assert (root / "notebooks" / f"{lab.slug}.ipynb").is_file()
    (root / "labs" / lab.slug / "harness" / lab.module).write_text(answer)
    report = json.loads(call(course, "check", 1, "--json", cwd=root))
    assert report["score"] == report["max_score"] > 0
    assert "6 steps, 3 wasted, 3 claimed, 3 of 40 verified" in call(course, "run", 1, cwd=root)
