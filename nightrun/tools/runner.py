"""The one way in which the agent, the model's commands, `init.sh` and the checks are started."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence, Set
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ..core.process import ProcessGroup
from .keys import Keys, command_environment

MARK = "NIGHTRUN_JOB"
OUTPUT_LIMIT = 4000
_MARGIN = 1 << 16  # bytes read beyond what is shown, at each end of the output
_KEPT = 1 << 20  # bytes of one command's output on disk; past that, its middle is dropped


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
    variables: Mapping[str, str] = field(default_factory=dict)  # set for every command, over any others
    owner: str = ""  # starts each job's mark, so that a later process can find what this one left

    def job(self, lifetime: ExitStack) -> "Job":
        """A place for commands. All that they leave running is ended when `lifetime` closes."""
        job = Job(self, lifetime.enter_context(ProcessGroup()))
        lifetime.callback(job.end)
        return job


class Job:
    def __init__(self, runner: Runner, group: ProcessGroup) -> None:
        self._runner = runner
        self._group = group
        self._mark = runner.owner + os.urandom(16).hex()
        self._older = _process_ids()  # none of these is ours, which spares reading them

    def run(
        self, command: str, seconds: float, given: str = "", variables: Mapping[str, str] | None = None
    ) -> CommandResult:
        """Run a shell command with `given` on its standard input. A time-out ends the whole job."""
        runner = self._runner
        passed = {name: os.environ[name] for name in runner.pass_env if name in os.environ}
        work = runner.work.resolve()
        environment = {**command_environment(), **passed, **(variables or {}), **runner.variables}
        environment |= {MARK: self._mark, "PWD": str(work)}
        # The input is a file, because a command may never read it.
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile(buffering=0) as sink:
            source.write(given.encode(errors="replace"))
            source.seek(0)
            words, pipe = [*runner.prefix, "/bin/sh", "-c", command], subprocess.PIPE
            child = self._group.spawn(
                words, cwd=work, env=environment, stdin=source, stdout=pipe, stderr=subprocess.STDOUT
            )
            code, dropped = _follow(child, sink, time.monotonic() + seconds)
            output = read_ends(sink, keys=runner.keys, dropped=dropped)
        if code is None:
            self.end()
            output = f"{output}\n[stopped after {seconds:g} s]".strip()
        return CommandResult(code, output)

    def end(self) -> None:
        self._group.close()
        # Agents start their commands in new sessions, outside the group. Those still carry our mark.
        end_marked(self._mark, self._older)


def end_marked(mark: str, spared: Set[str] = frozenset()) -> None:
    """End every process whose job's mark starts like this."""
    while sum(_end_if_marked(name, f"{MARK}={mark}".encode()) for name in _process_ids() - spared):
        pass  # one may have forked in the meantime


def _follow(child: subprocess.Popen[bytes], sink: IO[bytes], deadline: float) -> tuple[int | None, int]:
    """Copy the output until the command ends. Returns its exit code, and how many bytes were dropped."""
    assert child.stdout
    pipe, dropped, flowing, last = child.stdout, 0, True, False
    while flowing and not last:
        last = child.poll() is not None or time.monotonic() > deadline  # then one more read has it all
        if select.select([pipe], [], [], 0 if last else 0.01)[0]:
            flowing = bool(sink.write(os.read(pipe.fileno(), _KEPT)))
        if (size := sink.tell()) > _KEPT:
            end = os.pread(sink.fileno(), _KEPT // 4, size - _KEPT // 4)
            sink.truncate(sink.seek(_KEPT // 4))
            dropped += size - _KEPT // 4 - sink.write(end)
    if flowing and not (select.select([pipe], [], [], 0)[0] and not os.read(pipe.fileno(), _KEPT)):
        # A service that it started holds the pipe, and would block once that was full.
        threading.Thread(target=_drain, args=(pipe,), daemon=True).start()
    else:
        pipe.close()
    try:
        return child.wait(max(deadline - time.monotonic(), 0)), dropped
    except subprocess.TimeoutExpired:
        return None, dropped


def _drain(pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), _MARGIN):
            pass


def read_ends(
    output: IO[bytes], limit: int = OUTPUT_LIMIT, keys: Keys | None = None, dropped: int = 0
) -> str:
    """The start and the end of long output, since the error is usually at one or the other."""
    file, half = output.fileno(), limit // 2
    size, reach = os.fstat(file).st_size, limit + _MARGIN
    content = os.pread(file, reach, 0) + os.pread(file, reach, max(size - reach, reach))
    unread = dropped + max(size - len(content), 0)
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
