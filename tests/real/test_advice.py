"""`nightrun merge`, `reject` and `clean` lose nothing, whatever the user does with git meanwhile."""

import json
import os
import shutil

import pytest

from nightrun.core.types import Feature
from nightrun.real.agent_checkout import AgentCheckout
from nightrun.real.commits import _split_subject, subject_for

slow = pytest.mark.slow
exhaustive = pytest.mark.exhaustive


@pytest.fixture
def repo(repo):
    repo.git("commit", "-qam", "Work in progress")  # git merges into no checkout with staged changes
    repo.git("config", "user.name", "User")
    repo.git("config", "user.email", "user@example.invalid")
    return repo


def branch_with(repo, files):
    """Make the branch by hand, which is quicker than a night."""
    repo.git("switch", "-qc", "nightrun")
    for name in files:
        if (repo.path / name).is_dir():
            repo.git("rm", "-qr", name)
    repo.write(files)
    repo.git("add", "--force", *files)
    repo.git("commit", "-qm", "A: Make A.txt")
    repo.git("switch", "-q", "trunk")


def merge(repo, *options):
    return repo.command("merge", repo.path, *options)


IN_THE_WAY = {  # what the night commits, and the user's ignored file
    "the same name": (".env", ".env"),
    "a file where a folder goes": ("data/a", "data"),
    "a folder where a file goes": ("data", "data/deep/mine.db"),
    "a tracked folder where a file goes": ("src", "src/mine.db"),
    "a file that is no longer tracked": ("src/code", "src/code"),
}


@pytest.mark.parametrize("case", IN_THE_WAY)
def test_merge_refuses_to_replace_an_ignored_file_made_after_the_night(repo, case):
    nights, mine = IN_THE_WAY[case]
    repo.commit({"src/code": "one\n"})
    branch_with(repo, {nights: "the night's\n"})
    if mine == "src/code":
        repo.git("rm", "-q", mine)
    repo.commit({".gitignore": f"{mine}\n"})  # so it is no fast-forward, which git itself could guard
    repo.git("commit", "-qam", "Stop tracking it", "--allow-empty")
    repo.write({mine: "the only copy\n"})
    before = repo.users_side()
    refused = merge(repo)
    assert refused.code == 2 and f"not saved in git: {mine}." in refused.text
    assert repo.users_side() == before


def test_merge_is_the_users_own_and_keeps_their_unsaved_work(repo):
    branch_with(repo, {"src/new": "the night's\n"})
    repo.commit({".gitignore": "*.db\n"})
    repo.write({"src/mine.db": "ignored\n", "README": "unsaved\n"})
    assert merge(repo).code == 0
    assert repo.git("log", "-1", "--format=%an %cn %s") == "User User Merge branch 'nightrun'"
    texts = [(repo.path / name).read_text() for name in ("src/new", "src/mine.db", "README", "untracked")]
    assert texts == ["the night's\n", "ignored\n", "unsaved\n", "mine\n"]
    assert "already have" in merge(repo).out


def test_merge_runs_no_hook_and_no_filter_that_it_brings_in(repo):
    repo.git("config", "core.hooksPath", "hooks")
    repo.commit({".gitattributes": "*.nb filter=strip\n", "strip.sh": "grep -v output\n", "a.nb": "code\n"})
    mark, hooks = "#!/bin/sh\ntouch ran\n", ["hooks/post-merge", "hooks/pre-merge-commit"]
    repo.write(dict.fromkeys(hooks, mark))
    for name in hooks:
        (repo.path / name).chmod(0o755)
    attributes = "*.nb filter=strip\n*.txt filter=strip\n"
    changed = {"strip.sh": f"{mark}cat", "a.nb": "new code\n", ".gitattributes": attributes}
    branch_with(repo, dict.fromkeys(hooks, mark) | changed)
    repo.git("config", "filter.strip.clean", "sh strip.sh")

    repo.write({"a.nb": "code\noutput\n"})
    repo.git("add", "a.nb")  # so git takes it for unchanged
    assert "not saved in git: a.nb." in merge(repo).text
    (repo.path / "a.nb").rename(repo.path / "with outputs")
    assert "changes .gitattributes" in merge(repo).text
    repo.commit({".gitattributes": attributes})
    result = merge(repo)
    assert result.code == 0 and "hooks/post-merge was not run" in result.out
    assert (repo.path / "a.nb").read_text() == "new code\n" and not (repo.path / "ran").exists()
    assert os.access(repo.path / "hooks/post-merge", os.X_OK)


def test_merge_keeps_an_edit_that_git_was_told_to_overlook_and_names_a_conflict(repo):
    branch_with(repo, {"README": "the night's\n"})
    repo.git("update-index", "--assume-unchanged", "README")
    repo.write({"README": "my own\n"})
    assert merge(repo).code == 2 and (repo.path / "README").read_text() == "my own\n"
    repo.git("update-index", "--no-assume-unchanged", "README")
    repo.git("commit", "-qam", "My own")
    assert "conflicts in README" in merge(repo, "--squash").text
    assert "middle of a merge" in merge(repo).text
    repo.git("reset", "--merge")
    assert (repo.path / "README").read_text() == "my own\n"


@slow
@exhaustive
def test_a_step_may_not_commit_a_path_that_the_user_holds_and_ignores(repo):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "the only copy\n"})
    repo.features(repo.feature("A", check="ls PORT"))
    repo.agent("test -s .gitignore && echo PORT=8000 > .env; : > .gitignore; touch PORT", "--max-steps", 2)
    assert repo.statuses() == {"A": "passed"} and ".env" not in repo.files()
    assert "a merge would overwrite it" in repo.events("refusal")[0]["reason"]
    repo.git("merge", "-q", "nightrun")  # so even git's own command is safe here
    assert (repo.path / ".env").read_text() == "the only copy\n"


@slow
def test_a_dropped_commit_leaves_the_branch_and_its_history(repo):
    repo.commit({"private.env": "private\n"})
    dropped = repo.git("rev-parse", "HEAD")
    repo.agent(repo.BUILD, "--max-steps", 1)
    old_tip = repo.git("rev-parse", "nightrun")
    repo.git("reset", "-q", "--hard", "HEAD~1")
    refused = merge(repo)
    assert refused.code == 2 and dropped[:7] in refused.text and not (repo.path / "A.txt").exists()

    repo.features("A", "B", "C")  # so the list conflicts with the night's commits too
    assert dropped[:7] in repo.agent().text
    assert [event["feature"] for event in repo.events("step")] == ["A", "B", "C"]
    assert merge(repo).code == 0 and dropped not in repo.git("rev-list", "HEAD")
    assert not (repo.path / "private.env").exists() and (repo.path / "A.txt").exists()
    assert all(entry["passes"] for entry in json.loads((repo.path / "feature_list.json").read_text()))
    assert repo.command("clean", repo.path).code == 0 and old_tip in repo.git("rev-list", "--all")


@slow
@exhaustive
@pytest.mark.parametrize("evidence", ["our record", "the reflog"])
def test_an_amended_commit_is_found_by_either_evidence(repo, evidence):
    repo.commit({"notes": "with a password\n"})
    repo.agent()
    repo.write({"notes": "without\n"})
    repo.git("commit", "-qa", "--amend", "-m", "Amended")
    if evidence == "our record":
        repo.git("reflog", "expire", "--expire=now", "--all")
    else:
        (repo.path / ".git/nightrun/merged").unlink()  # as an earlier release left it
    assert repo.agent("exit 1").code == 0 and repo.show("notes") == "without"
    assert "with a password" not in repo.git("log", "-p", "nightrun")
    assert repo.command("reject", "A", repo.path).code == 0 and "A.txt" not in repo.files()


@slow
@exhaustive
def test_work_that_needs_a_dropped_commit_is_refused_and_the_advice_works(repo):
    repo.commit({"A.txt": "draft\n"})
    repo.features("A")
    repo.agent()
    tip = repo.git("rev-parse", "nightrun")
    repo.git("reset", "-q", "--hard", "HEAD~2")
    repo.features("A")
    repo.git("commit", "-q", "--amend", "-m", "Only the list")
    refused = repo.agent()
    assert refused.code == 2 and "conflicts in A.txt" in refused.text
    assert repo.git("rev-parse", "nightrun") == tip
    advice = refused.text.partition("`git ")[2].partition("`")[0].split()
    with pytest.raises(AssertionError, match="could not apply"):
        repo.git("-C", repo.work, *advice)
    repo.git("-C", repo.work, "add", "A.txt")
    repo.git("-C", repo.work, "-c", "core.editor=true", "rebase", "--continue")
    assert repo.agent("exit 1").code == 0 and "draft" not in repo.git("log", "-p", "nightrun")


@slow
@exhaustive
def test_a_merge_that_the_user_undid_drops_none_of_the_nights_work(repo):
    repo.agent(repo.BUILD, "--max-steps", 1)
    start = repo.git("rev-parse", "HEAD")
    merge(repo)
    repo.agent()
    repo.git("reset", "-q", "--hard", start)
    assert "no longer has" not in repo.agent("exit 1").text
    assert "If you want that work back, merge again" in merge(repo).text
    assert merge(repo).code == 0 and (repo.path / "A.txt").exists() and (repo.path / "B.txt").exists()


@slow
@exhaustive
def test_clean_keeps_a_night_of_which_only_the_list_was_taken_and_an_ignored_file_of_a_persons(repo):
    repo.commit({".gitignore": ".env\nbuilt\n"})
    repo.features(repo.feature("A", check="grep A README"))
    repo.agent("echo A >> README; touch built")
    repo.git("checkout", "-q", "nightrun", "--", "feature_list.json")
    repo.commit({"feature_list.json": repo.show("feature_list.json"), "README": "my own words\n"})
    (repo.work / ".env").write_text("the only copy\n")
    assert "its file .env is not committed" in repo.command("clean", repo.path).out
    (repo.work / ".env").unlink()
    assert "work that you have not merged" in repo.command("clean", repo.path).out
    assert not repo.work.exists() and "A" in repo.show("README") and repo.statuses() == {"A": "passed"}


@slow
def test_the_users_gc_and_prune_during_a_check_do_not_end_the_night(repo):
    tidy_up = f"cd '{repo.path}' && git worktree prune && git gc -q --prune=now"
    repo.features(repo.feature("A", check=f"grep ok A.txt && {tidy_up}"))
    result = repo.command("run", repo.path, "--agent-cmd", repo.BUILD)
    assert result.code == 0 and repo.show("A.txt") == "ok"
    assert not repo.git("for-each-ref", "refs/nightrun") and "locked" not in repo.git("worktree", "list")


@slow
@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.exhaustive
def test_a_reject_that_is_killed_as_its_commit_is_taken_is_all_or_nothing(repo, monkeypatch, moment):
    repo.features("A")
    agent = 'cat > "$CONTEXT"; echo ok >> A.txt'.replace("$CONTEXT", str(repo.path.parent / "context"))
    repo.agent(agent)
    advance, copy = AgentCheckout.advance_branch, repo.path.parent / "at the kill"
    places = {"repo": repo.path, "work": repo.work.resolve().parent}

    def kill(checkout, commit):
        if moment == "after":
            advance(checkout, commit)
        for name, place in places.items():
            shutil.copytree(place, copy / name, symlinks=True)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(AgentCheckout, "advance_branch", kill)
        repo.command("reject", "A", repo.path, "--reason", "Use the parser")
    for name, place in places.items():  # undo the tidying, for which a kill leaves no time
        shutil.rmtree(place)
        shutil.copytree(copy / name, place, symlinks=True)

    if moment == "after":
        assert merge(repo).code == 2 and not (repo.path / "A.txt").exists()
    assert repo.agent(agent).code == 0 and repo.show("A.txt") == "ok"
    rejected = moment == "after"
    assert len(repo.events("step")) == 1 + rejected and len(repo.events("rejection")) == rejected
    assert ("Use the parser" in (repo.path.parent / "context").read_text()) == rejected


def test_a_commit_is_credited_to_its_own_feature_when_ids_hold_colons():
    features = [Feature("a: b", "c", False, "true"), Feature("a", "b: c", False, "true")]
    described = {feature.id: feature.description for feature in features}
    for listed in (described, dict.fromkeys(described, "reworded since")):
        assert [_split_subject(f"{subject_for(f)}\n", listed) for f in features] == list(described.items())
    assert _split_subject("a: b: one\n", {"a": "two", "a: b": "one"})[0] == "a: b"  # an earlier release's
