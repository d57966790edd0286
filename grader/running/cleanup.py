"""Cleans up after each job in the fork server, so that one job cannot affect the next job."""

import contextlib
import ctypes
import os
import resource
import shutil
import signal
import sys
from collections.abc import Collection
from pathlib import Path

_SET_DUMPABLE, _SET_CHILD_SUBREAPER = 4, 36
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def adopt_orphans() -> None:
    """Become the parent of any process that a job leaves running, even in a new session. Linux only."""
    _prctl(_SET_CHILD_SUBREAPER, 1)


def set_private(private: bool) -> None:
    """Set whether other processes of the same user are denied access to our pipes and memory in /proc."""
    _prctl(_SET_DUMPABLE, not private)


def own_settings() -> object:
    """Return the process settings that another process of the same user can change and a fork inherits."""
    limits = [resource.getrlimit(getattr(resource, name)) for name in dir(resource) if "RLIMIT_" in name]
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return limits, cores, os.getpriority(os.PRIO_PROCESS, 0)


def end_children() -> None:
    """Kill every child process, and wait until all of them have ended."""
    pid = os.getpid()
    while True:
        # Process 1 of a sandbox can signal all other processes at once, so repeated forking cannot escape.
        targets = [-1] if pid == 1 else _children(pid)
        for target in targets:
            with contextlib.suppress(ProcessLookupError):
                os.kill(target, signal.SIGKILL)
        try:
            if os.waitpid(-1, 0 if targets else os.WNOHANG)[0] == 0:
                return
        except ChildProcessError:
            return


def empty(scratch: Path, keep: Collection[str]) -> None:
    """Delete everything in the folder except the names in `keep`."""
    scratch.chmod(0o700)
    for parent, folders, _ in os.walk(scratch):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(0o700)
    for path in scratch.iterdir():
        if path.name in keep:
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _children(pid: int) -> list[int]:
    try:
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []


def _prctl(option: int, value: int) -> None:
    if _LIBC:
        _LIBC.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
