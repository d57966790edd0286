"""A lab holds only part of the harness, and that part has to be whole."""

import subprocess
import sys

import pytest

from grader.assembly import assemble
from grader.labs import all_labs, labs_up_to


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.slug)
def test_a_lab_needs_no_module_of_a_later_day(lab, tmp_path):
    assemble(lab, tmp_path, {})
    names = [name.removesuffix(".py") for day in labs_up_to(lab) for name in day.adds if name.endswith(".py")]
    script = "".join(f"import harness.{name.replace('/', '.')}\n" for name in names)
    done = subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, f"Is the module in `adds`, on this day or an earlier one?\n{done.stderr}"
