"""The one way in which the agent, the model's commands, `init.sh` and the checks are started."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ..core.process import ProcessGroup
from .keys import Keys, command_environment

MARK = "NIGHTRUN_JOB"
OUTPUT_LIMIT = 4000
_MARGIN = 1 << 16  # bytes read beyond what is shown, at each end of the output


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | None  # None if the time ran out
    output: str


@dataclass(frozen=True)
class Runner:
    work: Path
    keys: Keys = field(default_factory=Keys)
    prefix: Sequence[str] = ()  # confines a command
    pass_env: Sequence[str] = ()  # secret variables that commands may have all the same

    def job(self, lifetime: ExitStack) -> "Job":
        """A place for commands. All that they leave running is ended when `lifetime` closes."""
        job = Job(self, lifetime.enter_context(ProcessGroup()))
        lifetime.callback(job.end)
        return job


class Job:
    def __init__(self, runner: Runner, group: ProcessGroup) -> None:
        self._runner = runner
        self._group = group
        self._mark = os.urandom(16).hex()
        self._older = _process_ids()  # none of these is ours, which spares reading them

    def run(
        self, command: str, seconds: float, given: str = "", variables: Mapping[str, str] | None = None
    ) -> CommandResult:
        """Run a shell command with `given` on its standard input. A time-out ends the whole job."""
        runner = self._runner
        passed = {name: os.environ[name] for name in runner.pass_env if name in os.environ}
        environment = {**command_environment(), **passed, **(variables or {}), MARK: self._mark}
        environment["PWD"] = str(runner.work)
        # Files and not pipes: a command may never read the one, and may leave a child holding the other.
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
            source.write(given.encode(errors="replace"))
            source.seek(0)
            words = [*runner.prefix, "/bin/sh", "-c", command]
            child = self._group.spawn(
                words, cwd=runner.work, env=environment, stdin=source, stdout=sink, stderr=sink
            )
            try:
                return CommandResult(child.wait(seconds), read_ends(sink, keys=runner.keys))
            except subprocess.TimeoutExpired:
                self.end()
                so_far = read_ends(sink, keys=runner.keys)
                return CommandResult(None, f"{so_far}\n[stopped after {seconds:g} s]".strip())

    def end(self) -> None:
        self._group.close()
        # Agents start their commands in new sessions, outside the group. Those still carry our mark.
        mark = f"{MARK}={self._mark}".encode()
        while sum(_end_if_marked(name, mark) for name in _process_ids() - self._older):
            pass  # one may have forked in the meantime


def read_ends(output: IO[bytes], limit: int = OUTPUT_LIMIT, keys: Keys | None = None) -> str:
    """The start and the end of long output, since the error is usually at one or the other."""
    file, half = output.fileno(), limit // 2
    size, reach = os.fstat(file).st_size, limit + _MARGIN
    content = os.pread(file, reach, 0) + os.pread(file, reach, max(size - reach, reach))
    unread = max(size - len(content), 0)
    if keys:  # before the cut, which could leave half of one
        content = os.fsencode(keys.redact(os.fsdecode(content)))
    if len(content) > limit:
        cut = unread + len(content) - 2 * half
        notice = f"\n[{cut} bytes cut here; narrow the command, or send it to a file]\n"
        content = content[:half] + notice.encode() + content[len(content) - half :]
    return content.decode(errors="replace").replace("\0", "").strip()


def _process_ids() -> set[str]:
    return set(filter(str.isdecimal, os.listdir("/proc"))) if os.path.isdir("/proc") else set()


def _end_if_marked(process: str, mark: bytes) -> bool:
    with contextlib.suppress(OSError), open(f"/proc/{process}/environ", "rb", buffering=0) as file:
        if mark in file.read():
            os.kill(int(process), signal.SIGKILL)
            return True
    return False
