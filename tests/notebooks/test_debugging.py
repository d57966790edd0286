"""`lab.debug` on every day: the reference, called on what it hands over, does what it did in the check."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys
from IPython.core.interactiveshell import InteractiveShell
from course.notebook import open_lab
from grader.answers import reference_cell
from grader.labs import all_labs

shell = InteractiveShell.instance()
for day in all_labs():
    lab = open_lab(day.slug)
    lab.store.save(reference_cell(day))
    shown = repr(lab.debug(1))
    assert "They are now variables in this notebook" in shown, shown
    shell.run_cell(shown.split("Call ")[1].split(" in a new cell")[0]).raise_error()
"""


@pytest.mark.slow
def test_the_arguments_are_there_and_can_be_called_on(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
