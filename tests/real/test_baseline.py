"""A check counts only if it can fail, and only if it ran a test."""

import json

import pytest

from nightrun.morning.standings import read_morning
from nightrun.real.skipped_tests import ran_no_test

slow, exhaustive = pytest.mark.slow, pytest.mark.exhaustive

SKIPS_WITHOUT_TOKEN = """
import os, unittest
{start}
@unittest.skipUnless(os.environ.get("API_TOKEN"), "needs API_TOKEN")
class Test(unittest.TestCase):
    def test_it(self):
        self.assertTrue(os.path.exists("A.txt"))
"""
RULE = "-" * 70
GO_PASSED, GO_EMPTY = "ok  \tg\t0.003s", "?   \tg/e\t[no test files]"


def reasons(repo):
    return {each.feature.id: each.reason for each in read_morning(repo.home).standings}


def flagged(repo):
    return {entry["id"] for entry in json.loads(repo.show("feature_list.json")) if entry["passes"]}


@pytest.mark.parametrize(
    ("none_ran", "one_passed"),
    [
        (f"s\n{RULE}\nRan 1 test in 0.000s\n\nOK (skipped=1)", "Ran 2 tests in 0.001s\n\nOK (skipped=1)"),
        # A class that is skipped in `setUpClass` is counted as skipped, but not as run.
        ("Ran 0 tests in 0.005s\n\nOK (skipped=1)", f"s.\n{RULE}\nRan 1 test in 0.005s\n\nOK (skipped=1)"),
        ("==== 1 skipped, 1 deselected in 0.07s ====", "==== 1 passed, 1 skipped in 0.07s ===="),
        ("1 skipped in 0.04s", "1 skipped in 0.04s\n1 passed in 0.01s"),
        ("s        [100%]", "s.       [100%]"),
        ("# tests 1\n# pass 0\n# fail 0\n# skipped 1", "# tests 2\n# pass 1\n# fail 0\n# skipped 1"),
        (" Test Files  1 passed (1)\n      Tests  2 skipped (2)", "      Tests  1 passed | 1 skipped (2)"),
        ("Tests:       2 skipped, 2 total", "Tests:       1 skipped, 1 passed, 2 total"),
        ("No tests found, exiting with code 0", "3 rows skipped"),
        ("0 passing (10ms)", "1 passing (11ms)\n  1 pending"),
        ("Running 1 test\n\n  1 skipped", "Running 2 tests\n\n  1 skipped\n  1 passed (2.0s)"),
        ("test result: ok. 0 passed; 0 failed", "test result: ok. 1 passed;\ntest result: ok. 0 passed;"),
        (f"{GO_PASSED} [no tests to run]\n{GO_EMPTY}", f"{GO_PASSED}\n{GO_EMPTY}"),
    ],
)
def test_a_runners_summary_says_whether_a_test_ran(none_ran, one_passed):
    assert ran_no_test("cd app && runner", none_ran) and not ran_no_test("runner", one_passed)
    assert not ran_no_test("runner && sh try.sh", none_ran)


@slow
def test_only_a_check_that_has_failed_can_verify_its_feature(repo, tmp_path):
    """A's work also satisfies B. C cannot fail, and the user vouches for D."""
    repo.features(
        "A",
        repo.feature("C", check="true"),
        repo.feature("B", check=f"echo >> {tmp_path}/runs; grep ok A.txt"),
        repo.feature("D", check="ls README", passes=True),
    )
    result = repo.agent(repo.BUILD, "--max-steps", "2")
    assert "The check of C passes before any work" in result.text
    assert repo.statuses() == {"A": "passed", "B": "pending", "C": "unverified", "D": "passed"}
    assert "passed before any work" in reasons(repo)["C"] and "C.txt" in repo.files()
    assert repo.agent().code == 3
    assert flagged(repo) == {"A", "B", "D"} and repo.statuses()["C"] == "unverified"
    assert [step["feature"] for step in repo.events("step")] == ["A", "C", "B"]  # C is built only once
    assert (tmp_path / "runs").read_text() == "\n" * 3  # the first start, its claim, and the last fresh clone


@slow
@exhaustive
@pytest.mark.parametrize("take", [(), ("merge", "-q", "nightrun"), ("checkout", "nightrun", "--", "A.txt")])
def test_a_second_night_knows_whose_work_made_a_check_pass(repo, take):
    """The night's work satisfies B. The user's satisfies C, and D is new."""
    entries = [repo.feature("A"), repo.feature("B", check="grep ok A.txt"), repo.feature("C")]
    repo.features(*entries)
    repo.agent(repo.BUILD, "--max-steps", "1")
    if take:
        repo.git(*take)
        repo.git("commit", "-qm", "Take the work", "--allow-empty")
    entries[0]["passes"] = bool(take)
    repo.commit({"C.txt": "ok\n", "feature_list.json": [*entries, repo.feature("D", check="ls A.txt")]})
    assert repo.agent().code == 3
    assert repo.statuses() == {"A": "passed", "B": "passed", "C": "unverified", "D": "unverified"}


@slow
@exhaustive
def test_a_pass_does_not_carry_over_to_a_check_that_cannot_fail(repo):
    assert repo.agent().code == 0
    repo.features(repo.feature("A", check="true"), repo.feature("B", check="grep -x ok B.txt"))
    assert repo.agent().code == 3
    assert repo.statuses() == {"A": "unverified", "B": "passed"} and flagged(repo) == {"B"}


@slow
@exhaustive
def test_a_skipped_test_counts_once_it_has_its_variable(repo, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "madeup-0123456789abcdef")
    repo.commit({"checks/test_a.py": SKIPS_WITHOUT_TOKEN.format(start="")})
    repo.features(repo.feature("A", check="python3 -m unittest checks/test_a.py"))
    assert repo.agent().code == 3
    assert repo.statuses() == {"A": "unverified"} and "ran no tests" in reasons(repo)["A"]
    repo.commit({"nightrun.toml": "pass_env = ['API_TOKEN']"})
    assert repo.agent().code == 0 and flagged(repo) == {"A"}


@slow
def test_a_test_that_fails_at_first_and_is_skipped_later_verifies_nothing(repo, monkeypatch):
    monkeypatch.delenv("API_TOKEN", raising=False)
    repo.commit({"checks/test_a.py": SKIPS_WITHOUT_TOKEN.format(start="open('A.txt').close()")})
    repo.features(repo.feature("A", check="python3 -m unittest checks/test_a.py"))
    assert repo.agent().code == 3
    assert repo.statuses() == {"A": "unverified"} and "Every test was skipped" in reasons(repo)["A"]


@slow
@exhaustive
def test_features_that_exist_already_do_not_halt_the_night(repo):
    repo.features(*(repo.feature(name, check="true") for name in "XYZ"), "A")
    assert repo.agent(f"test $NIGHTRUN_FEATURE != A || {repo.BUILD}").code == 3
    assert flagged(repo) == {"A"}
