"""The one way in which the agent, the model's commands, `init.sh` and the checks are started."""

import contextlib
import os
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ..core.process import ProcessGroup
from ..shell import OUTPUT_LIMIT, CommandResult, command_environment
from .keys import Keys

MARK = "NIGHTRUN_JOB"
_KEPT_BYTES = 1 << 16  # of each end of the output; far more than is shown, so that no cut splits a key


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
        self._mark = uuid.uuid4().hex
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
                return CommandResult(child.wait(seconds), self._read(sink.fileno()))
            except subprocess.TimeoutExpired:
                self.end()
                return CommandResult(
                    None, f"{self._read(sink.fileno())}\n[stopped after {seconds:g} s]".strip()
                )

    def end(self) -> None:
        self._group.close()
        # Agents start their commands in new sessions, outside the group. Those still carry our mark.
        mark = f"{MARK}={self._mark}".encode()
        while sum(_end_if_marked(name, mark) for name in _process_ids() - self._older):
            pass  # one may have forked in the meantime

    def _read(self, output: int) -> str:
        size = os.fstat(output).st_size
        content = os.pread(output, _KEPT_BYTES, 0)
        if size > _KEPT_BYTES:
            content += os.pread(output, _KEPT_BYTES, max(size - _KEPT_BYTES, _KEPT_BYTES))
        text = self._runner.keys.redact(content.decode(errors="replace")).replace("\0", "").strip()
        half = OUTPUT_LIMIT // 2
        cut = f"{text[:half]}\n[the middle is cut; narrow the command, or send it to a file]\n{text[-half:]}"
        return text if len(text) <= len(cut) else cut


def _process_ids() -> set[str]:
    return set(filter(str.isdecimal, os.listdir("/proc"))) if os.path.isdir("/proc") else set()


def _end_if_marked(process: str, mark: bytes) -> bool:
    with contextlib.suppress(OSError), open(f"/proc/{process}/environ", "rb", buffering=0) as file:
        if mark in file.read():
            os.kill(int(process), signal.SIGKILL)
            return True
    return False
