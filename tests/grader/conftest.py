import shutil
import textwrap
import time

import psutil
import pytest

from grader.answers import reference_cell
from grader.labs import find_lab, load_lab
from grader.running.runner import Runner


@pytest.fixture(scope="session")
def lab():
    return find_lab(1)


@pytest.fixture(scope="session")
def reference(lab):
    return reference_cell(lab)


@pytest.fixture(scope="module")
def runner():
    with Runner() as runner:
        yield runner


@pytest.fixture
def toy_lab(lab, tmp_path):
    """Makes a lab with Day 1's exercise and the given files: toy_lab(checks="...")."""

    def make(**files):
        folder = tmp_path / "labs" / "day-01-toy"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(lab.folder / "lab.toml", folder)
        for name, text in files.items():
            (folder / f"{name}.py").write_text(textwrap.dedent(text))
        return load_lab(folder)

    return make


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture
def gone():
    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return is_gone
