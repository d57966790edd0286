"""Run commands. The agent, the model's commands, `init.sh` and the checks are all started here."""

import contextlib
import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ..loop.printable import without_colour
from .keys import Keys, command_environment
from .processes import LocalProcesses, Process, Processes

OUTPUT_LIMIT = 4000
_MARGIN = 1 << 16  # bytes read beyond what is shown, at each end of the output
_CHUNK = 1 << 20  # at least the capacity of a pipe

Watcher = Callable[[bytes], None]  # called with each piece of output, and with b"" while there is none


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | None  # None if the time ran out
    output: str


@dataclass(frozen=True)
class Runner:
    work: Path
    keys: Keys = field(default_factory=Keys)
    variables: Mapping[str, str] = field(default_factory=command_environment)  # all that a command gets
    processes: Callable[[], Processes] = LocalProcesses  # called once for each job
    _jobs: dict[ExitStack, "Job"] = field(default_factory=dict, init=False, repr=False, compare=False)

    def job(self, lifetime: ExitStack) -> "Job":
        """Return the job that belongs to `lifetime`. Closing `lifetime` ends all the job's processes."""
        if lifetime not in self._jobs:
            self._jobs[lifetime] = Job(self, self.processes())
            lifetime.callback(lambda: self._jobs.pop(lifetime).end())
        return self._jobs[lifetime]


class Job:
    """A group of commands. If one command starts a service, the later commands can use that service."""

    def __init__(self, runner: Runner, processes: Processes) -> None:
        self._runner = runner
        self._processes = processes

    def run(
        self,
        command: str,
        seconds: float,
        given: str = "",
        variables: Mapping[str, str] | None = None,
        watcher: Watcher | None = None,
        limit: int = OUTPUT_LIMIT,
    ) -> CommandResult:
        """Run a shell command with `given` on its standard input.

        A timeout ends the command and every process that it started.
        If the output has more than `limit` bytes, its middle is removed.
        Nothing goes through a file, so the alert command still runs when the disk is full.
        """
        work = self._runner.work.resolve()
        environment = {**(variables or {}), **self._runner.variables, "PWD": str(work)}
        with ExitStack() as child_ends:
            stdin = _input_pipe(given) if given else os.open(os.devnull, os.O_RDONLY)
            child_ends.callback(os.close, stdin)
            reading, writing = os.pipe()
            child_ends.callback(os.close, writing)
            pipe = os.fdopen(reading, "rb", buffering=0)
            child = self._processes.start(command, work, environment, stdin, writing)
        code, ends, dropped = _follow(child, pipe, time.monotonic() + seconds, watcher, limit)
        output = _shown(ends, limit, self._runner.keys, dropped)
        if code is None:
            self._processes.end_latest()
            output = f"{output}\n[stopped after {seconds:g} s]".strip()
        return CommandResult(code, output)

    def end(self) -> None:
        self._processes.end_all()


def _input_pipe(text: str) -> int:
    """Return a pipe from which `text` can be read. A thread fills it, since the command may never read it."""
    reading, writing = os.pipe()

    def fill() -> None:
        with contextlib.suppress(BrokenPipeError), open(writing, "wb") as pipe:
            pipe.write(text.encode(errors="replace"))

    threading.Thread(target=fill, daemon=True).start()
    return reading


def _follow(
    child: Process, pipe: IO[bytes], deadline: float, watcher: Watcher | None, limit: int
) -> tuple[int | None, bytes, int]:
    """Read until the command ends.

    Return its exit code, the start and the end of its output, and the number of bytes removed between them.
    """
    flowing, last = True, False
    ends, size, reach = bytearray(), 0, limit + _MARGIN
    while flowing and not last:
        last = child.poll() is not None or time.monotonic() > deadline  # then one more read gets the rest
        chunk = b""
        if select.select([pipe], [], [], 0 if last else 0.01)[0]:
            flowing = bool(chunk := os.read(pipe.fileno(), _CHUNK))
        ends += chunk
        size += len(chunk)
        del ends[reach:-reach]
        if watcher:
            watcher(chunk)
    if flowing and not (select.select([pipe], [], [], 0)[0] and not os.read(pipe.fileno(), _CHUNK)):
        # The command started a service that still has the pipe open. The service would block on a full pipe.
        threading.Thread(target=_drain, args=(pipe,), daemon=True).start()
    else:
        pipe.close()
    try:
        code = child.wait(max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        code = None
    return code, bytes(ends), size - len(ends)


def _drain(pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), _MARGIN):
            pass


def _shown(content: bytes, limit: int, keys: Keys | None, unread: int) -> str:
    # Remove colour codes and secrets before cutting, because a cut could leave half of a code or a secret.
    text, half = without_colour(os.fsdecode(content)), limit // 2
    content = os.fsencode(keys.redact(text) if keys else text)
    if len(content) > limit:
        cut = unread + len(content) - 2 * half
        notice = f"\n[{cut} bytes cut here; narrow the command, or send it to a file]\n"
        content = content[:half] + notice.encode() + content[len(content) - half :]
    return content.decode(errors="replace").replace("\0", "").strip()
