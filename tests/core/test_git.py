import pytest

from nightrun.core import git


def repository(path):
    git.init(path)
    (path / "a.txt").write_bytes(b"one\r\n")
    git.commit_all(path, "First")
    return path


def test_a_plain_folder_inside_a_repository_is_refused(tmp_path):
    outer = repository(tmp_path / "outer")
    (outer / "inner").mkdir()
    with pytest.raises(git.GitError, match="not the top level"):
        git.commit_all(outer / "inner", "Stray")
    (outer / "inner" / ".git").mkdir()
    with pytest.raises(git.GitError):
        git.commit_all(outer / "inner", "Stray")
    assert [subject for _, subject in git.log(outer)] == ["First"]


def test_inherited_location_variables_are_ignored(tmp_path, monkeypatch):
    outer = repository(tmp_path / "outer")
    before = {path: path.read_bytes() for path in outer.rglob("*") if path.is_file()}
    for name, value in {
        "GIT_DIR": ".git",
        "GIT_WORK_TREE": ".",
        "GIT_INDEX_FILE": ".git/index",
        "GIT_OBJECT_DIRECTORY": ".git/objects",
    }.items():
        monkeypatch.setenv(name, str(outer / value))
    inner = repository(tmp_path / "笔记 and spaces")
    (inner / "b.txt").write_text("two")
    git.commit_all(inner, "Second")
    assert len(git.log(inner)) == 2
    assert {path: path.read_bytes() for path in outer.rglob("*") if path.is_file()} == before


def test_global_settings_change_nothing(tmp_path, monkeypatch):
    hook = tmp_path / "hooks" / "pre-commit"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (tmp_path / "ignore").write_text("*.txt\n")
    (tmp_path / "config").write_text(
        f"[core]\nhooksPath={hook.parent}\nautocrlf=true\nexcludesFile={tmp_path / 'ignore'}\n"
        "[commit]\ngpgsign=true\n[init]\ndefaultBranch=trunk\n[user]\nuseConfigOnly=true\n"
        "[status]\nshowUntrackedFiles=no\n[color]\nui=always\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    work = repository(tmp_path / "work")
    assert git.show(work, "a.txt") == "one\r\n"
    assert not git.is_dirty(work)
    (work / "new.txt").write_text("")
    assert git.is_dirty(work)


def test_a_snapshot_keeps_what_a_rollback_discards(tmp_path):
    work = repository(tmp_path)
    first = git.head(work)
    (work / "a.txt").write_text("changed")
    (work / "new.txt").write_text("new")
    kept = git.snapshot(work, "discarded")
    git.roll_back(work, first)
    assert not git.is_dirty(work) and not (work / "new.txt").exists()
    assert git.show(work, "new.txt", kept) == "new"
    assert kept in git.command(work, "for-each-ref", "refs/nightrun")


def test_export_leaves_the_work_directory_alone(tmp_path):
    work = repository(tmp_path / "work")
    (work / "a.txt").write_text("changed")
    git.export(work, "HEAD", tmp_path / "copy")
    assert (tmp_path / "copy" / "a.txt").read_bytes() == b"one\r\n"
    assert (work / "a.txt").read_text() == "changed"


def test_stale_locks_of_a_worktree_go_and_the_users_stay(tmp_path):
    mine, tree = repository(tmp_path / "mine"), tmp_path / "tree"
    git.add_worktree(mine, tree, "night")
    for lock in ("index.lock", "worktrees/tree/index.lock", "refs/heads/night.lock"):
        (mine / ".git" / lock).touch()
    with pytest.raises(git.GitError):
        git.commit_all(tree, "Blocked")
    git.clear_stale_locks(tree)
    git.commit_all(tree, "Free")
    assert (mine / ".git" / "index.lock").exists()
    assert (len(git.log(mine)), len(git.log(tree))) == (1, 2)


def test_a_relative_folder_on_path_cannot_supply_git(tmp_path, monkeypatch):
    work = repository(tmp_path / "work")
    (work / "bin").mkdir()
    (work / "bin/git").write_text("#!/bin/sh\necho not git\n")
    (work / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", "bin", prepend=":")
    assert git.branch(work) == "main"


def test_an_old_git_is_named_as_the_cause(tmp_path, monkeypatch):
    (tmp_path / "git").write_text(
        '#!/bin/sh\ncase "$*" in *--version) echo git version 2.25.1;; *) exit 129;; esac\n'
    )
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(git.GitError, match=r"2\.25\.1 is too old\. Install git 2\.28"):
        git.init(tmp_path / "work")


def test_a_new_repository_keeps_its_refs_in_files_where_reftable_is_the_default(tmp_path, reftable):
    work = repository(tmp_path)
    git.clear_stale_locks(work)
    assert (work / ".git/refs/heads/main").read_text().strip() == git.head(work)
