"""A feature is kept while its failures change, and taken up again after another has passed."""

import pytest

pytestmark = pytest.mark.slow

COUNTS_DOWN = 'n=$(wc -l < A.txt); echo "$((4 - n)) failed in 0.${n}s"; [ $n -ge 4 ]'


def claims(repo):
    return "".join(step["feature"] for step in repo.events("step"))


@pytest.mark.parametrize(
    ("check", "settings", "expected", "code"),
    [
        (COUNTS_DOWN, "", "AAAA", 0),
        (COUNTS_DOWN, "max_failures = 3", "AAA", 3),
        ('n=$(wc -l < A.txt); echo "1 failed in 0.$((n))s, pid $((4000 + n))"; false', "", "AAA", 3),
        ('echo "case $(($(wc -l < A.txt) % 2)) failed"; false', "", "AAAA", 3),
        ('echo "case $(wc -l < A.txt) failed"; false', "", "A" * 10, 3),
    ],
    ids=["progress", "the user's limit", "noise", "to and fro", "never the same"],
)
@pytest.mark.exhaustive_except("progress", "noise")
def test_only_a_failure_that_came_before_counts(repo, check, settings, expected, code):
    repo.features(repo.feature("A", check=check))
    repo.commit({"nightrun.toml": settings})
    assert repo.agent("echo more >> A.txt").code == code
    assert claims(repo) == expected


@pytest.mark.parametrize(
    ("check", "settings", "expected", "code"),
    [
        ("grep ok B.txt", "", "AAABCA", 0),
        ("grep ok B.txt", "max_failures = 3", "AAABC", 3),
        ("false", "", "AAABCA", 3),
    ],
    ids=["it lacked a later one", "the user's limit", "it fails as before"],
)
@pytest.mark.exhaustive_except("it lacked a later one")
def test_the_run_returns_to_a_feature_once_the_others_are_done(repo, check, settings, expected, code):
    repo.features(repo.feature("A", check=check), "B", "C")
    repo.commit({"nightrun.toml": settings})
    assert repo.agent().code == code
    assert claims(repo) == expected
    assert (repo.home / "ALERT.txt").exists() == bool(code)


def test_a_new_failure_after_the_return_can_be_mended_even_if_the_last_feature_is_hopeless(repo):
    check = 'grep ok B.txt || exit 1; echo "no second line"; [ $(wc -l < A.txt) -ge 2 ]'
    repo.features(repo.feature("A", check=check), "B", repo.feature("C", check="false"))
    assert repo.agent('echo ok >> "$NIGHTRUN_FEATURE.txt"').code == 3
    assert claims(repo) == "AAABCCCAAC"
    assert repo.statuses()["A"] == "passed"
