"""Rewriting the imports of work that was stored with the first release."""

from importlib import import_module
from importlib.util import find_spec

import pytest

from grader.labs import find_lab
from grader.old_imports import MODULES, NAMES, upgrade_imports

REWRITTEN = {
    "from harness.notes import a, b  # mine": "from harness.disk.notes import a, b  # mine",
    "from harness.notes import (\n    a,  # (b)\n)": "from harness.disk.notes import (\n    a,  # (b)\n)",
    "from harness.notes import *": "from harness.disk.notes import *",
    "from .notes import a": "from .disk.notes import a",
    "from harness import notes": "from harness.disk import notes",
    "from harness import notes as n, core": "from harness.disk import notes as n; from harness import core",
    "from harness import summary": "from harness.loop import transcript as summary",
    "import harness.notes as n": "import harness.disk.notes as n",
    "import harness.notes\nharness.notes.f()": "import harness.disk.notes\nharness.disk.notes.f()",
    "  from harness.state import load, StateError": (
        "  from harness.mechanisms.state import load; from harness.disk.state import StateError"
    ),
    "%%time\r\nfrom harness.notes import a\r\ndef (": "%%time\r\nfrom harness.disk.notes import a\r\ndef (",
}
UNCHANGED = [
    "from harness.core.types import DONE",
    "from harness.disk import notes",
    "from harness.tools import TOOLS",
    "from notes import a",
    "harness = make()\nharness.state = 1",
    "from harness.notes import (a,",
]


@pytest.mark.parametrize(("old", "new"), [*REWRITTEN.items(), *zip(UNCHANGED, UNCHANGED, strict=True)])
def test_only_an_old_import_is_rewritten_and_only_once(old, new):
    assert upgrade_imports(find_lab(2), old) == new
    assert upgrade_imports(find_lab(2), new) == new


def test_a_challenges_own_modules_are_left_alone():
    assert upgrade_imports(find_lab("guard"), "from harness.guard import a") == "from harness.guard import a"


def test_every_new_place_exists_and_no_old_path_has_been_used_again():
    assert [
        old
        for old, new in MODULES.items()
        if find_spec(f"nightrun.{old}") or not find_spec(f"nightrun.{new}")
    ] == []
    for places in NAMES.values():
        for place, names in places.items():
            assert set(names.split()) <= vars(import_module(f"nightrun.{place}")).keys()
