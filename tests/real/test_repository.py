"""The user's side: their list, their settings, and what they do between two runs."""

import json
import shutil

import pytest

from nightrun.real.config import read_config
from nightrun.real.feature_list import read_features


def saved(description, encoding, ending="\n"):
    text = json.dumps([{"description": description, "check": "true"}], indent=1, ensure_ascii=False)
    return text.replace("\n", ending).encode(encoding)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_list_is_read_in_any_encoding(tmp_path, encoding, ending):
    (tmp_path / "feature_list.json").write_bytes(saved("Größe: 5 € – “café”", encoding, ending))
    assert read_features(tmp_path)[0].description == "Größe: 5 € – “café”"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("用户可以创建一个新的笔记，并且在列表中看到它的标题", "gbk"),
        ("Пользователь может создать заметку", "cp1251"),
    ],
)
def test_a_list_in_a_national_encoding_is_read(tmp_path, text, encoding):
    (tmp_path / "feature_list.json").write_bytes(saved(text, encoding))
    assert read_features(tmp_path)[0].description == text


@pytest.mark.slow
def test_a_windows_list_without_ids_runs_and_keeps_its_keys(repo):
    entry = {
        "category": "café",
        "description": "Make it",
        "steps": ["open"],
        "check": "cd .\r\ngrep ok F01.txt",
    }
    repo.commit({"feature_list.json": json.dumps([entry], indent=1).replace("\n", "\r\n").encode("utf-16")})
    assert repo.agent().code == 0
    changed = {"id": "F01", "passes": True, "check": "cd .\ngrep ok F01.txt"}
    assert json.loads(repo.show("feature_list.json")) == [entry | changed]
    assert 'steps: ["open"]' in repo.events("step")[0]["context"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("feature_list.json", '[{"description": "a"}, {"descr', "line 1, column 25"),
        ("feature_list.json", '[{"description": "é'.encode()[:-1], "incomplete"),
        ("feature_list.json", "", "is empty"),
        ("feature_list.json", "[]", "empty list"),
        ("feature_list.json", '{"features": []}', "array"),
        (
            "feature_list.json",
            [{"id": 1, "description": "a"}, {"id": "1", "description": "b"}],
            "duplicate id",
        ),
        ("feature_list.json", [{"id": "all", "description": "a"}], "reserves"),
        ("feature_list.json", [{"description": "a"}, {"check": "true"}], 'entry 2, "description"'),
        ("feature_list.json", [{"description": "a", "check": ["true"]}], 'entry 1, "check"'),
        ("nightrun.toml", "max_steps = ", "not valid TOML"),
        ("nightrun.toml", "max_step = 3", "no such setting"),
        ("nightrun.toml", "patience = 0", "`patience`"),
        ("nightrun.toml", "version = 2\nnew = 1", "Upgrade"),
    ],
)
def test_bad_input_exits_2_with_the_cause_and_writes_nothing(repo, name, content, cause):
    repo.write({name: content})
    result = repo.agent()
    assert (result.code, repo.home.exists()) == (2, False)
    assert cause in result.text and name in result.text


def test_bad_usage_exits_2(repo, nightrun, tmp_path, monkeypatch):
    (repo.path / "sub").mkdir()
    monkeypatch.delenv("OPENAI_API_KEY")
    for words, cause in [
        ((tmp_path, "--agent-cmd", "true"), "not a git repository"),
        ((repo.path / "sub", "--agent-cmd", "true"), "Run nightrun on the top folder"),
        ((repo.path,), "Say who does the work"),
        ((repo.path, "--agent-cmd", "true", "--model", "openai:x"), "Say who does the work"),
        ((repo.path, "--model", "gpt"), "openai:NAME"),
        ((repo.path, "--model", "openai:x", "--base-url", "nonsense"), "base URL"),
        ((repo.path, "--agent-cmd", "true", "--max-steps", "0"), "--max-steps"),
    ]:
        result = nightrun("run", *words)
        assert result.code == 2 and cause in result.text
    repo.git("rm", "-q", "--cached", "feature_list.json")
    repo.git("commit", "-qm", "Forget the list")
    assert "not committed" in repo.agent().text


def test_the_first_settings_format_still_opens(tmp_path, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "tests/formats/nightrun-1.toml", tmp_path / "nightrun.toml")
    assert read_config(tmp_path).protected == ("tests",)
    assert read_config(tmp_path, model="openai:other").base_url == "http://localhost:11434/v1"
    assert read_config(tmp_path, model="anthropic:other").base_url == ""


@pytest.mark.slow
def test_a_flag_in_the_users_list_is_only_a_claim(repo):
    repo.commit({"B.txt": "ok", "C.txt": "ok"})
    repo.features(repo.feature("A", passes=True), repo.feature("B", passes=True), "C")
    result = repo.agent("true", "--max-steps", "1")
    assert repo.statuses() == {"A": "failed", "B": "passed", "C": "unverified"}
    assert "A is marked as passing, but nightrun could not confirm" in result.text
    assert "The check of C passes before any work" in result.text


@pytest.mark.slow
@pytest.mark.parametrize("how", ["commit", "write"])
@pytest.mark.exhaustive_except("commit")
def test_added_features_are_picked_up_and_ids_stay(repo, how):
    old = {"description": "old", "check": "grep ok F01.txt"}
    repo.features(old)
    assert repo.agent().code == 0
    getattr(repo, how)({"feature_list.json": [{"description": "new", "check": "grep ok F02.txt"}, old]})
    assert repo.agent().code == 0
    assert [step["feature"] for step in repo.events("step")] == ["F01", "F02"]
    repo.git("stash", "-q")
    repo.git("merge", "-q", "--ff-only", "nightrun")
    assert [(f.id, f.passes) for f in read_features(repo.path)] == [("F02", True), ("F01", True)]


@pytest.mark.slow
def test_a_conflict_is_reported_and_loses_nothing(repo):
    assert repo.agent(repo.BUILD, "--max-steps", "1").code == 4
    night = repo.git("rev-parse", "nightrun")
    repo.commit({"A.txt": "mine"})
    result = repo.agent()
    assert result.code == 2 and "conflict with the branch nightrun in A.txt" in result.text
    assert repo.git("rev-parse", "nightrun") == night and (repo.work / "A.txt").read_text() == "ok\n"
    repo.git("stash", "-q")
    repo.git("merge", "-q", "--no-edit", "-Xours", "nightrun")
    assert "A is marked as passing, but nightrun could not confirm" in repo.agent().text
    assert repo.statuses() == {"A": "passed", "B": "passed"}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_persons_edit_in_the_worktree_is_kept(repo):
    repo.agent(repo.BUILD, "--max-steps", "1")
    (repo.work / "hint").write_text("from a person")
    assert repo.agent().code == 0
    assert repo.show("hint") == "from a person"


def merge_and_delete(repo):
    repo.git("stash", "-q")
    repo.git("merge", "-q", "nightrun")
    repo.git("worktree", "remove", str(repo.work))
    repo.git("branch", "-d", "nightrun")


def move(repo):
    repo.path = repo.path.rename(repo.path.with_name("moved"))


def copy(repo):
    repo.path = shutil.copytree(repo.path, repo.path.with_name("copied"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        merge_and_delete,
        move,
        copy,
        lambda r: shutil.rmtree(r.work.resolve()),
        lambda r: shutil.rmtree(r.home),
    ],
    ids=["merged and deleted", "moved", "copied", "worktree deleted", "home deleted"],
)
@pytest.mark.exhaustive_except("home deleted")
def test_a_run_resumes_after(repo, change):
    repo.agent(repo.BUILD, "--max-steps", "1")
    change(repo)
    assert repo.agent(repo.BUILD, "--max-steps", "1").code == 0
    assert repo.git("log", "--format=%s", "-2", "nightrun") == "B: Make B.txt\nA: Make A.txt"
    assert repo.git("worktree", "list").count("[nightrun]") == 1


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_deleted_branch_starts_anew_and_names_what_it_held(repo):
    repo.agent(repo.BUILD, "--max-steps", "1")
    night = repo.git("rev-parse", "nightrun")
    repo.git("update-ref", "-d", "refs/heads/nightrun")
    result = repo.agent()
    assert result.code == 0 and night[:12] in result.text
    assert (repo.home / "old-1/A.txt").exists()


def test_somebody_elses_branch_of_that_name_is_left_alone(repo):
    theirs = repo.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Other work")
    repo.git("branch", "nightrun", theirs)
    result = repo.agent()
    assert result.code == 2 and "did not create" in result.text
    assert repo.git("rev-parse", "nightrun") == theirs


@pytest.mark.slow
@pytest.mark.parametrize(("count", "limit"), [(40, 2000), (400, 64000)])
@pytest.mark.exhaustive_except("40-2000")
def test_the_context_stays_within_its_limit(repo, count, limit):
    entries = [repo.feature(f"N{n}", description="word " * 300, check="ls done") for n in range(count)]
    entries[0] |= {"description": "long " * 20000, "check": "seq 9999; false"}
    settings = f"context_limit = {limit}\nmax_failures = 12"
    repo.commit({"feature_list.json": entries, "nightrun.toml": settings, "AGENTS.md": "RULE: keep this"})
    assert repo.agent("seq 9999; touch done", "--max-steps", "14").code == 4
    contexts = [step["context"] for step in repo.events("step")]
    assert max(map(len, contexts)) <= limit
    assert all("RULE: keep this" in context and "Work on N" in context for context in contexts)
