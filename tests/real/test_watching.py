"""`nightrun status` and `nightrun log`, during a night and after it."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from nightrun.commands.log import _Tail
from nightrun.core.types import Feature, RunState
from nightrun.disk.events import EventLog
from nightrun.disk.state import lock_folder, save_state
from nightrun.real.agents import output
from nightrun.tools.keys import Keys
from nightrun.tools.runner import Runner


def test_status_shows_the_feature_in_hand_and_the_wait_only_while_the_night_lives(tmp_path, nightrun):
    features = (Feature("A", "First", True, "true"), Feature("B", "Second", check="true"))
    save_state(tmp_path, RunState("", features))
    log, now = EventLog(tmp_path), time.time()
    log.append("start", time=now - 9000)
    log.append("green", time=now - 3995, feature="A", commit="abc")
    log.append("fault", time=now - 50, reason="\x1b[31mUsage limit reached\x1b[0m")
    log.append("wait", time=now - 50, seconds=7275)
    with ExitStack() as alive:
        alive.callback(lock_folder(tmp_path).release)
        text = nightrun("status", tmp_path).out
        assert "In progress for 1 h 7 min: B Second\nWaiting until " in text
        assert text.endswith(" (2 h left). Usage limit reached\n")
        status = json.loads(nightrun("status", tmp_path, "--json").out)
        assert (status["in_hand"]["since"], status["wait"]["until"]) == (now - 3995, now - 50 + 7275)
    status = json.loads(nightrun("status", tmp_path, "--json").out)
    assert (status["running"], status["in_hand"], status["wait"]) == (False, None, None)
    assert "Waiting" not in nightrun("status", tmp_path).out


def test_a_first_run_that_has_logged_and_not_yet_saved_is_running(repo):
    (home := repo.path / ".git/nightrun").mkdir()
    EventLog(home).append("baseline", step=0, commit="1", failed={}, passed={})
    with lock_folder(home):
        assert "The run is starting" in repo.command("status", repo.path).out
        assert "still starting" in repo.command("report", repo.path).text


@pytest.mark.slow
@pytest.mark.exhaustive
def test_status_says_running_while_a_run_starts(repo, tmp_path):
    """`init.sh` asks for the status, as a person in another terminal might."""
    ask = f"'{sys.executable}' -m nightrun status --json '{repo.path}' > {tmp_path}/status"
    repo.commit({"init.sh": f"test -e {tmp_path}/status || {ask}"})
    for steps in (0, 1):  # the first run has no state yet, and the second has the first one's outcome
        repo.agent(repo.BUILD, "--max-steps", "1")
        status = json.loads((tmp_path / "status").read_text())
        assert [status[key] for key in ("running", "outcome", "in_hand", "steps")] == [
            True,
            None,
            None,
            steps,
        ]
        (tmp_path / "status").unlink()


@pytest.mark.slow
def test_log_follows_the_agent_live_without_colour_or_keys(repo, nightrun, tmp_path):
    talk = r"printf '\033[1;32mkey\033[0m %s\n\033]0;title\007' $OPENAI_API_KEY"
    wait = f"until test -e {tmp_path}/seen; do sleep 0.05; done"
    script = f"{talk}; {wait}; test -e once && {repo.BUILD}; touch once"
    program = [sys.executable, "-m", "nightrun"]
    with subprocess.Popen([*program, "run", repo.path, "--no-confine", "--agent-cmd", script]) as night:
        while not repo.events("start") and night.poll() is None:
            time.sleep(0.05)
        with subprocess.Popen([*program, "log", "-f", repo.path], stdout=subprocess.PIPE, text=True) as log:
            seen = [*iter(lambda: log.stdout.readline().strip() or "| key [withheld]", "| key [withheld]")]
            (tmp_path / "seen").touch()  # the agent's first call has not ended until now
            rest = log.stdout.read()
    assert (night.returncode, log.returncode) == (0, 0)
    assert "The agent works on A." in seen[-1] and rest.count("| key [withheld]") == 2
    assert "step 1 " in rest and "B passed." in rest and "Every feature" in rest.splitlines()[-1]
    assert nightrun("log", repo.path).out.endswith(rest)
    assert "Its last output: key [withheld]\n" in repo.events("step")[1]["context"]
    written = repo.everything_written()
    assert repo.KEY not in written and "u001b" not in written


@pytest.mark.slow
def test_log_shows_a_models_talk_and_calls(repo, provider, nightrun):
    assert "Nothing has run" in nightrun("log", repo.path).text
    repo.run(*provider.options(), "--tool-format", "plain", "--max-steps", "1")
    assert "| So.\n          | @write A.txt\n" in nightrun("log", repo.path, "--follow").out


def recorded(home):
    with ExitStack() as files:
        tails = [_Tail(home / name, files) for name in (output.OLDER_FILE, output.OUTPUT_FILE)]
        return "\n".join(record.get("text", "") for tail in tails for record in tail.new_records())


def test_no_part_of_a_key_is_recorded_however_the_output_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_PAUSE", 0)
    monkeypatch.setattr(output, "_BURST", 50)
    monkeypatch.setenv("A_KEY", one := "SECRET" * 3)
    monkeypatch.setenv("B_KEY", several := f"{'HIDDEN' * 3}\n{'UNSEEN' * 3}")
    with output.recording(tmp_path, Keys(), "A") as take:
        for byte in f"10%\r100%\r\né {one}\n{several}\n".encode():
            take(bytes([byte]))
        take(f"{one}{'.' * 35}\nend".encode())
    assert recorded(tmp_path).split("\n")[1:] == [
        *("100%", "é [withheld]", "[withheld]", "[withheld]", "[53 bytes left out]", "", "end")
    ]


def test_a_flood_of_output_takes_little_disk_and_a_follower_misses_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_PAUSE", 0)
    monkeypatch.setattr(output, "FILE_LIMIT", 200_000)
    with ExitStack() as lifetime, output.recording(tmp_path, Keys(), "A") as take:
        tail, lines = _Tail(tmp_path / output.OUTPUT_FILE, lifetime), []

        def watcher(chunk):
            take(chunk)
            lines.extend(line for record in tail.new_records() for line in record.get("text", "").split())

        Runner(tmp_path).job(lifetime).run("seq 300000", 60, watcher=watcher)
    assert lines == [str(number) for number in range(1, 300001)]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 600_000
    assert recorded(tmp_path).endswith("\n300000")
