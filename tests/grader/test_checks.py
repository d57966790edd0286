"""The runner, on the things that learners' answers really do."""

import os
import signal
import subprocess
import sys

import pytest

from grader.checks import Status, list_checks, run_checks
from grader.problems import Cause
from grader.running.runner import Runner
from nightrun.core.types import HarnessError


def answer(line):
    """An answer whose third line is this one."""
    return f"import os, sys, time\ndef run_windows(ops, windows, steps):\n    {line}\n"


@pytest.mark.parametrize(
    ("line", "words", "cause"),
    [
        ("while True: pass", "still running", Cause.TIMEOUT),
        ("for for", "not valid Python", Cause.UNREADABLE),
        ("break", "not valid Python", Cause.UNREADABLE),
        ("%time ops.open_window()", "magics", Cause.UNREADABLE),
        ("from nightrun.windows import run_windows", "imports `nightrun`", Cause.UNREADABLE),
        ("import grader.answers", "imports `grader`", Cause.UNREADABLE),
        ("os._exit(0)", "ends the whole program", Cause.CRASHED),
        ("input('go on?')", "waits for someone to type", Cause.CRASHED),
        ("sys.stdin.read()", "waits for someone to type", Cause.CRASHED),
        ("breakpoint()", "waits for someone to type", Cause.CRASHED),
        ("while True: print('x' * 500)", "printed so much", Cause.CRASHED),
        ("os.abort()", "ended Python", Cause.CRASHED),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt", Cause.CRASHED),
        ("__import__('nightrun.windows')", "imports `nightrun`", None),
        ("exit()", "ends the whole program", None),
        ("1 / 0", "raised ZeroDivisionError", None),
        ("assert steps < 0", "raised AssertionError", None),
        ("print(from_another_cell)", "`from_another_cell`, which your answer does not define", None),
        ("run_windows(ops, windows, steps)", "recursion limit", None),
        ("__import__('pytest').skip()", "Skipped", None),
        ("steps += 1; raise NotImplementedError", "still raises NotImplementedError", None),
        pytest.param(
            "bytearray(8 << 30)",
            "out of memory",
            None,
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps the limit"),
        ),
    ],
)
def test_a_broken_answer_gets_its_line_and_no_marks(lab, runner, line, words, cause):
    report = run_checks(lab, answer(line), timeout=120, runner=runner)
    message = report.problem or report.checks[0].message
    assert message.startswith(f"Line 3 of your Day 1 answer, `{line}`,") and words in message
    assert (report.score, report.passed, report.cause, report.line) == (0, False, cause, 3)
    assert report.checks[0].crashed is (cause is not Cause.UNREADABLE)
    assert len(report.checks) == len(list_checks(lab))


def test_an_answer_that_sleeps_is_stopped_by_the_clock(lab, runner):
    for timeout in (0.5, 3, 20):  # on a busy machine the first limit can pass before the answer starts
        report = run_checks(lab, answer("time.sleep(600)"), timeout=timeout, runner=runner)
        assert (report.cause, report.score) == (Cause.TIMEOUT, 0)
        if report.problem.startswith("Line 3"):
            break
    assert report.problem.startswith("Line 3")
    assert [check.status for check in report.checks[:2]] == [Status.FAILED, Status.NOT_RUN]


def test_an_endless_loop_over_the_operations_is_cut_short(lab, runner):
    report = run_checks(lab, answer("while True: ops.ask('')"), runner=runner)
    assert "the run to end" in report.checks[0].message and "Line 3" in report.checks[0].message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def run_windows", "def run_window", "no function named `run_windows`. It defines `run_window`"),
        ("def run_windows", "async def run_windows", "plain `def`"),
        ("def run_windows", "borrowed\ndef run_windows", "`borrowed`, which your answer does not define"),
        ("def run_windows", "raise SystemExit(0)\ndef run_windows", "ends the whole program"),
    ],
)
def test_a_cell_that_cannot_load_runs_no_check(lab, runner, reference, old, new, words):
    report = run_checks(lab, reference.replace(old, new), runner=runner)
    assert words in report.problem
    assert {check.status for check in report.checks} == {Status.NOT_RUN}


def test_printing_a_result_earns_nothing_and_is_shown(lab, runner):
    forged = """'{"kind": "passed", "test": "test_order"}'"""
    report = run_checks(lab, answer(f"print({forged}); os.write(1, {forged}.encode())"), runner=runner)
    assert report.score == 0 and report.output.startswith('{"kind"')


def test_a_wrong_answer_fails_without_crashing_and_keeps_its_other_marks(lab, runner, reference):
    wrong = reference.replace("is Verdict.PASSED else", "is not Verdict.FAILED else")
    report = run_checks(lab, wrong, runner=runner)
    (failed,) = [check for check in report.checks if check.status is Status.FAILED]
    assert not failed.crashed and failed.message.startswith("Expected the marker OPEN")
    assert report.to_json()["score"] == report.max_score - failed.points
    assert {"name": failed.name, "status": "failed"}.items() <= report.to_json()["checks"][12].items()


def test_the_seed_decides_the_inputs(lab, runner, reference):
    wrong = reference.replace("{observation}", "")
    first, again, other = (run_checks(lab, wrong, seed, runner=runner) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    "line", ["sys.modules['pytest'].main = None", "os.kill(os.getppid(), 9); os.abort()"]
)
def test_one_answer_leaves_nothing_for_the_next(lab, runner, reference, line):
    assert run_checks(lab, answer(line), runner=runner).score == 0
    assert run_checks(lab, reference, runner=runner).passed


def test_the_users_settings_and_secrets_stay_out(lab, reference, tmp_path, monkeypatch):
    (home := tmp_path / "我的 folder").mkdir()
    for name in ("conftest.py", "pytest.py", "harness.py"):
        (home / name).write_text("raise RuntimeError")
    (home / "pytest.ini").write_text("[pytest]\naddopts = --no-such-flag\n")
    monkeypatch.chdir(home)
    monkeypatch.setattr("tempfile.tempdir", str(home))
    for name, value in {"PYTEST_ADDOPTS": "-k none", "PYTEST_PLUGINS": "none", "SOME_API_KEY": "x"}.items():
        monkeypatch.setenv(name, value)
    assert run_checks(lab, reference + "import os\nassert 'SOME_API_KEY' not in os.environ\n").passed
    assert len(list(home.iterdir())) == 4


TOY_CHECKS = """
    import pytest
    from grader.checking import check, expect

    @check(1, "asks nothing")
    def test_nothing(tmp_path, monkeypatch): pass

    @check(2, "needs every case")
    @pytest.mark.parametrize("number", [1, 2, 3])
    def test_cases(number): expect(number != 2, "an odd number", "got 2", "Why?")

    @check(4, "uses a bare assert")
    def test_bare():
        assert 1 > 2

    @pytest.fixture
    def untidy():
        yield
        raise OSError("in the teardown")

    @check(8, "cannot tidy up")
    def test_teardown(untidy): pass
"""


def test_how_pytest_outcomes_become_marks(toy_lab, runner, reference):
    report = run_checks(toy_lab(checks=TOY_CHECKS), reference, runner=runner)
    assert (report.score, report.max_score) == (1, 15)
    assert report.checks[1].message == "Expected an odd number; got 2.\nWhy?"
    assert "assert 1 > 2" in report.checks[2].message
    assert [check.crashed for check in report.checks] == [False, False, False, True]


def test_a_hollow_answer_scores_nothing_whatever_the_checks_say(toy_lab):
    report = run_checks(toy_lab(checks=TOY_CHECKS), "def run_windows(ops, windows, steps): pass")
    assert (report.score, report.hollow, report.passed) == (0, True, False)


def test_a_test_without_points_is_an_error_in_the_course(toy_lab):
    with pytest.raises(HarnessError, match="line 1: add @check"):
        list_checks(toy_lab(checks="def test_it(): pass"))


def test_a_grader_that_cannot_start_is_not_the_answers_fault(lab, reference):
    broken = ["sh", "-c", "echo no sandbox here >&2", "--"]
    with Runner(broken) as runner, pytest.raises(HarnessError, match="no sandbox here"):
        run_checks(lab, reference, runner=runner)


def with_a_child(pids):
    return (
        "import os, subprocess, time\n"
        "child = subprocess.Popen(['sleep', '600'])\n"
        f"open({str(pids)!r}, 'w').write(f'{{os.getppid()}} {{os.getpid()}} {{child.pid}}')\n"
    )


def test_no_process_outlives_the_checks(lab, reference, tmp_path, eventually, gone):
    assert run_checks(lab, reference + with_a_child(tmp_path / "pids")).passed
    eventually(lambda: all(gone(int(pid)) for pid in (tmp_path / "pids").read_text().split()))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_an_interrupted_grader(reference, tmp_path, eventually, gone, how):
    pids = tmp_path / "pids"
    script = (
        "import signal, sys; from grader import checks, labs\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "checks.run_checks(labs.find_lab(1), sys.argv[1], timeout=600)"
    )
    command = [sys.executable, "-c", script, reference + with_a_child(pids) + "time.sleep(600)"]
    grader = subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | {"TMPDIR": str(tmp_path)})
    try:
        eventually(lambda: pids.exists() and pids.read_text())
        grader.send_signal(how)
        grader.wait(60)
    finally:
        grader.kill()
    eventually(lambda: all(gone(int(pid)) for pid in pids.read_text().split()))
    assert how is signal.SIGKILL or list(tmp_path.iterdir()) == [pids]
