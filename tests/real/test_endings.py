"""However a night ends, it leaves an outcome, a report and the alert."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys

import pytest

from nightrun.commands import run as command
from nightrun.loop.operations import Operations
from nightrun.morning.standings import read_morning

pytestmark = pytest.mark.slow


@pytest.fixture
def ending(repo, tmp_path):
    """The outcome, which the log, the report and the alert must all have, and the alert's text."""
    repo.commit({"nightrun.toml": f"alert = '(echo $NIGHTRUN_OUTCOME; cat) > {tmp_path}/alert'"})

    def ending():
        outcome, _, text = (tmp_path / "alert").read_text().partition("\n")
        assert read_morning(repo.home).condition == repo.events("end")[-1]["outcome"] == outcome
        assert f">{outcome}:</span>" in (repo.home / "report.html").read_text().lower()
        return outcome, text

    return ending


def words(repo, script):
    return [sys.executable, "-m", "nightrun", "run", repo.path, "--no-confine", "--agent-cmd", script]


def test_an_error_of_nightruns_own(repo, ending, monkeypatch):
    def broken(*_):
        raise KeyError(repo.KEY)

    monkeypatch.setattr(Operations, "verify", broken)
    result = repo.agent()
    outcome, text = ending()
    assert (result.code, outcome) == (5, "crashed") and "KeyError: '[withheld]'" in text
    assert "in broken" in (repo.path / ".git/nightrun/traceback.txt").read_text()
    assert repo.KEY not in repo.everything_written() and not (repo.work / "A.txt").exists()


def test_a_report_that_cannot_be_written_does_not_stop_the_alert(repo, ending, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "read_morning", lambda _: 1 / 0)
    result = repo.agent("no-such-agent")
    assert result.code == 5 and "The report could not be written" in result.text
    assert "not found" in (tmp_path / "alert").read_text()


@pytest.mark.exhaustive
def test_replies_of_odd_shapes_end_nothing(repo, provider):
    odd_usage = {"choices": [{"message": {"content": "hi"}}], "usage": {"prompt_tokens": "12"}}
    odd = [odd_usage, {"choices": {"a": 1}}, "[" * 100000, "null", {"choices": [{"finish_reason": "stop"}]}]
    provider.script = [provider.builds, *((200, body, {}) for body in odd), provider.builds]
    assert (repo.run(*provider.options()).code, len(provider.requests)) == (0, 7)


@pytest.mark.exhaustive
def test_a_full_disk(repo, ending, tmp_path):
    """The record, the worktree and the temporary folder are all on the disk that the agent fills."""
    private = ["unshare", "--map-root-user", "--mount"]
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=8m none {disk}"
    if not shutil.which("unshare") or subprocess.run([*private, "sh", "-c", mount]).returncode:
        pytest.skip("needs a mount namespace")
    night = f"'{sys.executable}' -m nightrun run {disk}/repo --no-confine --agent-cmd"
    script = f"""
        {mount} || exit; cp -a '{repo.path}' {disk}/repo; export TMPDIR={disk} XDG_STATE_HOME={disk}
        {night} '{repo.BUILD}; test ! -e B.txt || cat /dev/zero > {disk}/fill'; echo "first: $?"
        cp -aL {disk}/repo/.nightrun '{repo.home}'
        rm {disk}/fill; {night} '{repo.BUILD}'; echo "second: $?"
    """
    out = subprocess.run([*private, "sh", "-c", script], capture_output=True, text=True).stdout
    assert "first: 5" in out and "second: 0" in out
    outcome, text = ending()
    assert outcome == "crashed" and "space" in text  # in the words of git, or of the system


@pytest.mark.exhaustive
def test_a_terminal_that_is_closed_during_a_wait(repo, ending, nightrun):
    ours, theirs = pty.openpty()
    limit = "test -e half && echo 'Usage limit reached, resets in 2h' && exit 1"
    script = f"{limit}; test -e A.txt && echo x > half || {repo.BUILD}"
    # Opening the terminal makes it the new session's own.
    shell = ["sh", "-c", f'exec "$@" <> {os.ttyname(theirs)} >&0 2>&0', "sh", *words(repo, script)]
    with subprocess.Popen(
        shell,
        start_new_session=True,
        env=os.environ | {"TERM": "xterm"},
        # Under nohup the night would inherit an ignored SIGHUP, and sit through its two hours.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as child:
        while not repo.events("wait") and child.poll() is None:
            if select.select([ours], [], [], 0.05)[0]:
                os.read(ours, 65536)
        try:
            waiting = json.loads(nightrun("status", repo.path, "--json").out)
        finally:
            os.close(theirs)
            os.close(ours)
    assert waiting["in_hand"]["id"] == "B" and 3600 < waiting["wait"]["seconds"] <= 7200
    assert child.returncode == 129 and not (repo.work / "half").exists()
    assert ending() == ("budget", "The terminal was closed. Run it again to resume.\n")


@pytest.mark.exhaustive
def test_a_night_goes_on_when_nobody_reads_its_output(repo):
    with subprocess.Popen(words(repo, repo.BUILD), stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        child.stdout.close()
    assert child.returncode == 0 and (repo.home / "report.html").exists()
