"""Find and end the processes that left their job's group, by a mark in their environment. Needs /proc."""

import contextlib
import os
import signal
import time
from collections.abc import Set
from pathlib import Path

MARK = "NIGHTRUN_JOB"
_PATIENCE = 5  # seconds; a process can hang while it starts a program


def process_ids() -> set[str]:
    return set(filter(str.isdecimal, os.listdir("/proc"))) if os.path.isdir("/proc") else set()


def end_marked(mark: str, spared: Set[str] = frozenset()) -> None:
    """End every process whose job mark starts with `mark`, except the processes in `spared`."""
    settled, deadline = set(spared), time.monotonic() + _PATIENCE
    # A process may fork during the search, so repeat until a listing shows no new process.
    while (names := process_ids() - settled) and time.monotonic() < deadline:
        settled |= {name for name in names if _settle(name, f"{MARK}={mark}".encode())}


def _settle(process: str, mark: bytes) -> bool:
    """End the process if it has the mark. Return False if its environment cannot be read yet."""
    with contextlib.suppress(OSError):
        environment = Path("/proc", process, "environ").read_bytes()
        if mark in environment:
            os.kill(int(process), signal.SIGKILL)
        return bool(environment) or _has_no_environment(process)
    return True


def _has_no_environment(process: str) -> bool:
    """Return whether the environment is really empty. It also looks empty for a moment during `exec`.

    The field numbers come from proc_pid_stat(5).
    """
    after_name = Path("/proc", process, "stat").read_bytes().rpartition(b")")[2].split()
    field = dict(enumerate(after_name, start=3))
    memory, loaded = field.get(23, b"0") != b"0", field.get(26) != b"0"
    return not memory or (loaded and field.get(50) == field.get(51))
