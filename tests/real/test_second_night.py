"""A second night, after each of the usual ways to take the first one's work."""

import json

import pytest

pytestmark = pytest.mark.slow


def plain(repo):
    repo.git("merge", "-q", "--no-edit", "nightrun")


def squash(repo):
    repo.git("merge", "-q", "--squash", "nightrun")
    repo.git("commit", "-qm", "The night's work")


def squash_with_edits(repo):
    repo.git("merge", "-q", "--squash", "nightrun")
    repo.write({"B.txt": "ok, as I would have it\n"})
    repo.git("commit", "-qam", "The night's work")


def rebase(repo):
    repo.git("cherry-pick", "HEAD..nightrun")


def squash_and_delete(repo):
    squash(repo)
    repo.git("worktree", "remove", repo.work.resolve())
    repo.git("branch", "-D", "nightrun")


@pytest.fixture
def repo(repo):
    repo.git("commit", "-qam", "Work in progress")  # git merges into no checkout with staged changes
    return repo


def built(repo):
    return [event["feature"] for event in repo.events("step")]


@pytest.mark.parametrize("take", [plain, squash, rebase, squash_and_delete])
@pytest.mark.exhaustive_except("squash")
def test_a_second_night_builds_only_what_is_new(repo, take):
    assert repo.agent().code == 0
    repo.commit({"by day": "mine\n"})
    take(repo)
    repo.commit({"A.txt": "ok, touched up\n"})
    repo.features(*json.loads((repo.path / "feature_list.json").read_text()), "C")
    result = repo.agent()
    assert result.code == 0 and "no longer exists" not in result.text
    assert built(repo) == ["A", "B", "C"]
    subjects = repo.git("log", "--format=%s", "HEAD..nightrun").split("\n")
    assert [subject for subject in subjects if ": " in subject] == ["C: Make C.txt"]
    repo.git("merge", "-q", "--ff-only", "nightrun")
    assert (repo.path / "A.txt").read_text() == "ok, touched up\n"
    assert all(entry["passes"] for entry in json.loads((repo.path / "feature_list.json").read_text()))


@pytest.mark.exhaustive
def test_a_squash_with_edits_is_not_guessed_at_and_the_advice_keeps_the_branch(repo):
    repo.agent()
    tip = repo.git("rev-parse", "nightrun")
    squash_with_edits(repo)
    refused = repo.agent()
    assert refused.code == 2 and "conflict" in refused.text and "git branch -m nightrun NAME" in refused.text
    repo.git("branch", "-m", "nightrun", "NAME")
    assert repo.agent().code == 0 and built(repo) == ["A", "B"]
    assert repo.git("rev-parse", "NAME") == tip and repo.show("B.txt") == "ok, as I would have it"


@pytest.mark.exhaustive
def test_work_that_a_squash_did_not_take_stays_on_the_branch(repo):
    repo.agent()
    repo.git("merge", "-q", "--squash", "nightrun~1")
    repo.git("commit", "-qm", "Only A")
    repo.commit({"A.txt": "ok, touched up\n"})
    assert repo.agent("exit 1").code == 0
    assert (repo.show("A.txt"), repo.show("B.txt"), built(repo)) == ("ok, touched up", "ok", ["A", "B"])


def test_a_file_of_the_same_name_is_not_taken_for_the_nights_work(repo):
    repo.agent()
    tip = repo.git("rev-parse", "nightrun")
    repo.commit({"A.txt": "ok, my own\n", "B.txt": "ok, my own\n"})
    result = repo.agent()
    assert result.code == 2 and "conflict" in result.text and repo.git("rev-parse", "nightrun") == tip
