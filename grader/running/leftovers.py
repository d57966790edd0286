"""What the warm process does so that nothing of one job reaches the next."""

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
    """Become the parent of whatever a job leaves running, even in a session of its own. Linux only."""
    _prctl(_SET_CHILD_SUBREAPER, 1)


def set_private(private: bool) -> None:
    """Whether this process's pipes and memory are closed to others of the same user, under /proc."""
    _prctl(_SET_DUMPABLE, not private)


def own_settings() -> object:
    """What another process of the same user can change about this one, and a fork would inherit."""
    limits = [resource.getrlimit(getattr(resource, name)) for name in dir(resource) if "RLIMIT_" in name]
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return limits, cores, os.getpriority(os.PRIO_PROCESS, 0)


def end_children() -> None:
    pid = os.getpid()
    while True:
        # Process 1 of a sandbox can signal all the others at once, which no chain of forks outruns.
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
