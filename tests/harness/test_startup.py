"""The initializer, `init.sh`, the start-up routine on the real service, and Day 3's experiment."""

import json
import os
import socket

import pytest

from grader.answers import reference_cell
from grader.experiments import run_experiment
from grader.labs import find_lab
from grader.mutants import apply_mutant
from nightrun.core import git
from nightrun.core.types import SERVICE_UP, Feature, Verdict
from nightrun.demo.initializer import initialize
from nightrun.demo.scenario import TASK_WITH_TRIAL, notekeeper_run
from nightrun.disk.notes import CHECKLIST_FILE, INIT_FILE, read_notes
from nightrun.loop.operations import Operations
from nightrun.loop.run import Settings
from nightrun.loop.slots import Slots
from nightrun.mechanisms.init import start_up
from nightrun.shift import REPAIR
from nightrun.tools.workplace import Workplace


@pytest.fixture
def run(tmp_path):
    run = notekeeper_run(tmp_path, Slots(), Settings(), TASK_WITH_TRIAL, initialize)
    with run.until_window_ends:
        yield run


def test_the_initializer_commits_its_three_files_once(run):
    entries = json.loads(git.show(run.work, CHECKLIST_FILE))
    assert [entry["passes"] for entry in entries] == [False] * 40
    assert os.access(run.work / INIT_FILE, os.X_OK)
    assert read_notes(run.work) == ["- Set up with 40 features, none passing yet."]
    assert not git.is_dirty(run.work)

    head = git.head(run.work)
    (run.work / CHECKLIST_FILE).write_text("later work")
    assert initialize(run.work) is False
    assert (git.head(run.work), (run.work / CHECKLIST_FILE).read_text()) == (head, "later work")


def test_the_initializer_keeps_a_projects_own_script_and_checks(tmp_path):
    git.init(tmp_path)
    (tmp_path / INIT_FILE).write_text("make serve\n")
    assert initialize(tmp_path, [Feature("A1", "Greet", check="make test")])
    assert git.show(tmp_path, INIT_FILE) == "make serve\n"
    assert json.loads(git.show(tmp_path, CHECKLIST_FILE))[0]["check"] == "make test"


def test_init_waits_for_a_slow_service_starts_it_once_and_it_ends_with_the_window(run):
    (run.work / "features/slow.py").write_text("import time\n\ntime.sleep(0.3)\n")
    place, ports = Workplace(run), set()
    assert place.smoke_test().verdict is Verdict.FAILED
    for _ in range(2):
        assert place.run_init().exit_code == 0
        assert place.smoke_test().verdict is Verdict.PASSED
        ports.add(int((run.work / ".run/port").read_text()))
    assert len(ports) == 1

    with socket.create_connection(("127.0.0.1", ports.pop()), timeout=30) as connection:
        Operations(run, 0).open_window()
        try:
            assert connection.recv(1) == b""
        except ConnectionResetError:  # the service died before it had accepted us
            assert place.smoke_test().verdict is Verdict.FAILED


@pytest.mark.parametrize(
    ("script", "seconds", "cause"),
    [
        (f"echo {SERVICE_UP}", 60, "expected an answer"),
        ("echo no database; exit 1", 60, "no database"),
        ("sleep 600", 0.1, "[stopped after 0.1 s]"),
    ],
    ids=["lies", "fails", "hangs"],
)
def test_a_script_that_starts_nothing_is_reported_for_repair(run, script, seconds, cause):
    (run.work / INIT_FILE).write_text(script)
    run.settings = Settings(command_seconds=seconds)
    report = start_up(run)
    assert report.startswith(f"{REPAIR} {cause}")
    assert SERVICE_UP not in report


@pytest.mark.slow
def test_every_window_probes_without_the_routine_and_none_with_it():
    runs = run_experiment(find_lab(3), {})
    without, with_routine = runs["without"].summary, runs["with"].summary
    assert (without["extra"]["wasted"], without["claimed"]) == ([1, 2, 3, 4, 7, 8, 9, 10], 4)
    assert [with_routine[key] for key in ("steps", "wasted_steps", "claimed", "verified")] == [12, 0, 12, 10]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_headline_mutant_brings_the_probes_back():
    lab = find_lab(3)
    mutated = apply_mutant(lab, lab.headline_mutant, reference_cell(lab))
    assert run_experiment(lab, {3: mutated}, ["with"])["with"].summary["wasted_steps"] == 8


def test_a_broken_service_is_reported_with_its_cause_and_gets_no_new_work():
    run = run_experiment(find_lab(3), {}, ["broken"])["broken"]
    opening = [event["opening"] for event in run.events if event["kind"] == "window"][1]
    report = opening.rpartition("\n\n")[2]
    assert report.startswith(REPAIR) and "No module named 'tag_index'" in report.splitlines()[0]
    assert run.summary["windows"] == [["F01", "F02", "F03"], []]
