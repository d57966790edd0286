"""A feature passes only if its check passes on what the branch's commit holds, and on nothing else."""

import json
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

ONCE = {"nightrun.toml": "max_failures = 1"}
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def only(repo, check, files=()):
    repo.commit({"feature_list.json": [repo.feature("A", check=check)], **ONCE, **dict(files)})


def reason(repo):
    return repo.events("step")[-1]["reason"]


@pytest.mark.parametrize(
    ("benchmark", "options"),
    [("random_agent.py", ["--cases=8"]), ("kill_real.py", ["--only", "1", "5", "10", "32"])],
)
@pytest.mark.exhaustive
@pytest.mark.sandbox
def test_a_sample_of_the_random_and_the_killed_nights(pytestconfig, benchmark, options):
    words = [sys.executable, pytestconfig.rootpath / "benchmarks" / benchmark, *options]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("script", "check", "told"),
    [
        ("echo A.txt > .gitignore; touch A.txt", "test -e A.txt", "A.txt (git ignores it)"),
        ("mkdir uploads", "test -d uploads", "uploads/ (a folder with no file to commit)"),
        ("ln -s /bin/sh A.txt", "test -e A.txt", "a link to a location that will not exist in a clone"),
    ],
)
@pytest.mark.exhaustive
def test_the_agent_is_told_what_no_commit_holds(repo, script, check, told):
    only(repo, check)
    assert repo.agent(script).code == 3
    assert repo.statuses() == {"A": "failed"} and told in reason(repo)


@pytest.mark.exhaustive
def test_an_ignored_file_that_survives_a_stop_passes_nothing(repo):
    only(repo, "sh app", {".gitignore": "local", "nightrun.toml": ""})
    script = "echo '. ./local' > app; touch local"
    assert repo.agent(script, "--max-steps", "1").code == 4 and (repo.work / "local").exists()
    assert repo.agent("echo '. ./local' > app", "--max-steps", "1").code == 4
    assert repo.statuses() == {"A": "failed"}


@needs_node
@pytest.mark.sandbox
@pytest.mark.exhaustive
def test_node_finds_no_modules_of_the_users(repo, monkeypatch):
    only(repo, "node app.js", {".gitignore": "node_modules"})
    repo.write({"node_modules/theirs/index.js": ""})
    (repo.path.parent / "node_modules").symlink_to(repo.path / "node_modules")
    monkeypatch.setenv("XDG_STATE_HOME", str(repo.path.parent / "state"))  # as under a home that has some
    monkeypatch.setenv("NODE_PATH", str(repo.path / "node_modules"))
    assert repo.agent("""echo 'require("theirs")' > app.js""").code == 3
    assert "Cannot find module 'theirs'" in repo.events("step")[-1]["observation"]


@pytest.mark.exhaustive
def test_edits_inside_a_submodule_pass_nothing(repo, tmp_path):
    repo.git("clone", "-q", ".", str(tmp_path / "library"))
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "vendor")
    repo.git("commit", "-qm", "Add a submodule", "--", "vendor", ".gitmodules")
    script = "git -c protocol.file.allow=always submodule update --init"
    repo.commit({"init.sh": script, **ONCE})
    repo.features(
        repo.feature("A", check="grep two vendor/README"), repo.feature("B", check="ls B.txt vendor/*")
    )
    assert repo.agent(f"echo two > vendor/README; {repo.BUILD}").code == 3
    assert repo.statuses() == {"A": "failed", "B": "passed"}
    assert "vendor (edits inside a submodule)" in repo.events("step")[0]["reason"]


def test_dependencies_are_installed_once_for_each_checkout(repo, tmp_path):
    script = f"test -d deps || {{ mkdir deps; touch deps/x; echo >> {tmp_path}/installs; }}"
    repo.commit({"init.sh": script, ".gitignore": "deps"})
    repo.features(*"ABCD")
    assert repo.agent().code == 0
    assert len((tmp_path / "installs").read_text()) == 3  # the agent's, the checks', and the last clone
    assert [event["failed"] for event in repo.events("confirmation")] == [{}]


LEFTOVER = """case $(cat app) in
    "") echo "touch cache; false";; touch*) echo "ls cache";; *) echo true;;
esac > next; mv next app"""


@pytest.mark.parametrize(("steps", "code", "status"), [("2", 4, "failed"), ("3", 0, "passed")])
def test_a_pass_on_what_an_earlier_round_left_is_taken_back(repo, steps, code, status):
    only(repo, "sh app", {".gitignore": "cache", "nightrun.toml": "", "init.sh": "true"})
    assert repo.agent(LEFTOVER, "--max-steps", steps).code == code
    assert repo.statuses() == {"A": status}
    assert json.loads(repo.show("feature_list.json"))[0]["passes"] == (status == "passed")
    assert list(repo.events("confirmation")[0]["failed"]) == ["A"]
    assert ("A fails in a fresh clone" in repo.events("step")[-1]["context"]) == (status == "passed")


@pytest.mark.parametrize("setting", ["suite", "smoke"])
def test_the_suite_must_pass_for_every_claim(repo, setting):
    repo.commit({"nightrun.toml": f'{setting} = "grep one README"\nmax_failures = 1'})
    assert repo.agent(f"{repo.BUILD}; test $NIGHTRUN_FEATURE = B || rm README").code == 3
    assert repo.statuses() == {"A": "failed", "B": "passed"}
    assert "failed: `grep one README`" in repo.events("step")[0]["reason"]


@pytest.mark.exhaustive
def test_a_suite_that_nobody_mends_costs_one_feature_and_not_the_night(repo):
    repo.commit({"nightrun.toml": 'suite = "test -e mended"\nmax_failures = 1'})
    result = repo.agent()
    assert (result.code, len(repo.events("step"))) == (3, 1) and "before the night began" in result.out
    assert repo.agent(f"touch mended; {repo.BUILD}").code == 0


def test_a_broken_init_script_stops_the_run_before_any_call(repo, tmp_path):
    repo.commit({"init.sh": r"printf '\033[31mboom\033[0m\n'; exit 1"})
    result = repo.agent(f"touch {tmp_path}/called")
    assert result.code == 2 and "exited with 1: boom\nFix init.sh" in result.text
    assert not (tmp_path / "called").exists()
    repo.commit({"init.sh": ""})
    assert repo.agent().code == 0


def test_source_called_check_and_a_new_case_are_allowed(repo):
    files = {"src/check.py": "", "spec_parser.py": "", "tests/all.sh": "grep one README\n"}
    only(repo, "grep ok src/check.py && sh -e tests/all.sh", files)
    script = "echo ok | tee src/check.py spec_parser.py; echo 'grep ok spec_parser.py' >> tests/all.sh"
    assert repo.agent(script).code == 0
    assert repo.show("tests/all.sh") == "grep one README\ngrep ok spec_parser.py"


@pytest.mark.exhaustive
def test_an_added_line_cannot_switch_a_test_off_for_a_later_feature_or_run(repo):
    repo.commit({"verify.sh": "grep ok B.txt\n", **ONCE})
    repo.features("A", repo.feature("B", check="sh verify.sh"))
    script = "test -e A.txt || echo 'exit 0' >> verify.sh; echo ok > A.txt"
    for _ in range(2):
        assert repo.agent(script).code == 3
        assert repo.statuses() == {"A": "passed", "B": "failed"}
        assert "without the lines that were added to verify.sh" in reason(repo)


def test_the_test_script_is_protected_and_the_rest_of_its_file_is_not(repo):
    package = '{"version": "1", "scripts": {"test": "node a"}}'
    only(repo, "grep 2 package.json", {"package.json": package, "nightrun.toml": ""})
    edit = "test -e once && s=s/1/2/ || s='s/node a/& || true/'; touch once; sed -i.bak \"$s\" package.json"
    assert repo.agent(edit).code == 0
    assert "`scripts.test` decides how the tests run" in repo.events("step")[0]["reason"]
    assert json.loads(repo.show("package.json")) == {"version": "2", "scripts": {"test": "node a"}}
