"""What was promised to users is still there: the documented names, and the ids of the checks."""

import re
from importlib import import_module
from pathlib import Path

from grader.checks import list_checks
from grader.labs import every_lab

ARCHITECTURE = Path(__file__).parents[2] / "docs" / "architecture.md"


def test_every_name_listed_for_use_from_outside_imports():
    section = ARCHITECTURE.read_text().partition("## Using the code from outside")[2]
    rows = [re.findall(r"`([\w.]+)`", line) for line in section.splitlines() if line.startswith("|")][2:]
    assert rows and all(len(row) > 1 for row in rows)
    missing = [
        f"{module}.{name}"
        for module, *names in rows
        for name in names
        if not hasattr(import_module(module), name)
    ]
    assert missing == []


def test_no_check_has_lost_its_id():
    lines = Path(__file__).with_name("checks.txt").read_text().splitlines()
    released = [line.split() for line in lines if not line.startswith("#")]
    present = {lab.slug: {check.id for check in list_checks(lab)} for lab in every_lab()}
    assert [(slug, each) for slug, *ids in released for each in ids if each not in present[slug]] == []
