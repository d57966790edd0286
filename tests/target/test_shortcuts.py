"""Each shortcut that makes a scripted night cheaper gives the result that the long way gives."""

import socket
import threading
from contextlib import ExitStack, closing

import pytest

from nightrun.core import git, target
from nightrun.core.notekeeper.client import Client
from nightrun.core.types import CheckFailed, Verdict
from nightrun.demo.quick_start import QuickNotekeeper
from nightrun.disk.checklist import committed_checklist, write_checklist

FIRST = target.BLUEPRINTS["F01"]


@pytest.fixture
def quick(tmp_path):
    target.seed(tmp_path)
    service = QuickNotekeeper(tmp_path)
    with ExitStack() as lifetime:
        service.stay_warm(lifetime)
        lifetime.callback(service.stop)
        yield service


def test_a_quick_load_gives_the_verdict_of_a_cold_one(quick):
    verdicts = []
    for code in ("x = 1", "x = y", "def (", "raise SystemExit(3)", "x = 1"):
        (quick.work / FIRST.path).write_text(code)
        result = quick.loads()
        assert result == target.Notekeeper(quick.work).loads()
        verdicts.append(result.verdict is Verdict.PASSED)
    assert verdicts == [True, False, False, False, True]


def test_a_quick_start_sees_an_edit_to_the_server(quick):
    quick.start()
    (quick.work / "notekeeper/store.py").write_text("raise SystemExit('edited')")
    with pytest.raises(CheckFailed, match="edited"):
        quick.start()


def test_a_warning_from_the_compiler_is_in_the_log_of_every_start(quick):
    (quick.work / FIRST.path).write_text("x = 1\ny = x is 1\n")
    for _ in range(2):
        quick.start()
        assert "SyntaxWarning" in quick.log_tail()


@pytest.mark.parametrize(
    "reply",
    [b"", b"hello there\r\n", b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}"],
)
def test_an_answer_that_is_cut_short_or_is_not_http_fails_the_check(reply):
    def answer():
        with server.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        client = Client(server.getsockname()[1], 30)
        with closing(client), pytest.raises(CheckFailed, match="a broken connection"):
            client.get("/notes")


def test_the_head_is_the_one_that_git_names(tmp_path):
    work, tree = tmp_path / "work", tmp_path / "tree"
    git.init(work)
    with pytest.raises(git.GitError):
        git.head(work)
    for number, change in enumerate(["status", "pack-refs --all", "switch -c a/b", "switch --detach HEAD~"]):
        write_checklist(work, [{"id": number}])
        git.commit_all(work, "Change the checklist")
        assert committed_checklist(work) == [{"id": number}]
        git.command(work, *change.split())
        assert git.head(work) == git.command(work, "rev-parse", "HEAD").strip()
    git.add_worktree(work, tree, "night")
    assert git.commit_all(tree, "Elsewhere") == git.command(work, "rev-parse", "night").strip()
