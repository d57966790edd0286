"""What docs/architecture.md says of the code's shape. import-linter holds the layers."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from nightrun.disk.events import Event, StepEvent, WindowEvent, read_events, select
from nightrun.loop.slots import MECHANISMS
from nightrun.night import HARNESS

ROOT = Path(__file__).parents[2]
TYPES = {get_args(each.__annotations__["kind"])[0]: each for each in get_args(Event)}


@pytest.mark.parametrize("slot", MECHANISMS)
def test_a_mechanism_lies_under_its_slots_name(slot):
    assert getattr(HARNESS, slot).__module__ == f"nightrun.mechanisms.{slot}"


def test_one_module_changes_the_state():
    def assigns_state(node):
        return isinstance(node, ast.Attribute) and node.attr == "state" and isinstance(node.ctx, ast.Store)

    paths = (ROOT / "nightrun").rglob("*.py")
    found = [path for path in paths if any(map(assigns_state, ast.walk(ast.parse(path.read_bytes()))))]
    assert found == [ROOT / "nightrun/loop/progress.py"]


def test_a_real_night_loads_neither_notekeeper_nor_the_scripted_model():
    script = "import sys, nightrun.commands.run, nightrun.commands.status; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "nightrun.night" in loaded
    assert [
        name for name in loaded if re.match(r"nightrun\.(demo|core\.(model|target|notekeeper))", name)
    ] == []


def test_the_docs_give_every_kind_of_event_with_its_keys():
    section = (ROOT / "docs/nightrun.md").read_text().partition("\n## The event log\n")[2]
    rows = re.findall(r"(?m)^\| `([\w ]+)` \|[^|]*\|(.*)\|$", section)
    documented = {kind: set(re.findall(r"\*\*(\w+)\*\*", keys)) for kind, keys in rows}
    common = {"version", "time", "kind"}
    assert documented == {kind: each.__annotations__.keys() - common for kind, each in TYPES.items()}


def test_the_types_describe_a_stored_log(tmp_path):
    (tmp_path / "events.jsonl").write_bytes((ROOT / "tests/formats/events-1.jsonl").read_bytes())
    events = read_events(tmp_path)
    for event in events:
        assert (
            TYPES[event["kind"]].__required_keys__
            <= event.keys()
            <= TYPES[event["kind"]].__annotations__.keys()
        )
    assert [len(select(events, each)) for each in (WindowEvent, StepEvent)] == [1, 1]
