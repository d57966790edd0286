"""The three stall signals and the three interventions."""

from dataclasses import replace

import pytest

from grader.experiments import run_experiment
from grader.labs import find_lab
from nightrun.core import git
from nightrun.core.types import NOTHING, Action, Feature, Outcome, RunState, Step, Stop, Verdict, VerifyResult
from nightrun.disk.events import read_events
from nightrun.loop.alert import ALERT_FILE
from nightrun.loop.progress import after_step
from nightrun.loop.run import Run, Settings
from nightrun.mechanisms.stall import intervene, stall_signal

FEATURES = (Feature("A", "Build A"), Feature("B", "Build B"))
START = RunState("Build.", FEATURES)
NO_CLAIM = VerifyResult(Verdict.NOT_VERIFIED)


def fails(reason="no"):
    return "A", (), VerifyResult(Verdict.FAILED, reason)


def writes(path):
    return NOTHING, (Action("write", path),), NO_CLAIM


READS = NOTHING, (Action("read", "a.py"),), NO_CLAIM
PASSES = "B", (), VerifyResult(Verdict.PASSED)


def first_signal(*history):
    """The number of the first step that raises a signal, and the signal."""
    state = START
    for number, (claim, actions, result) in enumerate(history, 1):
        step = Step(number, claim, actions=actions)
        state = after_step(state, step, result)
        if signal := stall_signal(state, step, result, Settings()):
            return number, signal
    return None


def test_the_third_failure_of_a_claim_is_a_stall_however_it_is_worded():
    assert first_signal(fails("one"), fails("two"), fails("six")) == (3, "The same claim failed 3 times. six")


def test_the_fifth_write_to_one_file_is_a_stall_and_five_files_are_not():
    assert first_signal(*[writes("a.py")] * 9) == (5, "a.py was changed 5 times with no pass.")
    assert first_signal(*(writes(f"{n}.py") for n in range(9))) is None


def test_twelve_steps_with_no_green_point_are_a_stall():
    assert first_signal(*[READS] * 20) == (12, "No new green point in 12 steps.")


def test_a_pass_starts_the_counts_again():
    assert first_signal(*[*[writes("a.py")] * 4, *[READS] * 7, PASSES] * 2) is None


def test_a_check_that_cannot_run_is_not_retried():
    number, signal = first_signal(("A", (), VerifyResult(Verdict.NOT_VERIFIED, "no browser")))
    assert number == 1 and signal.endswith("no browser")


@pytest.fixture
def run(tmp_path):
    """A run whose first feature has just failed for the third time, leaving a file behind."""
    run = Run(tmp_path, None, None, START, assigned=FEATURES[0])
    git.init(run.work)
    green_point = git.commit_all(run.work, "Start")
    run.state = replace(
        START, steps=3, green_point=green_point, failures={"A": ("no",) * 3}, edits={"a.py": 3}
    )
    (run.work / "a.py").write_text("wrong")
    return run


def stalls(run):
    return intervene(run, Step(3, "A"), VerifyResult(Verdict.FAILED, "expected 1, got 2"))


def actions(events):
    return [event["action"] for event in events if event["kind"] == "intervention"]


def test_a_stall_rolls_back_and_switches_task(run):
    assert stalls(run).startswith("A is set aside")
    assert actions(read_events(run.home)) == ["roll back", "switch task"]
    assert not (run.work / "a.py").exists() and not (run.home / ALERT_FILE).exists()
    assert "expected 1, got 2" in run.state.set_aside["A"]
    assert (run.state.edits, run.state.last_progress) == ({}, 3), "the next feature starts with no debts"


@pytest.mark.parametrize("why", ["nothing else is open", "nothing assigns work"])
def test_with_no_task_to_switch_to_the_run_halts_and_alerts(run, why):
    if why == "nothing assigns work":
        run.assigned = None
    else:
        run.state = replace(run.state, features=(FEATURES[0], replace(FEATURES[1], passes=True)))
    with pytest.raises(Stop) as stop:
        stalls(run)
    assert stop.value.outcome is Outcome.STALLED
    assert actions(read_events(run.home))[-1] == "halt and alert"
    assert "expected 1, got 2" in (run.home / ALERT_FILE).read_text()


def test_unfinished_work_is_left_alone_while_there_is_no_signal(run):
    run.state = replace(run.state, failures={"A": ("no",) * 2})
    assert stalls(run) == ""
    assert (run.work / "a.py").exists() and read_events(run.home) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "signal", "taken"),
    [
        ("same-failure", "failed 3 times", ["roll back", "switch task", "halt and alert"]),
        ("same-file", "changed 5 times", ["roll back", "switch task", "halt and alert"]),
        ("no-progress", "in 12 steps", ["switch task", "halt and alert"]),
    ],
    ids=["same-failure", "same-file", "no-progress"],
)
@pytest.mark.exhaustive_except("same-failure")
def test_day_5_each_signal_frees_a_real_run_to_finish_the_rest(name, signal, taken):
    result = run_experiment(find_lab(5), {}, [name])[name]
    assert actions(result.events) == taken
    assert signal in result.summary["extra"]["alert"]
    assert (result.summary["outcome"], result.summary["extra"]["working"]) == ("stalled", ["F01", "F02"])
