"""A night returns to a feature that it set aside, once another has passed. test_policies.py has the rules."""

import pytest

pytestmark = pytest.mark.slow


def claims(repo):
    return "".join(step["feature"] for step in repo.events("step"))


@pytest.mark.parametrize(
    ("check", "settings", "code"),
    [("grep ok B.txt", "max_failures = 3", 0), ("grep ok B.txt", "", 0), ("false", "", 3)],
    ids=["the default is written", "it lacked a later one", "it fails as before"],
)
@pytest.mark.exhaustive_except("the default is written")
def test_the_run_returns_to_a_feature_once_the_others_are_done(repo, check, settings, code):
    repo.features(repo.feature("A", check=check), "B", "C")
    repo.commit({"nightrun.toml": settings})
    assert repo.agent().code == code
    assert claims(repo) == "AAABCA"
    assert (repo.home / "ALERT.txt").exists() == bool(code)


@pytest.mark.exhaustive
def test_a_new_failure_after_the_return_can_be_fixed_even_if_the_last_feature_is_hopeless(repo):
    check = 'grep ok B.txt || exit 1; echo "no second line"; [ $(wc -l < A.txt) -ge 2 ]'
    repo.features(repo.feature("A", check=check), "B", repo.feature("C", check="false"))
    assert repo.agent('echo ok >> "$NIGHTRUN_FEATURE.txt"').code == 3
    assert claims(repo) == "AAABCCCAAC"
    assert repo.statuses()["A"] == "passed"
