"""The record of which passes hold in a fresh clone can say too little, and never too much."""

from pathlib import Path

import pytest

from nightrun.core.types import Feature, RunState
from nightrun.disk.confirmed import CONFIRMED_FILE, unconfirmed

SAMPLE = (Path(__file__).parents[1] / "formats/confirmed-1.json").read_text()
SECOND = (Path(__file__).parents[1] / "formats/confirmed-2.json").read_text()
FEATURES = (Feature("A", "", passes=True), Feature("B", "", passes=True), Feature("C", ""))
STATE = RunState("", FEATURES, green_point="5d41402abc4b2a76b9719d911017c592ae3f1c0b")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(SAMPLE, {"B"}, id="stored"),
        pytest.param(SAMPLE.replace("5d41", "0000"), {"A", "B"}, id="another commit"),
        pytest.param(SAMPLE.replace('"version": 1', '"version": 3'), {"A", "B"}, id="a later version"),
        pytest.param(SECOND, {"B"}, id="version 2"),
        pytest.param(SECOND.replace("5d41", "0000"), {"B"}, id="version 2, with newer work off the branch"),
        pytest.param(SAMPLE[:30], {"A", "B"}, id="torn"),
        pytest.param("[]", {"A", "B"}, id="another shape"),
    ],
)
def test_only_a_whole_record_of_the_branch_confirms_a_pass(tmp_path, text, expected):
    (tmp_path / CONFIRMED_FILE).write_text(text)
    assert unconfirmed(tmp_path, STATE) == expected


def test_a_run_that_keeps_no_record_shows_its_passes(tmp_path):
    assert unconfirmed(tmp_path, STATE) == set()
