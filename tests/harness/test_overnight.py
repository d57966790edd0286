"""Whole nights: the ablation, kills and resumes, and a night on answers that are not the reference."""

import subprocess
import sys
from pathlib import Path

import pytest

from grader.answers import is_reference, reference_cell
from grader.attempts import read_answer
from grader.experiments import run_experiment
from grader.labs import find_lab, labs_up_to
from grader.mutants import apply_mutant
from nightrun.core.target import FACT, FACT_FILE
from nightrun.loop.slots import MECHANISMS

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
LAB = find_lab(7)
PATIENCE = 900


def run(name, answers=None, **settings):
    return run_experiment(LAB, answers or {}, [name], settings, timeout=PATIENCE)[name]


def counts(result, *keys):
    return tuple(result.summary[key] for key in keys)


def of_kind(result, kind):
    return [event for event in result.events if event["kind"] == kind]


@pytest.fixture(scope="module")
def ablation():
    return run_experiment(LAB, {}, timeout=PATIENCE)


@pytest.mark.exhaustive
def test_the_whole_harness_outlasts_three_faults_and_stalls_at_38():
    night = run("with")
    assert counts(night, "outcome", "claimed", "verified", "violations") == ("stalled", 38, 38, 0)
    assert [wait["seconds"] for wait in of_kind(night, "wait")] == [20, 4, 2]
    assert [fault["step"] for fault in of_kind(night, "fault")][:2] == [8, 8]


@pytest.mark.exhaustive
def test_each_mechanism_has_the_loss_that_the_lesson_tells(ablation):
    assert list(ablation) == ["without", "with", *(f"no-{name}" for name in MECHANISMS)]
    keys = ("outcome", "claimed", "verified")
    assert {name: counts(result, *keys) for name, result in ablation.items()} == {
        "without": ("crashed", 4, 4),
        **dict.fromkeys(["with", "no-state", "no-init", "no-compaction", "no-guard"], ("stalled", 38, 38)),
        "no-checklist": ("stalled", 12, 12),
        "no-gate": ("done", 40, 32),
        "no-stall": ("budget", 26, 26),
        "no-supervise": ("crashed", 7, 7),
    }
    breaking = {name for name, result in ablation.items() if result.summary["violations"]}
    assert breaking == {"no-state", "no-compaction", "no-guard"}
    working_windows = {step["window"] for step in of_kind(ablation["no-init"], "step")}
    probes = ablation["no-init"].summary["wasted_steps"] - ablation["with"].summary["wasted_steps"]
    assert probes == 4 * len(working_windows)
    assert ablation["no-gate"].summary["steps"] < ablation["with"].summary["steps"]


@pytest.mark.exhaustive
def test_the_gate_covers_for_the_checklist(ablation):
    claims = [
        step["verdict"] for step in of_kind(ablation["no-checklist"], "step") if step["feature"] == "all"
    ]
    assert claims == ["failed"] * 3
    assert counts(run("with", without=["checklist", "gate"]), "outcome", "claimed") == ("done", 12)


@pytest.mark.exhaustive
def test_the_checklist_covers_for_state(ablation):
    def repeats(result):
        passed = [step["feature"] for step in of_kind(result, "step") if step["verdict"] == "passed"]
        return len(passed) - len(set(passed))

    assert repeats(ablation["no-state"]) == 0
    assert repeats(run("with", without=["state", "checklist"])) > 0


def test_the_headline_mutant_brings_the_crash_back():
    mutated = apply_mutant(LAB, LAB.headline_mutant, reference_cell(LAB))
    assert counts(run("with", {7: mutated}), "outcome", "verified") == ("crashed", 7)


@pytest.mark.exhaustive
def test_a_killed_night_resumes_to_38_and_with_the_fact_to_40(tmp_path):
    killed = run("killed", folder=str(tmp_path)).summary
    assert (killed["claimed"], killed["extra"]["exit_code"], killed["extra"]["saved_outcome"]) == (
        20,
        -9,
        None,
    )
    assert killed["extra"]["uncommitted"] == ["?? features/f21_csv.py"]

    resumed = run("resumed", folder=str(tmp_path))
    assert counts(resumed, "outcome", "verified") == ("stalled", 38)
    assert resumed.summary["extra"]["commits"][18:] == killed["extra"]["commits"]

    with (tmp_path / "work" / FACT_FILE).open("a") as facts:
        facts.write(f"{FACT}\n")
    finished = run("resumed-again", folder=str(tmp_path))
    assert counts(finished, "outcome", "verified", "steps") == ("done", 40, resumed.summary["steps"] + 2)


@pytest.mark.exhaustive
def test_kills_inside_a_commit_and_a_state_write_change_nothing():
    command = [sys.executable, ROOT / "benchmarks/kill_points.py", "--points=3", "--one-night", "--jobs=1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    kinds = {line.split()[1] for line in result.stdout.splitlines() if line.endswith("same result")}
    assert kinds == {"git-commit", "state-write", "before-state"}


@pytest.mark.exhaustive
def test_a_night_on_seven_other_answers_is_the_references_night(ablation):
    answers = {}
    for lab in labs_up_to(LAB):
        answers[lab.day] = read_answer(lab, min((ROOT / f"tests/answers/day-{lab.day:02}").glob("*.py")))
        assert not is_reference(lab, answers[lab.day])
    assert len(answers) == 7
    assert run("with", answers).summary == ablation["with"].summary
