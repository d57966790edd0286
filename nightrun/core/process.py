"""Child processes that cannot outlive the process that started them."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any, Self


class ProcessGroup:
    """Children, and their children, that end together: on `close`, or when this process dies.

    No `finally` runs after `kill -9`, so the group holds a small shell that waits on a pipe from us.
    However we end, the system closes that pipe, and the shell then kills the whole group.
    """

    def __init__(self) -> None:
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", "read -r _; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._children = [self._keeper]

    @property
    def id(self) -> int:
        """What a forked child passes to `os.setpgid` to join the group."""
        return self._keeper.pid

    def spawn(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Start a command in the group. Takes the options of `subprocess.Popen`."""
        options.setdefault("stdin", subprocess.DEVNULL)
        child = subprocess.Popen(command, process_group=self._keeper.pid, **options)
        self._children.append(child)
        return child

    def close(self) -> None:
        if not self._children:
            return
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, signal.SIGKILL)
        while self._children:
            child = self._children.pop()
            child.kill()  # it may have left the group
            child.wait()
        if self._keeper.stdin:
            self._keeper.stdin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
