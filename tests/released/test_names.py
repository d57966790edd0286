"""Every name that was ever released still imports from where it was."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from grader.assembly import assemble
from grader.checks import list_checks
from grader.labs import all_labs
from nightrun import moved


def rows(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


RELEASED = rows("names.txt")


def test_every_released_name_imports():
    missing = [
        f"{module}.{name}"
        for module, _, *names in RELEASED
        for name in ("__name__", *names)
        if not hasattr(import_module(module), name)
    ]
    assert len(RELEASED) > 150 and missing == []


@pytest.mark.parametrize("lab", all_labs()[:7], ids=lambda lab: lab.slug)
def test_a_lab_has_every_name_that_it_had(lab, tmp_path):
    assemble(lab, tmp_path, {})
    script = "".join(
        f"from {module.replace('nightrun', 'harness')} import {', '.join(['__name__ as _', *names])}\n"
        for module, day, *names in RELEASED
        if day != "-" and int(day) <= lab.day
    )
    script += "import sys; assert 'nightrun' not in sys.modules"
    done = subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("package", moved.MOVED)
def test_an_old_path_gives_the_same_object_as_the_new(package):
    for old in moved.MOVED[package]:
        module, _, name = old.partition(":")
        place, present_name = moved.locate(module, name, package)
        was, now = import_module(f"{package}.{module}"), import_module(f"{package}.{place}")
        assert (getattr(was, name) is getattr(now, present_name)) if name else (was is now), old
        assert now.__name__ == now.__spec__.name == f"{package}.{place}"


def test_a_star_brings_the_names_that_moved_out_and_a_wrong_name_is_still_wrong():
    space = {}
    exec("from nightrun.state import *", space)
    assert {"load", "load_state"} <= space.keys()
    with pytest.raises(ImportError, match="no_such_name"):
        exec("from nightrun.state import no_such_name")


def test_no_check_has_lost_its_id():
    present = {lab.slug: {check.id for check in list_checks(lab)} for lab in all_labs()}
    assert [
        (slug, each) for slug, *ids in rows("checks.txt") for each in ids if each not in present[slug]
    ] == []
