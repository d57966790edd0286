"""Repositories as people have them: reftable, line ends, file modes, filters, partial clones, submodules."""

import os
import shutil
import subprocess

import pytest

from nightrun.core import git
from nightrun.real.copies import copy_of

pytestmark = pytest.mark.slow
exhaustive = pytest.mark.exhaustive
PLAIN = "MADEUP-plain-text"


def need(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {program}.")


@pytest.fixture
def global_settings(tmp_path, monkeypatch):
    """Give the user a global configuration that a test may add to, and return its path."""
    path = str(shutil.copy(os.environ["GIT_CONFIG_GLOBAL"], tmp_path / "global"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", path)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return path


def test_a_repository_with_reftable_has_a_night_a_merge_and_a_clean(reftable, repo, tmp_path):
    assert repo.git("rev-parse", "--show-ref-format") == "reftable"
    repo.git("commit", "-qam", "Work in progress")
    assert repo.agent(f"git log -1 && {repo.BUILD}").code == 0
    repo.git("fsck", "--no-dangling")

    repo.git("worktree", "add", "-q", "--force", tmp_path / "look", "nightrun")
    assert "checked out elsewhere" in repo.agent().text
    repo.git("worktree", "remove", tmp_path / "look")

    assert repo.command("merge", repo.path).code == 0 and (repo.path / "B.txt").exists()
    assert repo.command("clean", repo.path).code == 0
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/trunk"


@exhaustive
def test_a_lock_on_all_the_users_refs_is_named_and_left(reftable, repo):
    lock = repo.path / ".git/reftable/tables.list.lock"
    lock.touch()
    refused = repo.agent()
    assert refused.code == 2 and str(lock) in refused.text and lock.exists()


@exhaustive
def test_the_demo_runs_where_reftable_is_the_default(reftable, nightrun, tmp_path):
    result = nightrun("demo", tmp_path / "demo")
    assert result.code == 0, result.text


def test_settings_for_a_windows_drive_do_not_reach_our_checkouts(global_settings, repo):
    repo.git("config", "--file", global_settings, "core.autocrlf", "true")
    for name, value in {"fileMode": "false", "symlinks": "false", "ignoreCase": "true"}.items():
        repo.git("config", f"core.{name}", value)
    repo.commit({"init.sh": "set -e\r\ntrue\r\n"})  # which git stores with plain line ends
    repo.features(repo.feature("A", check="./link && test $(wc -c < table.csv) = 3 && test -f readme"))
    agent = r"echo true > tool; chmod +x tool; ln -s tool link; printf 'a\r\n' > table.csv; cp README readme"
    result = repo.agent(f"sh init.sh && {{ {agent}; }}", "--max-steps", 1)
    assert repo.statuses() == {"A": "passed"}, result.text

    repo.write({"new.sh": "true\r\n"})
    with copy_of(repo.path) as copy:  # on which `init` and `compare` run
        assert [(copy / name).read_bytes() for name in ("init.sh", "new.sh")] == [
            b"set -e\ntrue\n",
            b"true\n",
        ]
        assert [git.show(copy, name) for name in ("README", "staged")] == ["two\n", "staged\n"]


@exhaustive
def test_a_worktree_that_an_earlier_release_checked_out_with_crlf_is_checked_out_again(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.agent(repo.BUILD, "--max-steps", 1)
    next(repo.path.glob(f".git/worktrees/*/{git.OVERRIDES}")).unlink()
    (repo.work / "README").unlink()
    repo.git("-C", repo.work, "checkout", "README")
    assert (repo.work / "README").read_bytes() == b"one\r\n"
    assert repo.agent().code == 0 and not repo.events("changes")
    assert (repo.work / "README").read_bytes() == b"one\n" and git.show(
        repo.path, "README", "nightrun"
    ) == "one\n"


def test_git_crypt_files_stay_encrypted_and_the_night_runs(repo):
    need("git-crypt")
    subprocess.run(["git-crypt", "init"], cwd=repo.path, check=True, capture_output=True)
    repo.commit({".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n", "a.secret": PLAIN})
    repo.features("A")
    tries = "echo new > b.secret; echo changed > a.secret; : > .gitattributes"
    agent = f"cat a.secret | tr -d '\\0'; git log -p; test -e A.txt || {{ {tries}; }}; {repo.BUILD}"
    result = repo.agent(agent)
    assert result.code == 0 and "does not run the git filter git-crypt" in result.text
    assert {event["action"] for event in repo.events("refusal")} == {
        f"edit {name}" for name in ("a.secret", "b.secret", ".gitattributes")
    }
    changed = repo.git("diff", "--name-only", "HEAD", "nightrun").split()
    assert changed == ["A.txt", "PROGRESS.md", "feature_list.json"]
    written = [*(repo.path / ".git/nightrun").rglob("*"), *repo.work.resolve().parent.rglob("*")]
    for content in (path.read_bytes() for path in written if path.is_file()):
        assert PLAIN.encode() not in content and b"GITCRYPTKEY" not in content

    repo.write({"a.secret": f"{PLAIN} and more", "c.secret": PLAIN})
    with copy_of(repo.path) as copy:
        assert (copy / "a.secret").read_bytes().startswith(b"\0GITCRYPT") and not (copy / "c.secret").exists()

    (repo.work / "a.secret").write_text(PLAIN)  # a person wants to try the work there
    refused = repo.agent()
    assert refused.code == 2 and "a.secret has changed, and cannot be committed there" in refused.text
    assert PLAIN not in git.show(repo.path, "a.secret", "nightrun")


@exhaustive
@pytest.mark.sandbox
def test_no_filter_or_driver_runs_the_agents_files(global_settings, repo, tmp_path):
    mark = tmp_path / "ran outside the sandbox"
    repo.git("config", "--file", global_settings, "filter.strip.clean", "sh tool.sh")
    repo.git("config", "filter.strip.required", "true")
    repo.git("config", "filter.strip.smudge", "cat")
    repo.git("config", "merge.strip.driver", "sh tool.sh")
    lines = "".join(f"{number}\n" for number in range(9))
    attributes = "*.nb filter=strip merge=strip\n"
    repo.commit({"tool.sh": "cat\n", ".gitattributes": attributes, "a.nb": lines})
    agent = f"""echo "touch '{mark}'; cat" > tool.sh; echo last >> a.nb; {repo.BUILD}"""
    repo.agent(agent, "--max-steps", 1)
    repo.commit({"a.nb": f"first\n{lines}"})
    assert repo.agent(agent).code == 0 and not mark.exists()
    assert repo.show("a.nb") == f"first\n{lines}last\nlast"


@exhaustive
@pytest.mark.sandbox
def test_lfs_that_is_installed_in_one_repository_works_and_downloads_nothing(global_settings, repo, provider):
    need("git-lfs")
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old data\n"})
    repo.features(repo.feature("A", check="grep 'old data' old.bin && grep 'new data' new.bin"))
    pointer = (
        repo.git("show", "HEAD:old.bin")
        .replace("size 9", "size 8")
        .replace("sha256:", "sha256:" + "0" * 64 + "#")
    )
    pointer = "".join(f"{line.partition('#')[0]}\n" for line in pointer.split("\n"))
    agent = (
        "rm old.bin; git checkout old.bin && grep data old.bin && touch old.bin && "
        'test -z "$(git status --porcelain)" && git log -p && echo new data > new.bin; '
        f"printf '{pointer}' > absent.bin; git config -f .lfsconfig lfs.url {provider.url}"
    )
    result = repo.agent(agent, "--max-steps", 1)
    assert repo.statuses() == {"A": "passed"}, result.text
    assert "oid sha256:" in repo.show("new.bin") and repo.show("absent.bin") == pointer.strip()
    assert not provider.requests


@exhaustive
def test_the_agent_can_read_the_history_of_a_partial_clone(repo, tmp_path):
    repo.commit({"old": "an old version\n"})
    repo.commit({"old": "a new version\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.git("clone", "-q", "--filter=blob:none", "-o", "upstream", repo.path.as_uri(), tmp_path / "partial")
    repo.path = tmp_path / "partial"
    assert "?" in repo.git("rev-list", "--objects", "--missing=print", "HEAD")
    result = repo.agent(f"git log -p | grep 'an old version' && {repo.BUILD}", "--max-steps", 2)
    assert result.code == 0 and "is a partial clone" in result.text


def add_submodule(repo, parent, name, tmp_path):
    library = tmp_path / f"{name}-source"
    repo.git("init", "-q", library)
    (library / "code").write_text(f"{name} one\n")
    repo.git("-C", library, "add", "code")
    repo.git("-C", library, "commit", "-qm", "One")
    repo.git("-C", parent, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, name)
    repo.git("-C", parent, "commit", "-qm", "Add a submodule", "--", name, ".gitmodules")
    shutil.rmtree(library)  # like a private one, which the sandbox cannot fetch


@pytest.mark.sandbox
def test_submodules_come_from_the_users_own_copies(repo, tmp_path):
    for parent, name in ((repo.path, "theme"), (repo.path, "vendor"), (repo.path / "vendor", "inner")):
        add_submodule(repo, parent, name, tmp_path)
    repo.git("commit", "-qm", "Take the inner one", "--", "vendor")
    repo.git("submodule", "deinit", "--force", "theme")
    has_code = "grep one vendor/code && grep one vendor/inner/code && git -C vendor/inner log"
    repo.features(repo.feature("A", check=f"grep ok A.txt && {has_code} && rm vendor/code"))
    result = repo.agent(f"{has_code} && {repo.BUILD}", "--max-steps", 1)
    assert repo.statuses() == {"A": "passed"}, result.text
    assert "empty for the agent and the checks: theme." in result.text
    with copy_of(repo.path) as copy:
        assert (copy / "vendor/inner/code").read_text() == "inner one\n"


@exhaustive
def test_a_submodule_follows_the_users_commits(repo, tmp_path):
    for name in ("vendor", "dropped"):
        add_submodule(repo, repo.path, name, tmp_path)
    repo.commit({"init.sh": "git submodule update --init --recursive\n"})
    repo.agent(repo.BUILD, "--max-steps", 1)
    repo.write({"vendor/code": "two\n"})
    repo.git("-C", "vendor", "commit", "-qam", "Two")
    repo.git("rm", "-qf", "dropped")
    repo.git("commit", "-qam", "Update one, and drop one")
    assert repo.agent(f"grep two vendor/code && {repo.BUILD}", "--max-steps", 1).code == 0
    assert not any(name.startswith("dropped") for name in repo.files())


def test_an_old_git_is_refused_at_the_start(repo, monkeypatch):
    monkeypatch.setattr(git, "OLDEST", (99, 0))
    refused = repo.agent()
    assert refused.code == 2 and "is too old" in refused.text and not repo.git("branch", "--list", "nightrun")
