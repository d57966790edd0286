"""The state is written whole or not at all, read only if it is whole and ours, and held by one run."""

import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightrun.core.types import Feature, HarnessError, Outcome, RunState
from nightrun.disk.events import EVENTS_FILE, read_events
from nightrun.disk.state import STATE_FILE, StateError, load_state, lock_folder, save_state
from nightrun.disk.writing import write_atomically
from nightrun.launch import launch
from nightrun.loop.run import Run, Settings
from nightrun.loop.slots import Slots
from nightrun.mechanisms.state import load, save

FORMATS = Path(__file__).parents[1] / "formats"
SAMPLE = (FORMATS / "state-1.json").read_bytes()

words = st.text(st.characters(), max_size=12)  # lone surrogates too: a command's output can hold them
words = words.map(lambda text: json.loads(json.dumps(text)))  # JSON joins a pair of them into one character
counts = st.integers(0, 10**6)
states = st.builds(
    RunState,
    task=words,
    features=st.lists(st.builds(Feature, words, words, st.booleans(), words), max_size=3).map(tuple),
    windows=counts,
    steps=counts,
    green_point=words,
    last_progress=counts,
    edits=st.dictionaries(words, counts, max_size=2),
    failures=st.dictionaries(words, st.lists(words, min_size=1, max_size=2).map(tuple), max_size=2),
    set_aside=st.dictionaries(words, words, max_size=2),
    outcome=st.none() | st.sampled_from(Outcome),
)

# Each child dies on the spot when its write reaches the limit, so no `finally` of ours runs.
KILL_AT_EVERY_BYTE = """
import dataclasses, itertools, os, pathlib, resource, signal, sys
from nightrun.disk.state import load_state, save_state

home = pathlib.Path(sys.argv[1])
old = load_state(home)
new = dataclasses.replace(old, steps=old.steps + 1)
for limit in itertools.count():
    if not os.fork():
        signal.signal(signal.SIGXFSZ, lambda *_: os._exit(9))
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        save_state(home, new)
        os._exit(0)
    if not os.wait()[1]:
        break
    assert load_state(home) == old, limit
assert load_state(home) == new
print(limit)
"""


class Unbuilt:
    def fingerprint(self):
        return ""


def empty_run(home):
    """A run with no windows: it only loads and saves."""
    slots = Slots(load=load, save=save)
    return Run(home, Unbuilt(), str, RunState("Begin.", ()), slots, Settings(windows=0))


def altered(**changes):
    return json.dumps(json.loads(SAMPLE) | changes).encode()


def test_the_sample_of_version_1_opens(tmp_path):
    (tmp_path / STATE_FILE).write_bytes(SAMPLE)
    assert load_state(tmp_path) == RunState(
        task="Build notekeeper.",
        features=(
            Feature("F01", "Create a note", True),
            Feature("F02", "Read a note", False, "pytest -k read"),
        ),
        windows=2,
        steps=7,
        green_point="9fceb02d0ae598e95dc970b74767f19372d61af8",
        last_progress=4,
        edits={"features/f02_read.py": 3},
        failures={"F02": ("expected 200, got 500", "expected 200, got 404")},
        set_aside={"F02": "It keeps failing."},
        outcome=Outcome.STALLED,
    )


def test_the_sample_event_log_of_version_1_opens(tmp_path):
    shutil.copy(FORMATS / "events-1.jsonl", tmp_path / EVENTS_FILE)
    start, window, step, end = read_events(tmp_path)
    assert [event["kind"] for event in (start, window, step, end)] == ["start", "window", "step", "end"]
    assert step["context"] == window["opening"]
    assert (step["feature"], step["verdict"], end["outcome"]) == ("F01", "passed", "budget")


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(states)
def test_any_state_comes_back_as_it_was_saved(tmp_path_factory, saved):
    home = tmp_path_factory.mktemp("home")
    save_state(home, saved)
    assert load_state(home) == saved


def test_the_state_survives_a_write_cut_off_at_any_byte(tmp_path):
    save_state(tmp_path, RunState("Build.", (Feature("F01", "Create a note", True),)))
    child = subprocess.run([sys.executable, "-B", "-c", KILL_AT_EVERY_BYTE, tmp_path], capture_output=True)
    assert child.returncode == 0, child.stderr.decode()
    assert int(child.stdout) == (tmp_path / STATE_FILE).stat().st_size
    assert [path.name for path in tmp_path.iterdir()] == [STATE_FILE]


def test_a_failed_write_keeps_the_old_text_and_leaves_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_a_file_torn_at_any_byte_is_an_error(tmp_path):
    for length in range(len(SAMPLE.rstrip())):
        (tmp_path / STATE_FILE).write_bytes(SAMPLE[:length])
        with pytest.raises(StateError, match="torn or damaged"):
            load_state(tmp_path)


BAD_FILES = {
    "empty": (b"", "torn"),
    "torn": (SAMPLE[:200], "torn"),
    "binary": (b"\xff\xfe\xfa", "torn"),
    "nested": (b"[" * 100_000, "torn"),
    "foreign object": (b'{"theme": "dark"}', "not written by nightrun"),
    "foreign array": (b"[]", "not written by nightrun"),
    "newer": (b'{"format": "nightrun-state", "version": 2}', "version 2.*Upgrade"),
    "version in words": (altered(version="one"), "damaged"),
    "field missing": (b'{"format": "nightrun-state", "version": 1}', "no 'task'"),
    "flag in quotes": (SAMPLE.replace(b"false", b'"false"'), "not of type bool"),
    "failure without reason": (altered(failures={"F02": []}), "no reason"),
    "count in words": (altered(edits={"a.py": "three"}), "not of type int"),
    "unknown outcome": (altered(outcome="fine"), "damaged"),
}


@pytest.mark.parametrize(("content", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_launch_names_a_bad_file_and_leaves_it_alone(tmp_path, content, message):
    (path := tmp_path / STATE_FILE).write_bytes(content)
    with pytest.raises(StateError, match=message) as raised:
        launch(empty_run(tmp_path))
    assert str(path) in str(raised.value)
    assert path.read_bytes() == content
    assert read_events(tmp_path) == []
    lock_folder(tmp_path).release()  # the refused run has let go


def test_a_link_to_a_missing_file_is_not_a_fresh_start(tmp_path):
    (tmp_path / STATE_FILE).symlink_to(tmp_path / "unmounted")
    with pytest.raises(StateError, match="cannot be read"):
        launch(empty_run(tmp_path))
    assert (tmp_path / STATE_FILE).is_symlink()


def test_a_launch_starts_afresh_only_where_there_is_no_state(tmp_path):
    launch(empty_run(tmp_path))
    assert load_state(tmp_path).task == "Begin."
    (tmp_path / STATE_FILE).write_bytes(SAMPLE)
    before = load_state(tmp_path)
    launch(empty_run(tmp_path))
    assert load_state(tmp_path) == replace(before, outcome=Outcome.BUDGET)


def test_a_run_holds_the_lock_while_it_works(tmp_path):
    def intrude(run, loop):
        with pytest.raises(HarnessError, match="Another run"):
            launch(empty_run(tmp_path))
        return Slots().supervise(run, loop)

    run = empty_run(tmp_path)
    launch(replace(run, slots=replace(run.slots, supervise=intrude)))
    assert [event["kind"] for event in read_events(tmp_path)] == ["start", "end"]


def test_another_process_keeps_a_run_out_until_it_is_killed(tmp_path):
    holder = (
        "import pathlib, sys; from nightrun.disk.state import lock_folder; "
        "lock = lock_folder(pathlib.Path(sys.argv[1])); print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-B", "-c", holder, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline()
        with pytest.raises(HarnessError, match="Another run"):
            launch(empty_run(tmp_path))
        assert not (tmp_path / STATE_FILE).exists()
        child.send_signal(signal.SIGKILL)
    assert launch(empty_run(tmp_path)).outcome is Outcome.BUDGET
