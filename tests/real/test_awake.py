"""Keeping the machine awake. Stand-ins take the place of `caffeinate` and `systemd-inhibit`."""

import fcntl
import os
import shlex
import subprocess
import sys

import pytest

from nightrun.real import awake

# Like the real programs, it holds a lock for as long as the command after its options runs.
STAND_IN = f"""#!{sys.executable}
import fcntl, subprocess, sys
lock = open(sys.argv[0] + ".lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
print(*sys.argv[1:], file=lock, flush=True)
subprocess.run(sys.argv[sys.argv.index("/bin/sh") :], pass_fds=[lock.fileno()])
"""


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Put a program on PATH, as the system's only one. Returns the file that the stand-in locks."""

    def install(name, script=STAND_IN):
        (folder := tmp_path / "bin").mkdir()
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        monkeypatch.setattr(awake, "SYSTEMD_FOLDER", folder if name == "systemd-inhibit" else folder / "none")
        return folder / f"{name}.lock"

    return install


def is_held(lock):
    with lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def wait_until_released(lock):
    wait = f"import fcntl; fcntl.flock(open({str(lock)!r}), fcntl.LOCK_EX)"
    subprocess.run([sys.executable, "-c", wait], check=True, timeout=60)


@pytest.mark.parametrize(("name", "option"), [("caffeinate", "-i"), ("systemd-inhibit", "--what=idle:sleep")])
def test_the_machine_is_kept_awake_only_inside_the_block(system, name, option):
    lock = system(name)
    with awake.keeping_awake(lambda notice: None):
        assert is_held(lock) and option in lock.read_text().split()
    wait_until_released(lock)


def test_it_lets_go_after_kill_9(system):
    lock = system("caffeinate")
    program = f"""from nightrun.real import awake
awake.SYSTEMD_FOLDER = awake.Path({str(awake.SYSTEMD_FOLDER)!r})
with awake.keeping_awake(lambda notice: None): input("awake\\n")"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as night:
        assert night.stdout.readline() == b"awake\n" and is_held(lock)
        night.kill()
    wait_until_released(lock)


def test_a_refusal_is_mentioned_and_stops_nothing(system):
    system("systemd-inhibit", "#!/bin/sh\necho 'Failed to inhibit: Access denied' >&2; exit 1")
    notices = []
    with awake.keeping_awake(notices.append):
        assert len(notices) == 1 and notices[0].endswith("Access denied")


@pytest.mark.slow
def test_a_night_stays_awake_until_its_alert_is_sent(repo, system):
    lock = system("caffeinate")
    probe = f"import fcntl; fcntl.flock(open({str(lock)!r}), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    repo.features("A")
    result = repo.agent("echo 'BLOCKED: no key'", "--alert", shlex.join([sys.executable, "-c", probe]))
    assert "BlockingIOError" in result.text
    wait_until_released(lock)
