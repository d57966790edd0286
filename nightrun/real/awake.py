"""Keeping the machine from going to sleep while a night runs, where the system has a program for that."""

import contextlib
import select
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from ..core.process import ProcessGroup

# Each keeps the machine awake for as long as the command after it runs. Closing the lid still puts it to
# sleep, since a laptop must not run hot in a bag.
_CAFFEINATE = ("caffeinate", "-i", "-s")
_INHIBIT = ("systemd-inhibit", "--what=idle:sleep", "--who=nightrun", "--why=A night is running")
SYSTEMD_FOLDER = Path("/run/systemd/system")  # exists if systemd is running. In a container it seldom is
_STARTED = "started"
_WAIT_FOR_EVER = ("/bin/sh", "-c", f"echo {_STARTED}; exec sleep 2147483647")
_SECONDS_TO_START = 5


@contextlib.contextmanager
def keeping_awake(tell: Callable[[str], None]) -> Iterator[None]:
    """Keep the machine awake inside this block. If the system refuses, tell the user and go on.

    The program runs in a `ProcessGroup`, so it ends even if this process is killed.
    """
    with contextlib.ExitStack() as lifetime:
        program = _INHIBIT if SYSTEMD_FOLDER.is_dir() else _CAFFEINATE
        if shutil.which(program[0]) and (problem := _start(program, lifetime)):
            tell(f"{program[0]} cannot keep this machine awake. Turn off automatic sleep yourself. {problem}")
        yield


def _start(program: tuple[str, ...], lifetime: contextlib.ExitStack) -> str:
    """Start the program, and return why it did not work, or ""."""
    group = lifetime.enter_context(ProcessGroup())
    try:
        child = group.spawn([*program, *_WAIT_FOR_EVER], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        return str(error)
    assert child.stdout
    output = lifetime.enter_context(child.stdout)
    if not select.select([output], [], [], _SECONDS_TO_START)[0]:
        return "The program did not respond."
    line = output.readline().decode(errors="replace").strip()
    return "" if line == _STARTED else line or "The program exited immediately."
