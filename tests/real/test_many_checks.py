"""Checks that are flaky or slow, and regressions that are found late."""

import importlib
import json

import pytest

from nightrun.disk.confirmed import unconfirmed
from nightrun.disk.state import load_state

pytestmark = pytest.mark.slow

NO_TIME = {"nightrun.toml": "regression_seconds = 0"}


@pytest.fixture
def benchmark(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "benchmarks")
    return importlib.import_module("many_checks")


def verdicts(repo):
    return [(step["feature"], step["verdict"]) for step in repo.events("step")]


def failing_at(counter, *runs):
    """The end of a check that fails in these of its runs, counted from 1."""
    return f"echo >> {counter} && case $(($(wc -l < {counter}))) in {'|'.join(map(str, runs))}) false; esac"


@pytest.mark.exhaustive
def test_a_sample_of_the_flaky_nights(benchmark):
    [(line, met)] = benchmark.flaky(features=7, seeds=1)
    assert met and "7 of 7 in 7 calls" in line and "with 0 checks" not in line


@pytest.mark.exhaustive
def test_each_feature_of_a_long_list_costs_the_same(benchmark):
    night = benchmark.Night(11, seconds=5)
    assert len(benchmark.passed(night.run())) == 11
    # As the run begins, at its claim and in the sweep; and at most six earlier checks at each claim.
    assert night.check_runs == 3 * 11 + sum(min(earlier, 6) for earlier in range(11))


def test_a_flaky_check_is_named_once_and_costs_no_call(repo, tmp_path):
    # Its own claim, B's claim and the sweep each meet one failure.
    repo.features(repo.feature("A", check=f"grep ok A.txt && {failing_at(tmp_path / 'n', 1, 5, 8)}"), "B")
    assert repo.agent().code == 0
    assert verdicts(repo) == [("A", "passed"), ("B", "passed")]
    assert [event["feature"] for event in repo.events("flaky")] == ["A"]
    assert len((tmp_path / "n").read_text()) == 10


def test_work_that_is_right_only_now_and_then_is_not_run_until_it_passes(repo, tmp_path):
    repo.commit({"nightrun.toml": "max_failures = 1"})
    repo.features(repo.feature("A", check=f"grep ok A.txt && {failing_at(tmp_path / 'n', 1, 3)}"))
    assert repo.agent().code == 3
    assert "It passed in 1 of 3 runs" in repo.events("step")[0]["reason"]


@pytest.mark.exhaustive
def test_a_check_that_fails_without_the_new_work_costs_only_its_own_feature(repo, tmp_path):
    (outside := tmp_path / "outside").touch()
    repo.commit({"nightrun.toml": "max_failures = 1"})
    repo.features(repo.feature("A", check=f"grep ok A.txt && ls {outside}"), "B")
    assert repo.agent(f"{repo.BUILD}; test $NIGHTRUN_FEATURE = A || rm {outside}").code == 3
    assert verdicts(repo) == [("A", "passed"), ("B", "passed"), ("A", "failed")]
    assert repo.statuses() == {"A": "failed", "B": "passed"}
    assert "something outside the repository may have changed" in repo.events("step")[2]["context"]
    assert [entry["passes"] for entry in json.loads(repo.show("feature_list.json"))] == [False, True]


def test_a_suite_that_begins_to_fail_without_the_new_work_halts_the_run(repo, tmp_path):
    (outside := tmp_path / "outside").touch()
    repo.commit({"nightrun.toml": f'suite = "ls {outside}"\nmax_failures = 1'})
    result = repo.agent(f"{repo.BUILD}; rm {outside}")
    assert (result.code, len(repo.events("step"))) == (3, 1)
    assert "The suite now fails even without the agent's changes" in result.out


def test_the_sweep_traces_a_regression_and_the_agent_is_told_its_commit(repo, tmp_path):
    repo.commit(NO_TIME)
    repo.features(*"ABC")
    copy = f"cp -R '{repo.path}/.git/nightrun' {tmp_path}/killed"
    assert repo.agent(f"{repo.BUILD}; case $NIGHTRUN_FEATURE in B) : > A.txt;; C) {copy}; esac").code == 0
    assert verdicts(repo) == [(name, "passed") for name in "ABCA"]
    culprit = repo.events("green")[1]["commit"][:7]
    assert f"It broke at commit {culprit} (B: Make B.txt)" in repo.events("step")[-1]["context"]
    assert unconfirmed(tmp_path / "killed", load_state(tmp_path / "killed")) == {"B"}


@pytest.mark.exhaustive
def test_a_person_is_told_the_commit_if_the_agent_cannot_mend_it(repo):
    repo.commit({"nightrun.toml": "regression_seconds = 0\nmax_failures = 1"})
    assert repo.agent(f"{repo.BUILD}; test ! -e B.txt || : > A.txt").code == 3
    assert (
        f"It broke at commit {repo.events('green')[1]['commit'][:7]}" in (repo.home / "ALERT.txt").read_text()
    )


@pytest.mark.exhaustive
def test_a_regression_is_found_when_its_turn_comes(benchmark):
    agent = f"{benchmark.RIGHT}; test $NIGHTRUN_FEATURE != F3 || : > F2"
    night = benchmark.Night(5, agent, {"regression_seconds": 5}, seconds=5, watched=True)
    morning = night.run()
    assert benchmark.how_found(morning, "F3", "F2") == ("after step 4, and traced to its commit", True)
    assert [step["feature"] for step in morning.of_kind("step")] == ["F1", "F2", "F3", "F4", "F2", "F5"]
    assert len(benchmark.passed(morning)) == 5 and not night.false_passes


@pytest.mark.exhaustive
def test_a_run_that_is_out_of_steps_sweeps_too_and_the_next_one_knows_why(repo):
    repo.commit(NO_TIME)
    assert repo.agent(f"rm -f A.txt; {repo.BUILD}", "--max-steps", "2").code == 4
    assert repo.statuses() == {"A": "failed", "B": "passed"}
    assert repo.agent().code == 0
    assert "It broke at commit" in repo.events("step")[-1]["context"]


@pytest.mark.exhaustive
def test_two_features_do_not_break_each_other_until_morning(repo):
    repo.commit(NO_TIME)
    assert repo.agent(f"rm -f ?.txt; {repo.BUILD}").code == 3
    assert repo.statuses() == {"A": "failed", "B": "passed"} and len(repo.events("step")) == 6


@pytest.mark.exhaustive
def test_a_kill_leaves_a_pass_on_a_leftover_unconfirmed(repo, tmp_path):
    repo.commit({".gitignore": "cache", "init.sh": "true"})
    repo.features(repo.feature("A", check="sh app"), "B")
    script = f"""case $(cat app) in
        "") echo "touch cache; false" > app;;
        touch*) echo "ls cache" > app;;
        *) cp -R '{repo.path}/.git/nightrun' {tmp_path}/killed;;
    esac"""
    assert repo.agent(script, "--max-steps", "3").code == 4
    state = load_state(tmp_path / "killed")
    assert state.features[0].passes and unconfirmed(tmp_path / "killed", state) == {"A"}


def test_a_small_checkout_with_nothing_to_install_keeps_no_leftover(repo):
    repo.commit({".gitignore": "cache", "init.sh": "#!/bin/sh\nset -e\n# Nothing yet.\n"})
    repo.features(repo.feature("A", check="sh app"))
    script = 'if test -e app; then echo "ls cache"; else echo "touch cache; false"; fi > next; mv next app'
    assert repo.agent(script, "--max-steps", "2").code == 4
    assert verdicts(repo) == [("A", "failed")] * 2
