"""`nightrun clean`, and what the report of a real night tells a person to run."""

import html
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from nightrun.disk.state import lock_folder
from nightrun.real.steering.options import as_words
from nightrun.tools.keys import Keys

slow = pytest.mark.slow


def clean(repo, *options):
    before = repo.users_side()
    result = repo.command("clean", repo.path, *options)
    assert repo.users_side() == before
    return result


def left(repo):
    places = [repo.home, repo.path / ".git/nightrun", *repo.path.glob(".git/worktrees/*")]
    places += Path(os.environ["XDG_STATE_HOME"]).iterdir()
    refs = set(repo.git("for-each-ref", "--format=%(refname)").split()) - {"refs/heads/trunk"}
    return {place.name for place in places if place.exists()} | refs


@slow
def test_unmerged_work_stays_until_it_is_merged_and_then_only_refs_to_unmerged_commits_do(repo):
    repo.git("commit", "-qam", "Work in progress")
    repo.commit({"nightrun.toml": "max_failures = 1\n"})
    repo.agent("echo ok > A.txt; echo x >> junk")
    assert any(name.startswith("refs/nightrun/discarded") for name in left(repo))

    lock = lock_folder(repo.path / ".git/nightrun")
    busy = clean(repo, "--force")
    lock.release()
    assert busy.code == 2 and repo.work.is_dir()

    repo.git("switch", "-q", "--detach", "nightrun")  # to look at it, which merges nothing
    assert "work that you have not merged" in clean(repo).out and not repo.work.exists()
    assert repo.show("A.txt") == "ok" and repo.statuses()["A"] == "passed"

    repo.git("switch", "-q", "trunk")
    repo.git("merge", "-q", "--squash", "nightrun")
    repo.git("commit", "-qm", "The night's work")
    assert "Kept 2 refs to commits that you have not merged" in clean(repo).out
    assert {name.split("-")[0] for name in left(repo)} == {"refs/nightrun/discarded", "refs/nightrun/taken"}
    assert clean(repo, "--force").code == 0 and left(repo) == set()
    assert "nothing to remove" in clean(repo).out and left(repo) == set()


@slow
def test_a_persons_edit_and_unmerged_work_go_only_by_force(repo):
    repo.features("A")
    repo.agent()
    (repo.work / "mine").write_text("by hand")
    assert "--force" in clean(repo).out and (repo.work / "mine").exists()
    way_back = re.search(r"`git (branch NAME \w+)`", clean(repo, "--force").out)[1]
    assert left(repo) == set()
    repo.git(*way_back.split())
    assert repo.git("show", "NAME:A.txt") == "ok"


def test_a_branch_of_the_users_with_that_name_stays_even_by_force(repo):
    repo.git("branch", "nightrun")
    assert clean(repo, "--force").code == 0 and left(repo) == {"refs/heads/nightrun"}


@slow
def test_the_report_lists_each_features_files_and_commands_that_work_as_pasted(repo):
    agent = f"{repo.BUILD}; rm -f README; echo '$x' >> '<b>'"
    result = repo.agent(agent, "--max-steps", 1)
    page = (repo.home / "report.html").read_text()
    rows = re.findall(r"<small>(\w+)</small><code[^>]*>(.*?)</code>", page)
    assert rows == [("added", "&lt;b&gt;"), ("added", "A.txt"), ("removed", "README")]
    commands = [html.unescape(text) for text in re.findall("<kbd>(.*?)</kbd>", page)]
    (again,) = [text for text in commands if "--agent-cmd" in text]
    (undo,) = {text for text in commands if " reject A " in text}
    assert again in result.out and shlex.split(undo)[-3:] == ["reject", "A", str(repo.path)]
    assert "took 1 step." in repo.command("status", repo.work).out  # the worktree leads to its run
    words = shlex.split(again)
    assert repo.command(*words[words.index("run") :]).code == 0 and repo.show("<b>") == "$x\n$x"


@pytest.mark.parametrize(
    "command",
    [
        "agent --key {KEY}",
        "MY_TOKEN=typed-0123456789 agent",
        "agent --api-key typed-0123456789",
        "curl -H 'Authorization: Bearer typed-0123456789' x",
        "curl https://me:typed-0123456789@example.invalid",
    ],
)
def test_the_next_command_names_a_key_and_never_holds_it(command, monkeypatch):
    command = command.format(KEY=os.environ["OPENAI_API_KEY"])
    words = as_words({"agent_cmd": command, "max_hours": 2.0, "model": None, "confine": False}, Keys())
    assert "0123456789" not in words
    for name in re.findall(r"\$\{(\w+):\?\}", words):
        monkeypatch.setenv(name, "typed-0123456789")
    done = subprocess.run(["sh", "-c", f"printf '%s\\n' {words}"], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["--agent-cmd", command, "--max-hours", "2", "--no-confine"]
