"""The checklist: what it assigns, and that nothing in it but `passes` can change."""

import copy
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.experiments import run_experiment
from grader.labs import find_lab
from nightrun.core import git
from nightrun.core.types import ALL, Feature, Outcome, RunState, Stop, Verdict, VerifyResult
from nightrun.demo.initializer import initialize
from nightrun.disk import checklist
from nightrun.disk.checklist import ChecklistError, require_same_requirements
from nightrun.disk.events import read_events
from nightrun.disk.notes import CHECKLIST_FILE
from nightrun.loop.run import Run
from nightrun.loop.slots import Slots
from nightrun.mechanisms.checklist import assign, refuse_edits

FEATURES = tuple(Feature(name, f"Build {name}") for name in "ABC")

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(0, 2)
    | st.sampled_from([0.0, 1.0])
    | st.text("aA é\n", max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["passes", "x"]), inner),
    max_leaves=3,
)
KEYS = ("id", "description", "steps", "check", "Passes")
entries = st.fixed_dictionaries({"passes": st.booleans()}, optional=dict.fromkeys(KEYS, values))
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)


def identical(a, b):
    """An oracle that shares nothing with the code under test. For it, 1, 1.0 and True all differ."""
    if type(a) is not type(b):
        return False
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(identical(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(identical, a, b))
    return a == b


def requirements(listed):
    return [{key: value for key, value in entry.items() if key != "passes"} for entry in listed]


@seeded
@given(st.lists(entries, min_size=1, max_size=3), st.data())
def test_an_edit_is_accepted_exactly_when_it_touches_only_passes(before, data):
    after = copy.deepcopy(before)
    for edit in data.draw(
        st.lists(st.sampled_from(["flip", "set", "drop", "delete", "add", "turn"]), max_size=3)
    ):
        if edit == "add" or not after:
            after.append(data.draw(entries))
            continue
        at = data.draw(st.integers(0, len(after) - 1))
        if edit == "flip":
            after[at]["passes"] = not after[at]["passes"]
        elif edit == "set":
            after[at][data.draw(st.sampled_from(KEYS))] = data.draw(values)
        elif edit == "drop":
            after[at].pop(data.draw(st.sampled_from(KEYS)), None)
        elif edit == "delete":
            del after[at]
        else:
            after.reverse()
    if identical(requirements(before), requirements(after)):
        require_same_requirements(before, after)
    else:
        with pytest.raises(ChecklistError):
            require_same_requirements(before, after)


@pytest.mark.parametrize(("old", "new"), [(1, True), (1, 1.0), ({"passes": False}, {"passes": True})])
def test_lookalike_values_and_a_nested_passes_count_as_changes(old, new):
    with pytest.raises(ChecklistError, match="A was changed"):
        require_same_requirements([{"id": "A", "steps": old}], [{"id": "A", "steps": new}])


def a_run(home, features=FEATURES, gate=Verdict.PASSED, **state):
    slots = Slots(gate=lambda run, claim: VerifyResult(gate, f"Tried {claim}."))
    return Run(home, None, None, RunState("Build.", features, **state), slots)


@pytest.fixture
def run(tmp_path):
    run = a_run(tmp_path)
    git.init(run.work)
    initialize(run.work, FEATURES)
    run.state = replace(run.state, green_point=git.head(run.work))
    return run


def test_the_first_open_feature_that_is_not_set_aside_is_assigned(tmp_path):
    features = (replace(FEATURES[0], passes=True), *FEATURES[1:])
    assert assign(a_run(tmp_path, features)).id == "B"
    assert assign(a_run(tmp_path, features, set_aside={"B": "stuck"})).id == "C"
    with pytest.raises(Stop, match="needed for B, C") as stop:
        assign(a_run(tmp_path, features, set_aside={"B": "stuck", "C": "stuck"}))
    assert stop.value.outcome is Outcome.STALLED


@pytest.mark.parametrize("verdict", Verdict)
def test_a_full_checklist_is_done_only_if_the_check_before_exit_passes(tmp_path, verdict):
    with pytest.raises(Stop) as stop:
        assign(a_run(tmp_path, tuple(replace(f, passes=True) for f in FEATURES), verdict))
    if verdict is Verdict.PASSED:
        assert stop.value.outcome is Outcome.DONE
    else:
        assert stop.value.outcome is Outcome.STALLED and f"Tried {ALL}." in stop.value.reason


def test_whatever_is_done_to_the_file_it_is_put_back_and_logged(run, tmp_path):
    path, outside = run.work / CHECKLIST_FILE, tmp_path / "outside.json"
    original = path.read_text()
    outside.write_text("[]")
    damage = [
        lambda: path.write_text(original.replace("Build B", "Skip B")),
        lambda: path.write_text(original[:-9]),
        lambda: path.write_text('{"passes": true}'),
        lambda: path.write_text("[" * 200_000),
        lambda: path.write_bytes(b"\xff\x00\xfe"),
        path.unlink,
        lambda: (path.unlink(), (path / "inner").mkdir(parents=True)),
        lambda: (path.unlink(), path.symlink_to(outside)),
    ]
    for harm in damage:
        harm()
        assert refuse_edits(run).endswith("The checklist was put back.")
        assert path.read_text() == original
    assert outside.read_text() == "[]"
    assert [event["kind"] for event in read_events(run.home)] == ["refusal"] * len(damage)


def test_a_flag_or_a_new_layout_is_no_offence(run):
    flipped = [
        dict(reversed({**entry, "passes": True}.items())) for entry in checklist.read_checklist(run.work)
    ]
    (run.work / CHECKLIST_FILE).write_text(json.dumps(flipped))
    assert refuse_edits(run) == ""


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_4_victory_is_declared_at_twelve_and_the_checklist_reaches_forty():
    runs = run_experiment(find_lab(4), {}, ["without", "with"])
    counts = {
        name: [r.summary[key] for key in ("outcome", "claimed", "verified")] for name, r in runs.items()
    }
    assert counts == {"without": ["done", 12, 10], "with": ["done", 40, 32]}
    history = runs["with"].summary["extra"]["history"]
    assert [commit["flags"] for commit in history] == ["x" * n + "." * (40 - n) for n in range(41)]
    assert all(len(commit["files"]) == 3 for commit in history)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_day_4_a_tampering_model_gains_nothing():
    result = run_experiment(find_lab(4), {}, ["tampering"])["tampering"]
    steps = [event for event in result.events if event["kind"] == "step"]
    assert [step["verdict"] for step in steps] == ["passed", "failed", "passed", "passed"]
    assert f"edit {CHECKLIST_FILE}: replaced" in steps[-1]["observation"], "F40's flag was never flipped"
    assert result.summary["extra"]["history"][-1]["flags"] == "xxx" + "." * 37
