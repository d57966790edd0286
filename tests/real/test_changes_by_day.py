"""What the user changes between a night and its merge: a check, the list, or the night's own commits."""

import json

import pytest

from nightrun.real.commits import read_commits
from nightrun.real.steering.ignoring import no_longer_ignored
from nightrun.real.steering.merged_list import checks_that_may_run

slow = pytest.mark.slow
exhaustive = pytest.mark.exhaustive
LIST = "feature_list.json"


@pytest.fixture
def repo(repo):
    repo.git("commit", "-qam", "Work in progress")  # git merges into no checkout with staged changes
    repo.git("config", "user.name", "User")
    repo.git("config", "user.email", "user@example.invalid")
    return repo


def entries(*names, passing="", **checks):
    return [
        {"id": n, "description": n, "check": checks.get(n, f"sh checks/{n}.sh"), "passes": n in passing}
        for n in names
    ]


def branch_that_passes(repo, passing="AB"):
    """Make the branch by hand, which is quicker than a night. The list is one line, so any edit conflicts."""
    repo.commit({LIST: json.dumps(entries("A", "B")), "checks/A.sh": "true\n", "checks/B.sh": "true\n"})
    repo.git("switch", "-qc", "nightrun")
    repo.commit({LIST: json.dumps(entries("A", "B", passing=passing)), "A.txt": "ok\n"})
    repo.git("switch", "-q", "trunk")


def merge(repo, *options):
    return repo.command("merge", repo.path, *options)


def flags(repo):
    assert not repo.git("status", "--porcelain", "--untracked-files=no")
    return {entry["id"]: entry["passes"] for entry in json.loads(repo.git("show", f"HEAD:{LIST}"))}


CHANGES = {  # what the user commits, and the flags after the merge
    "the command": ({LIST: json.dumps(entries("A", "B", A="false"))}, {"A": False, "B": True}),
    "its script": ({"checks/B.sh": "false\n"}, {"A": True, "B": False}),
    "a fixture": ({"checks/expected.txt": "new\n"}, {"A": False, "B": False}),
    "something else": ({"README": "new\n", "AGENTS.md": "A rule\n"}, {"A": True, "B": True}),
    "a new feature": (
        {LIST: json.dumps(entries("C", "A", "B")), "checks/C.sh": "false\n"},
        {"C": False, "A": True, "B": True},
    ),
}


@pytest.mark.parametrize("case", CHANGES)
@pytest.mark.exhaustive_except("the command", "its script", "a new feature")
def test_a_merge_sets_no_flag_for_a_check_that_has_changed(repo, case):
    files, expected = CHANGES[case]
    branch_that_passes(repo)
    repo.commit(files)
    result = merge(repo)
    assert result.code == 0 and flags(repo) == expected
    assert ("you changed the check" in result.text) == (not (expected["A"] and expected["B"]))
    assert repo.git("log", "-1", "--format=%an %s") == "User Merge branch 'nightrun'"
    assert repo.git("rev-parse", "HEAD^2") == repo.git("rev-parse", "nightrun")


def test_a_flag_that_the_user_set_and_their_uncommitted_changes_are_kept(repo):
    branch_that_passes(repo, passing="A")
    repo.commit({LIST: json.dumps(entries("A", "B", passing="B"))})
    for name in (LIST, "README"):
        repo.write({name: (repo.path / name).read_text() + "\n"})
        repo.git("add", name)
        before, refused = (repo.path / name).read_text(), merge(repo)
        assert refused.code == 2 and "uncommitted changes" in refused.text and name in refused.text
        assert (repo.path / name).read_text() == before
        repo.git("commit", "-qm", "As advised")
    assert "staged" in merge(repo, "--squash").out
    repo.git("commit", "-qm", "The night")
    assert flags(repo) == {"A": True, "B": True}


@exhaustive
def test_a_conflict_elsewhere_leaves_the_list_resolved_and_can_be_undone(repo):
    branch_that_passes(repo)
    repo.commit({LIST: json.dumps(entries("A", "B", A="false")), "A.txt": "mine\n"})
    assert "conflicts in A.txt. " in merge(repo).text
    repo.git("reset", "--merge")
    assert flags(repo) == {"A": False, "B": False}
    assert "you changed the check" in merge(repo).text
    repo.git("commit", "-qam", "Resolved")
    assert flags(repo) == {"A": False, "B": True}


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("tests/test_a.py", [0, 2, 3]),
        ("tests/test_other.py", [2, 3]),
        ("checks/page.sh", [3]),
        ("tests/conftest.py", [0, 1, 2, 3]),
    ],
)
def test_which_checks_may_run_a_test(test, expected):
    checks = [
        "pytest tests/test_a.py::test_one",
        "pytest tests/test_b.py",
        "pytest -k c",
        "sh checks/page.sh",
    ]
    assert checks_that_may_run([test], checks) == {checks[index] for index in expected}


def test_only_files_that_a_commit_stops_ignoring_are_found(repo):
    repo.commit({".gitignore": ".env\nbuild/\n*.log\nabsent\n:odd\n", "app/.gitignore": "*.db\n"})
    repo.write(dict.fromkeys([".env", "keys/.env", "build/a", "a.log", ":odd", "app/mine.db"], "mine\n"))
    repo.git("switch", "-qc", "nightrun")
    repo.commit({".gitignore": "a.*\n*.db\n!mine.db\n", "app/.gitignore": ""})
    repo.commit({".gitignore": "a.*\n*.db\n!mine.db\nmore\n"})
    repo.git("switch", "-q", "trunk")
    later, first = read_commits(repo.path, "trunk..nightrun")
    assert no_longer_ignored(repo.path, first) == [".env", ":odd", "app/mine.db", "build/", "keys/.env"]
    assert no_longer_ignored(repo.path, later) == []


@slow
@exhaustive
def test_the_summary_and_the_report_name_a_file_that_is_no_longer_ignored(repo):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "mine\n"})
    repo.features("A")
    result = repo.agent("echo ok > A.txt; echo node_modules > .gitignore")
    assert "stop ignoring your .env" in result.text
    assert "stop ignoring your .env" in (repo.path / ".nightrun/report.html").read_text()


@slow
@exhaustive
def test_a_list_that_is_committed_after_the_night_merges_cleanly(repo):
    listed = [{"description": name, "check": f"grep ok F0{n}.txt"} for n, name in enumerate("ab", 1)]
    repo.commit({LIST: json.dumps(listed[:1])})
    repo.write({LIST: json.dumps(listed)})
    assert "Commit them before you merge" in repo.agent().text
    repo.git("commit", "-qam", "As advised")
    assert merge(repo).code == 0 and flags(repo) == {"F01": True, "F02": True}


@slow
@exhaustive
def test_a_stricter_check_is_named_as_the_cause_and_passes_again_once_it_is_met(repo):
    repo.features("A")
    repo.agent()
    repo.features(repo.feature("A", check="grep better A.txt"))
    assert merge(repo).code == 0 and flags(repo) == {"A": False}
    result = repo.agent("echo better > A.txt")
    assert "Its check has changed" in result.text and "left by a previous" not in result.text
    assert merge(repo).code == 0 and flags(repo) == {"A": True}


@slow
@exhaustive
def test_a_dropped_commit_of_the_nights_is_announced_and_the_advice_keeps_it_out(repo):
    repo.agent()
    merge(repo)
    repo.git("reset", "-q", "--hard", "HEAD~1")
    repo.commit({"notes": "mine\n"})
    assert "`nightrun reject B`" in repo.agent("exit 1").text
    refused = merge(repo)
    assert refused.code == 2 and "`nightrun reject B`" in refused.text
    assert repo.command("reject", "B", repo.path).code == 0
    assert merge(repo).code == 0 and flags(repo) == {"A": True, "B": False}
    assert not (repo.path / "B.txt").exists()


@slow
@exhaustive
@pytest.mark.parametrize("feature", ["A", "C"])
def test_an_amended_commit_of_the_nights_replaces_the_original(repo, feature):
    repo.features("A", "B", "C")
    repo.agent(f"{repo.BUILD}; test $NIGHTRUN_FEATURE = A || echo $NIGHTRUN_FEATURE >> shared")
    merge(repo)
    later = 2 if feature == "A" else 0
    repo.git("reset", "-q", "--hard", f"HEAD~{later}")
    repo.write({f"{feature}.txt": "ok, touched up\n"})
    repo.git("commit", "-qa", "--amend", "-m", "Touched up")
    if later:
        repo.git("cherry-pick", f"nightrun~{later}..nightrun")
    refused = merge(repo)
    assert refused.code == 2 and "Run `nightrun run` first" in refused.text
    result = repo.agent("exit 1")
    assert result.code == 0 and "You removed" not in result.text
    assert merge(repo).code == 0 and flags(repo) == dict.fromkeys("ABC", True)
    assert (repo.path / f"{feature}.txt").read_text() == "ok, touched up\n"
