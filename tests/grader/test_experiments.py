import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grader.answers import starter_cell
from grader.checks import run_checks
from grader.experiments import AnswerError, run_experiment
from grader.mutants import apply_mutant
from nightrun.core.types import HarnessError

pytestmark = pytest.mark.slow

STYLES = sorted((Path(__file__).parents[1] / "answers" / "day-01").glob("*.py"))

TOY_EXPERIMENT = """
    import os, subprocess, sys, time, types, uuid

    def once(home, size=1):
        assert not list(home.iterdir())
        (home / "events.jsonl").write_text('{"kind": "start"}\\n{"kind": "to')
        summary = {"size": size, "id": uuid.uuid4().hex}
        return types.SimpleNamespace(to_json=lambda: summary)

    def with_a_child(home):
        subprocess.run([sys.executable, "-P", "-c", "import harness"], cwd=home, check=True)
        return once(home)

    def in_a_folder(home, folder):
        return once(home, size=len(os.listdir(folder)))

    def broken(home):
        raise OSError("the lab's own")

    def endless(home, note):
        with open(note, "a") as file:
            print(os.getpid(), file=file)
        time.sleep(600)

    RUNS = {"b": once, "a": with_a_child}
    EXTRA_RUNS = {"extra": once, "broken": broken, "x": endless, "y": endless, "z": endless}
    EXTRA_RUNS["in-a-folder"] = in_a_folder
"""


@pytest.fixture
def toy(toy_lab, monkeypatch):
    monkeypatch.delenv("NIGHTRUN_CACHE", raising=False)
    return toy_lab(experiment=TOY_EXPERIMENT)


def test_runs_come_back_in_order_with_their_events(toy):
    ended = []
    results = run_experiment(toy, {}, on_progress=ended.append)
    assert list(results) == ["b", "a"] and sorted(ended) == ["a", "b"]
    assert results["a"].events == [{"kind": "start"}]


def test_an_extra_run_takes_settings_and_is_fresh_each_time(toy):
    first, second = (run_experiment(toy, {}, ["extra"], {"size": 5})["extra"].summary for _ in range(2))
    assert first["size"] == 5 and first["id"] != second["id"]


@pytest.mark.parametrize(("name", "words"), [("typo", "Choose from: b, a, extra"), ("broken", "lab's own")])
def test_an_error_that_is_not_the_learners(toy, name, words):
    with pytest.raises(HarnessError, match=words) as raised:
        run_experiment(toy, {}, [name])
    assert not isinstance(raised.value, AnswerError)


def test_the_cache_runs_each_thing_once(toy, reference, tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTRUN_CACHE", str(tmp_path / "cache"))

    def run_id(answers, **settings):
        return run_experiment(toy, answers, ["b"], settings)["b"].summary["id"]

    with ThreadPoolExecutor(2) as pool:
        (first,) = set(pool.map(run_id, [{}, {1: reference}]))
    assert first not in (run_id({}, size=2), run_id({1: reference + "changed = True\n"}))
    for entry in (tmp_path / "cache").glob("*.json"):
        entry.write_text('{"summ')
    assert run_id({}) != first


def test_a_run_in_a_folder_sees_a_change_despite_the_cache(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTRUN_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "night").mkdir()
    for files in (1, 2):
        (folder / f"fact-{files}").touch()
        runs = run_experiment(toy, {}, ["in-a-folder"], {"folder": str(folder)})
        assert runs["in-a-folder"].summary["size"] == files


def test_ctrl_c_ends_every_run(toy, tmp_path, eventually, gone):
    note = tmp_path / "pids"
    script = (
        "import pathlib, signal, sys; from grader import experiments, labs\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "lab = labs.load_lab(pathlib.Path(sys.argv[1]))\n"
        "experiments.run_experiment(lab, {}, ['x', 'y', 'z'], {'note': sys.argv[2]})"
    )
    caller = subprocess.Popen([sys.executable, "-c", script, toy.folder, note], stderr=subprocess.DEVNULL)
    try:
        eventually(lambda: note.exists() and note.read_text())
        caller.send_signal(signal.SIGINT)
        assert caller.wait(60) == -signal.SIGINT
    finally:
        caller.kill()
    eventually(lambda: all(gone(int(pid)) for pid in note.read_text().split()))


def test_a_hollow_answer_is_refused(lab):
    with pytest.raises(AnswerError, match="still hollow"):
        run_experiment(lab, {1: starter_cell(lab)})


@pytest.mark.parametrize("line", ["print(borrowed)", "input()", "exit()"])
def test_an_experiment_uses_the_same_words_as_the_checks(lab, runner, line):
    source = f"def run_windows(ops, windows, steps):\n    {line}\n"
    with pytest.raises(AnswerError, match="Line 2 of your Day 1 answer") as raised:
        run_experiment(lab, {1: source})
    assert str(raised.value) == run_checks(lab, source, runner=runner).checks[0].message


def test_an_experiment_stops_an_answer_that_spins(lab):
    source = "import signal\ndef run_windows(ops, windows, steps):\n"
    # The watch's own timer, made quicker, so that this test need not burn its full seconds.
    source += "    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)\n    while True: pass\n"
    with pytest.raises(AnswerError, match=r"Line 4 .* still running"):
        run_experiment(lab, {1: source})


@pytest.mark.parametrize("path", [None, *STYLES], ids=lambda path: path.stem if path else "reference")
def test_without_the_reset_the_second_window_carries_on(lab, reference, path):
    mutated = apply_mutant(lab, "no-transcript-reset", path.read_text() if path else reference)
    summary = run_experiment(lab, {1: mutated})["baseline"].summary
    assert summary["windows"] == [["F01", "F02", "F03"], ["F04", "F05", "F06"]]
    assert summary["verified"] == 6
