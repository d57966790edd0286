"""Where a job's commands run. By default that is this machine, with no sandbox around them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from ..core.process import ProcessGroup
from .strays import MARK, end_marked, process_ids


class Process(Protocol):
    """The part of `subprocess.Popen` that a job uses."""

    def poll(self) -> int | None: ...

    def wait(self, timeout: float) -> int: ...


class Processes(Protocol):
    def start(self, command: str, work: Path, variables: Mapping[str, str], stdin: int, out: int) -> Process:
        """Start a shell command on these file descriptors."""

    def end_latest(self) -> None:
        """End the latest command, and every process that it started."""

    def end_all(self) -> None:
        """End every command and every process that they started. New commands can be started afterwards."""


class LocalProcesses:
    """Runs commands in one process group. An environment variable identifies any process that leaves it."""

    def __init__(self, owner: str = "") -> None:
        self._mark = owner + os.urandom(16).hex()  # with `owner`, a later run can find leftover processes
        self._older = process_ids()  # these processes are not ours, so we never need to read them
        self._group: ProcessGroup | None = None
        self._count = 0

    def start(self, command: str, work: Path, variables: Mapping[str, str], stdin: int, out: int) -> Process:
        self._group = self._group or ProcessGroup()
        self._count += 1
        marked = {**variables, MARK: self._latest_mark()}
        words = ["/bin/sh", "-c", command]
        self._latest = self._group.spawn(words, cwd=work, env=marked, stdin=stdin, stdout=out, stderr=out)
        return self._latest

    def end_latest(self) -> None:
        if self._older:
            self._latest.kill()
            end_marked(self._latest_mark(), self._older)
        else:  # with no /proc, as on macOS, the group is the only way to find its children
            self.end_all()

    def end_all(self) -> None:
        if self._group:
            self._group.close()
            self._group = None
            end_marked(self._mark, self._older)

    def _latest_mark(self) -> str:
        return f"{self._mark}-{self._count}-"
