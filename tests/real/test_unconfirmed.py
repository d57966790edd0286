"""The branch moves only to commits that a fresh clone has agreed to, and a kill loses no work."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from nightrun.real import regressions, shutdown

pytestmark = pytest.mark.slow
exhaustive = pytest.mark.exhaustive

# With a command in init.sh, the checks' checkout is kept between claims. So no claim is confirmed at once.
KEPT = {"init.sh": "true", ".gitignore": "build/\n"}


def flagged(repo):
    return {entry["id"] for entry in json.loads(repo.show("feature_list.json")) if entry["passes"]}


def refs(repo):
    return repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/nightrun/unconfirmed*").split()


def killed_at(repo, name, script="", unless="false"):
    """Run a night whose agent builds every feature until it gets `name`, and then kills the night."""
    kill = (
        f"test $NIGHTRUN_FEATURE != {name} || {unless} || {{ kill -9 $(cat '{repo.path}.pid'); sleep 60; }}"
    )
    night = [sys.executable, "-m", "nightrun", "run", repo.path, "--no-confine", "--agent-cmd"]
    words = [
        "sh",
        "-c",
        'echo $$ > "$0.pid"; exec "$@"',
        repo.path,
        *night,
        f"{kill}; {repo.BUILD}; {script}",
    ]
    assert subprocess.run(words, capture_output=True).returncode == -9


@pytest.fixture
def killed(repo):
    """A has passed, and waits for a fresh clone."""
    repo.commit(KEPT)
    killed_at(repo, "B")
    assert repo.statuses() == {"A": "unconfirmed", "B": "pending"}
    return repo


def test_a_kill_leaves_no_false_flag_and_loses_no_work(repo, nightrun):
    """B's check passes only on a file that an earlier round left."""
    repo.commit(KEPT | {"init.sh": "mkdir -p build; test -f A.txt -a ! -f B.txt && touch build/x; true"})
    repo.features("A", repo.feature("B", check="test -f B.txt -a -f build/x"), "C")
    killed_at(repo, "C")
    assert not flagged(repo) and "A.txt" not in repo.files()
    assert repo.statuses() == {"A": "unconfirmed", "B": "unconfirmed", "C": "pending"}
    assert (
        "nightrun/unconfirmed" in nightrun("report", repo.path).text + (repo.home / "report.html").read_text()
    )
    repo.git("gc", "-q", "--prune=now")
    repo.git("fsck")
    assert "nightrun/unconfirmed" in nightrun("clean", repo.path).text

    assert repo.agent("true", "--max-steps", "1").code == 4
    assert flagged(repo) == {"A"} and {"A.txt", "B.txt"} <= repo.files() and not refs(repo)
    assert repo.git("-C", str(repo.work), "branch", "--show-current") == "nightrun"


@exhaustive
def test_work_that_breaks_an_earlier_feature_unseen_stays_off_the_branch(repo):
    repo.commit({"nightrun.toml": "regression_seconds = 0"})
    repo.features("A", "B", "C")
    killed_at(repo, "C", "test $NIGHTRUN_FEATURE = A || echo no > A.txt")
    assert flagged(repo) == {"A"} and repo.show("A.txt") == "ok"
    assert repo.statuses() == {"A": "passed", "B": "unconfirmed", "C": "pending"}
    assert repo.agent().code == 0 and repo.show("A.txt") == "ok"


@exhaustive
@pytest.mark.sandbox
def test_a_pass_that_unconfirmed_work_broke_is_not_blamed_on_the_sandbox(repo, monkeypatch):
    monkeypatch.setenv("WITHHELD_VARIABLE", "1")
    repo.commit({"nightrun.toml": "regression_seconds = 0"})
    repo.features(repo.feature("A", check="grep ok A.txt || ! echo needs WITHHELD_VARIABLE"), "B", "C")
    killed_at(repo, "C", "test $NIGHTRUN_FEATURE = A || echo no > A.txt")
    assert repo.statuses() == {"A": "passed", "B": "unconfirmed", "C": "pending"}
    assert repo.agent().code == 0 and flagged(repo) == {"A", "B", "C"}


@exhaustive
def test_a_rejection_after_a_kill_is_not_blamed_for_the_nights_regression(repo):
    repo.commit({"nightrun.toml": "regression_seconds = 0"})
    repo.features(*"ABCD")
    killed_at(repo, "D", "test $NIGHTRUN_FEATURE != C || echo no > A.txt")
    result = repo.command("reject", "B", repo.path)
    assert (
        result.code == 0 and "(C: Make C.txt)" in result.text and "without the work of B" not in result.text
    )
    assert flagged(repo) == {"C"} and not refs(repo)


@exhaustive
def test_a_proposal_accepted_after_a_kill_is_not_blamed_for_the_nights_regression(repo):
    repo.commit({"nightrun.toml": "regression_seconds = 0", "tests/u.sh": "false"})
    repo.features(repo.feature("U", check="sh tests/u.sh"), *"ACD")
    propose = "test $NIGHTRUN_FEATURE != U || { echo true > tests/u.sh; echo PROPOSAL: it is wrong; }"
    killed_at(repo, "D", f"{propose}; test $NIGHTRUN_FEATURE != C || echo no > A.txt")
    result = repo.command("accept", "U", repo.path)
    assert result.code == 0 and "(C: Make C.txt)" in result.text and "U passes" in result.text
    assert flagged(repo) == {"U", "C"} and not refs(repo)


@exhaustive
def test_a_proposal_declined_after_a_kill_is_not_called_rejected_work(repo):
    repo.commit({"tests/u.sh": "false"})
    repo.features(repo.feature("U", check="sh tests/u.sh"), "D")
    killed_at(repo, "D", "echo true > tests/u.sh; echo PROPOSAL: it is wrong")
    assert repo.command("decline", "U", repo.path).code == 0
    assert "You accepted or declined a proposal" in repo.command("status", repo.path).out


def follow(repo, printed):
    """Run the printed commands in order. A run prints new ones, and those are followed too."""
    for line in re.findall(r"(?m)^ +.*nightrun ((?:merge|run|clean) .*)$", printed):
        words = [word for word in shlex.split(line) if word != "--no-confine"]
        if words[0] == "run" and set(repo.statuses().values()) == {"passed"}:
            continue
        result = repo.command(*words)
        assert result.code in (0, 4), result.text
        if words[0] == "run":
            return follow(repo, result.out)


@exhaustive
@pytest.mark.parametrize("stop", ["KILL", "INT", "max_usd"])
def test_the_printed_advice_gets_all_paid_work_merged(repo, provider, tmp_path, monkeypatch, stop):
    """The night stops with A passed. After a signal, no fresh clone has confirmed it."""
    repo.git("reset", "-q", "--hard")
    repo.git("config", "user.name", "User")
    repo.git("config", "user.email", "user@example.invalid")
    repo.commit(KEPT)
    once = f"test $NIGHTRUN_FEATURE != B || ! mkdir {tmp_path}/once"
    if stop == "KILL":
        killed_at(repo, "B", unless=f"! mkdir {tmp_path}/once")
        printed = repo.command("report", repo.path).out
    elif stop == "INT":
        monkeypatch.setattr(shutdown, "HURRIED_SECONDS", 0)
        printed = repo.agent(f"{once} || {{ kill -INT {os.getpid()}; sleep 60; }}; {repo.BUILD}").out
    else:

        def costly(request):
            (call, finish) = provider.builds(request)["calls"]
            calls = [{"name": name, "arguments": json.dumps(given)} for name, given in (call, finish)]
            message = {"tool_calls": [{"id": "t", "type": "function", "function": each} for each in calls]}
            usage = {"prompt_tokens": 100_000, "completion_tokens": 0}
            return 200, {"choices": [{"message": message}], "usage": usage}, {}

        provider.script = [costly]
        model = ("--model", "openai:claude-sonnet-4-5", "--base-url", provider.url)
        printed = repo.run(*model, "--max-usd", "0.2").out
    assert repo.statuses() == {"A": "passed" if stop == "max_usd" else "unconfirmed", "B": "pending"}
    (paid,) = (green["commit"] for green in repo.events("green"))
    follow(repo, printed)
    assert paid in repo.git("rev-list", "trunk") and (repo.path / "B.txt").exists()
    assert not repo.git("for-each-ref", "refs/nightrun", "refs/heads/nightrun")


@exhaustive
def test_a_long_night_confirms_its_work_now_and_then(repo, monkeypatch):
    repo.commit(KEPT)
    monkeypatch.setattr(regressions, "CONFIRM_EVERY_SECONDS", 0)
    look = f"git -C '{repo.path}' ls-tree --name-only nightrun > seen-by-$NIGHTRUN_FEATURE"
    assert repo.agent(f"{look}; {repo.BUILD}").code == 0
    assert "A.txt" in repo.show("seen-by-B")


@exhaustive
def test_a_branch_that_the_user_has_checked_out_is_not_moved(repo, tmp_path):
    look = tmp_path / "look"
    result = repo.agent(f"git -C '{repo.path}' worktree add -q {look} nightrun; {repo.BUILD}")
    assert result.code == 3 and "could not be updated" in result.text
    assert not repo.git("-C", str(look), "status", "--short") and not flagged(repo)
    repo.git("worktree", "remove", str(look))
    assert repo.agent("false").code == 0 and flagged(repo) == {"A", "B"}


@exhaustive
@pytest.mark.parametrize("name", ["mine.txt", "A.txt"])
def test_a_commit_on_the_branch_after_a_kill_is_kept(killed, tmp_path, name):
    killed.git("worktree", "add", "-q", str(look := tmp_path / "look"), "nightrun")
    (look / name).write_text("mine\n")
    killed.git("-C", str(look), "add", name)
    killed.git("-C", str(look), "commit", "-qm", "Mine")
    killed.git("worktree", "remove", str(look))
    result = killed.agent()
    assert result.code == 0 and "Mine" in killed.git("log", "--format=%s", "nightrun")
    conflicts = name == "A.txt"
    assert [green["feature"] for green in killed.events("green")] == list("AAB" if conflicts else "AB")
    assert len(refs(killed)) == conflicts and ("The work is saved as" in result.text) == conflicts


@exhaustive
def test_deleting_the_branch_after_a_kill_starts_anew_and_keeps_the_work(killed):
    killed.git("branch", "-D", "nightrun")
    result = killed.agent("true", "--max-steps", "1")
    (kept,) = refs(killed)
    assert f"git log -p nightrun/{kept}" in result.text and "A.txt" not in killed.files()
    assert killed.git("show", f"nightrun/{kept}:A.txt") == "ok"


@exhaustive
def test_work_that_conflicts_with_the_users_is_confirmed_so_that_they_can_resolve_it(killed):
    killed.commit({"A.txt": "mine\n"})
    result = killed.agent()
    assert result.code == 2 and "conflict" in result.text
    assert flagged(killed) == {"A"} and killed.statuses()["A"] == "passed" and not refs(killed)


@exhaustive
def test_a_persons_edit_reaches_the_branch_only_with_true_flags(repo):
    repo.agent()
    (repo.work / "A.txt").write_text("no\n")
    (repo.work / "init.sh").write_text("false\n")
    assert repo.agent().code == 2
    assert repo.show("A.txt") == "ok" and repo.git("show", "nightrun/unconfirmed:A.txt") == "no"
    repo.git("-C", str(repo.work), "rm", "-q", "init.sh")
    repo.git("-C", str(repo.work), "commit", "-qm", "By hand")
    assert repo.agent("true", "--max-steps", "1").code == 4
    assert repo.show("A.txt") == "no" and flagged(repo) == {"B"}
