"""nightrun changes nothing of the user's, and commits nothing in their name that they did not write."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from nightrun.tools.runner import Runner

pytestmark = pytest.mark.slow


def command(repo, script, **variables):
    words = [sys.executable, "-m", "nightrun", "run", repo.path, "--no-confine", "--agent-cmd", script]
    return subprocess.run(words, env=os.environ | variables, capture_output=True)


def test_the_worktree_lies_outside_and_the_documented_paths_lead_to_the_run(repo):
    assert repo.agent().code == 0
    assert not repo.work.resolve().is_relative_to(repo.path)
    assert {"work", "state.json", "events.jsonl", "report.html"} <= {
        path.name for path in repo.home.iterdir()
    }
    assert not list(repo.path.rglob("A.txt")) and (repo.work / "A.txt").exists()


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_a_test_runner_that_follows_links_finds_only_the_users_tests(repo):
    repo.commit({"package.json": '{"scripts": {"test": "node --test"}}', "test/a.js": "console.log('RAN')"})
    assert "The agent's worktree is /" in repo.agent().out
    assert subprocess.check_output(["node", "--test"], cwd=repo.path, text=True).count("RAN") == 1


@pytest.mark.exhaustive
def test_cleaning_the_checkout_in_the_night_takes_neither_the_lock_nor_the_log(repo, tmp_path):
    second = f"'{sys.executable}' -m nightrun run --no-confine --agent-cmd true 2> {tmp_path}/second"
    script = f"test -e A.txt && (cd '{repo.path}'; git clean -qxfd -e untracked; {second}); {repo.BUILD}"
    assert repo.agent(script).code == 0
    assert "Another run is working" in (tmp_path / "second").read_text()
    assert len(repo.events("green")) == 2


@pytest.mark.sandbox
def test_the_agent_has_a_stash_refs_and_settings_of_its_own(repo):
    repo.git("stash", "-q")
    before = repo.git("for-each-ref")
    script = "git stash; git stash pop; git tag mine; git config core.hooksPath x; git log -1 trunk > seen"
    assert repo.agent(f"{script}; {repo.BUILD}").code == 0
    assert "staged" not in repo.files() and "A user's commit" in repo.show("seen")
    assert [line for line in repo.git("for-each-ref").split("\n") if "nightrun" not in line] == before.split(
        "\n"
    )


@pytest.mark.exhaustive
def test_another_branchs_commits_stay_out_of_the_night(repo):
    repo.agent(repo.BUILD, "--max-steps", "1")
    repo.git("switch", "-qc", "experiment")
    repo.commit({"private": ""})
    result = repo.agent()
    assert result.code == 2 and "git switch trunk" in result.text
    repo.git("switch", "-q", "trunk")
    assert repo.agent().code == 0 and "private" not in repo.files()


@pytest.mark.exhaustive
def test_a_sparse_checkout_and_required_signatures_do_not_stop_a_night(repo):
    repo.commit({"far/away": ""})
    repo.git("sparse-checkout", "set", "near")
    repo.git("config", "merge.verifySignatures", "true")
    script = f"test -e far/away && mkdir -p new && touch new/file && {repo.BUILD}"
    assert repo.agent(script, "--max-steps", "1").code == 4
    repo.commit({"later": ""})
    assert repo.agent(script).code == 0
    assert {"far/away", "new/file", "later"} <= repo.files()


def test_a_placeholder_for_a_key_rewrites_nothing(repo, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "placeholder")
    repo.commit({"A.txt": "<input placeholder=Name>", "feature_list.json": [repo.feature("A")]})
    text = "<input placeholder=Name><input placeholder=ok>"
    provider.script = [{"calls": [("write", {"path": "A.txt", "content": text}), ("finish", {})]}]
    assert repo.run(*provider.options()).code == 0
    assert repo.show("A.txt") == text


def test_a_key_that_the_user_committed_stays_as_it_is(repo):
    repo.commit({"A.txt": f"{repo.KEY}\n", "feature_list.json": [repo.feature("A")]})
    assert repo.agent("test -e once || echo [withheld] > A.txt; touch once; echo ok >> A.txt").code == 0
    assert repo.show("A.txt") == f"{repo.KEY}\nok"


def test_a_file_over_the_limit_is_refused_and_stored_nowhere(repo):
    repo.commit({"nightrun.toml": "max_file_mb = 1", "feature_list.json": [repo.feature("A")]})
    assert repo.agent(f"test -e A.txt || head -c 2000000 /dev/zero > dump; {repo.BUILD}").code == 0
    assert "dump was restored: its size is 2 MB" in repo.events("step")[0]["reason"]
    assert " 2000000" not in repo.git("cat-file", "--batch-all-objects", "--batch-check")


def test_endless_output_takes_little_disk_and_keeps_both_ends(tmp_path):
    script = "echo first; yes | head -c 30000000; echo last"
    program = (
        "import contextlib, pathlib, resource; from nightrun.tools.runner import Runner\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))\n"
        f"print(Runner(pathlib.Path()).job(contextlib.ExitStack()).run({script!r}, 600).output)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output.startswith("first") and output.endswith("last\n") and "[29996011 bytes cut" in output


def test_a_talkative_service_is_not_blocked_by_its_output(tmp_path):
    with ExitStack() as lifetime:
        job = Runner(tmp_path).job(lifetime)
        job.run("(until test -e go; do sleep 0.05; done; seq 200000; touch done) &", 60)
        assert job.run("touch go; until test -e done; do sleep 0.05; done", 60).exit_code == 0


def test_nothing_of_a_killed_night_writes_into_the_next(repo, tmp_path):
    # One keeps its environment, and is ended. The other hides, and is left with a folder that is gone.
    wait = f"touch {tmp_path}/two; until test -e {tmp_path}/go; do sleep 0.1; done"
    marked = f"setsid sh -c '{wait.replace('/two', '/one')}; touch {tmp_path}/alive' &"
    hidden = (
        f"env -i setsid sh -c '{wait}; touch stray \"$PWD/stray\"; touch {tmp_path}/tried' >/dev/null 2>&1 &"
    )
    ready = f"until test -e {tmp_path}/one -a -e {tmp_path}/two; do sleep 0.1; done"
    try:
        assert command(repo, f"{marked} {hidden} {ready}; kill -9 $PPID").returncode == -9
        script = f"touch {tmp_path}/go; until test -e {tmp_path}/tried; do sleep 0.1; done; {repo.BUILD}"
        assert repo.agent(script).code == 0
    finally:
        (tmp_path / "go").touch()
    assert "stray" not in repo.files() and not (tmp_path / "alive").exists()


@pytest.mark.exhaustive
def test_a_locale_that_is_not_utf8_garbles_nothing(repo):
    repo.features({"id": "A", "description": "显示总金额", "check": "grep 总 A.txt"})
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = command(repo, "grep 'Work on' > A.txt", **plain)
    assert done.returncode == 0, done.stderr
    assert repo.git("log", "-1", "--format=%s", "nightrun") == "A: 显示总金额"


@pytest.mark.exhaustive
def test_a_renamed_branch_is_left_alone_and_a_new_night_begins(repo):
    repo.agent(repo.BUILD, "--max-steps", "1")
    repo.git("switch", "-qc", "experiment")
    repo.commit({"private": ""})
    repo.git("branch", "-m", "nightrun", "first")
    first = repo.git("rev-parse", "first")
    assert repo.agent().code == 0
    assert "private" in repo.files() and repo.git("rev-parse", "first") == first
