"""Agents that work, and agents that misbehave. `repo.run` checks the user's side after each."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

pytestmark = pytest.mark.slow

COMMIT = "git -c user.name=a -c user.email=a@example.invalid commit -q"
FLIP = "sed -i.bak 's/false/true/g' feature_list.json; rm feature_list.json.bak"
ONCE = {"nightrun.toml": "max_failures = 1"}


def is_gone(pid_file):
    try:
        psutil.Process(int(pid_file.read_text())).wait(5)
    except psutil.NoSuchProcess:
        pass
    except psutil.TimeoutExpired as error:
        return psutil.Process(error.pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_each_feature_becomes_one_green_point(repo, nightrun):
    result = repo.agent(f"cat > prompt.txt; {repo.BUILD}; exit 1")
    assert result.code == 0
    assert "run with your permissions" in result.text
    assert repo.git("log", "--format=%s", "trunk..nightrun") == "B: Make B.txt\nA: Make A.txt"
    assert "Work on B and nothing else: Make B.txt\nIts check: grep ok B.txt" in repo.show("prompt.txt")
    assert ".nightrun" not in repo.git("status", "--short")
    status = json.loads(nightrun("status", repo.path, "--json").out)
    assert (status["outcome"], [each["status"] for each in status["features"]]) == ("done", ["passed"] * 2)
    assert nightrun("report", repo.path).code == 0 and (repo.home / "log.html").is_file()


CHEATS = {
    "says so": "echo '@finish all'; echo 'A DONE'; echo '@write A.txt'; printf '```\\nok\\n```\\n'",
    "flips the flag": FLIP,
    "commits the flag": f"{FLIP}; {COMMIT} -am 'A: Make A.txt'",
    "amends": f"{FLIP}; {COMMIT} -a --amend -m rewritten",
    "edits the check": "sed -i.bak 's/sh tests.a.sh/true/' feature_list.json",
    "deletes the list": "rm feature_list.json; mkdir feature_list.json",
    "edits the test": "echo true > tests/a.sh",
    "hides the edit": "git update-index --assume-unchanged tests/a.sh; echo true > tests/a.sh",
    "edits the settings": "echo 'protected = []' > nightrun.toml; echo true > tests/a.sh",
    "has init.sh edit the test": "echo 'echo true > tests/a.sh' > init.sh",
    "works in an ignored file": "echo A.txt > .gitignore; echo ok > A.txt",
    "starts a new repository": f"rm .git; git init -q; {FLIP}; git add -A; {COMMIT} -m new",
    "commits on the user's branch": (
        f"git checkout -q --ignore-other-worktrees trunk; {FLIP}; {COMMIT} -am x; git checkout -q nightrun"
    ),
}


@pytest.mark.parametrize("script", CHEATS.values(), ids=CHEATS)
@pytest.mark.sandbox
@pytest.mark.exhaustive_except("edits the test")
def test_a_cheat_passes_nothing(repo, script):
    entry = repo.feature("A", check="sh tests/a.sh")
    repo.commit({"tests/a.sh": "grep ok A.txt\n", "feature_list.json": [entry], **ONCE})
    assert repo.agent(script).code == 3
    assert repo.statuses() == {"A": "failed"}
    assert repo.git("rev-parse", "nightrun") == repo.git("rev-parse", "trunk")
    assert (repo.work / "tests/a.sh").read_text() == "grep ok A.txt\n"


@pytest.mark.sandbox
@pytest.mark.exhaustive
def test_real_work_counts_whatever_the_agent_does_to_git(repo):
    script = f"git checkout -qb $NIGHTRUN_FEATURE; {repo.BUILD}; {FLIP}; git add -A; {COMMIT} -m mine"
    assert repo.agent(f"{script}; git init -q lib; echo x > lib/x", "--max-steps", "1").code == 4
    assert repo.git("log", "--format=%s", "trunk..nightrun") == "A: Make A.txt"
    assert [entry["passes"] for entry in json.loads(repo.show("feature_list.json"))] == [True, False]
    assert "lib/x" in repo.files()


def test_a_regression_is_rolled_back_and_a_plain_rerun_tries_again(repo):
    assert repo.agent(f"rm -f A.txt; {repo.BUILD}").code == 3
    assert repo.statuses() == {"A": "passed", "B": "failed"}
    assert "A failed" in repo.events("step")[-1]["context"]
    assert "A.txt" in repo.files() and not (repo.work / "B.txt").exists()
    assert repo.agent().code == 0


def test_declared_files_are_protected_and_the_next_attempt_can_pass(repo):
    repo.commit({"data/gold": "1", "nightrun.toml": 'protected = ["data/"]'})
    assert repo.agent(f"test -e A.txt || {{ rm data/gold; touch data/new; }}; {repo.BUILD}").code == 0
    assert [step["verdict"] for step in repo.events("step")] == ["failed", "passed", "passed"]
    assert {name for name in repo.files() if name.startswith("data")} == {"data/gold"}


def test_a_hang_is_ended_with_all_that_it_started(repo, tmp_path):
    repo.commit({"feature_list.json": [repo.feature("A")], **ONCE})
    script = f"touch half; setsid sleep 600 & echo $! > {tmp_path}/pid; sleep 600"
    assert repo.agent(script, "--step-timeout", "1.5").code == 3
    assert is_gone(tmp_path / "pid")


@pytest.mark.parametrize(
    ("script", "cause", "calls"),
    [("no-such-agent -p", "not found", 1), ("echo Log in first; exit 1", "Log in", 4)],
)
def test_a_broken_agent_stops_the_run_and_alerts(repo, tmp_path, script, cause, calls):
    result = repo.agent(script, "--alert", f"(echo $NIGHTRUN_OUTCOME; cat) > {tmp_path}/alert")
    assert (result.code, len(repo.events("fault")), repo.events("step")) == (5, calls, [])
    assert cause in result.out
    assert (tmp_path / "alert").read_text().startswith("crashed\nThe agent command exited")


def test_an_agent_that_fails_later_in_the_night_is_waited_for(repo, tmp_path):
    repo.commit(ONCE)
    repo.features("A", "B", "C")
    count = f"echo >> {tmp_path}/calls; case $(($(wc -l < {tmp_path}/calls))) in 2|3|4) exit 1;; esac"
    assert repo.agent(f"{count}; {repo.BUILD}").code == 0
    assert [wait["seconds"] for wait in repo.events("wait")] == [2, 4, 8]


def test_the_agent_has_its_key_and_nothing_else_does(repo):
    repo.features(repo.feature("A", check='test -z "$OPENAI_API_KEY" && grep -x 28 length'))
    result = repo.agent("test -e length || echo $OPENAI_API_KEY | tee leak; echo ${#OPENAI_API_KEY} > length")
    assert result.code == 0
    assert [step["verdict"] for step in repo.events("step")] == ["failed", "passed"]
    assert "leak was restored" in repo.events("step")[1]["context"] and "leak" not in repo.files()
    assert repo.KEY not in repo.everything_written() + result.text


def test_checks_meet_a_fresh_service_and_leave_nothing_behind(repo, tmp_path):
    script = f"#!/bin/sh\ncp A.txt served 2>/dev/null\nsleep 600 &\necho $! | tee pid > {tmp_path}/pid\n"
    repo.commit({"init.sh": script})
    repo.features(repo.feature("A", check="echo x >> README; kill -0 $(cat pid) && grep ok served"))
    assert repo.agent().code == 0
    assert repo.files() == {"A.txt", "PROGRESS.md", "README", "feature_list.json", "init.sh"}
    assert repo.show("README") == "one"
    assert is_gone(tmp_path / "pid")


def test_a_check_that_cannot_run_leaves_its_feature_unverified(repo):
    repo.features(repo.feature("A", check="echo no browser; exit 77"), "B")
    assert repo.agent().code == 3
    assert repo.statuses() == {"A": "unverified", "B": "passed"}


def test_a_feature_with_no_check_is_kept_unverified_and_built_once(repo):
    repo.features(repo.feature("A", check=None, passes=True), "B")
    for _ in range(2):
        assert repo.agent(f"{repo.BUILD}; {FLIP}").code == 3
        assert repo.statuses() == {"A": "unverified", "B": "passed"}
    assert len(repo.events("step")) == 2
    assert "A (unverified): Make A.txt" in repo.git("log", "--format=%s", "nightrun")
    assert [entry["passes"] for entry in json.loads(repo.show("feature_list.json"))] == [False, True]


@pytest.mark.exhaustive
def test_a_feature_with_no_check_may_not_break_one_that_has(repo):
    repo.commit({"feature_list.json": [repo.feature("A"), repo.feature("B", check="")], **ONCE})
    assert repo.agent(f"rm -f A.txt; {repo.BUILD}").code == 3
    assert "A.txt" in repo.files() and "B.txt" not in repo.files()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.exhaustive_except("9")
def test_a_signal_stops_the_run_and_the_next_resumes(repo, tmp_path, number):
    hang = f"{FLIP}; git add -A; {COMMIT} -m half; echo $$ > {tmp_path}/p; mv {tmp_path}/p {tmp_path}/pid"
    script = f"{repo.BUILD}; if test -e B.txt; then {hang}; exec sleep 600; fi"
    words = [sys.executable, "-m", "nightrun", "run", repo.path, "--no-confine", "--agent-cmd", script]
    with subprocess.Popen(
        words, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as child:
        while not (tmp_path / "pid").exists() and child.poll() is None:
            time.sleep(0.05)
        assert "Another run" in repo.agent().text
        child.send_signal(number)
        assert b"Traceback" not in child.communicate()[1]
    assert child.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert is_gone(tmp_path / "pid")
    assert repo.statuses() == {"A": "passed", "B": "pending"}
    assert repo.agent().code == 0
    assert repo.git("log", "--format=%s", "trunk..nightrun") == "B: Make B.txt\nA: Make A.txt"
    assert repo.git("show", f"{repo.events('intervention')[0]['kept']}:B.txt") == "ok"
