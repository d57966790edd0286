"""The one way in which the agent, the model's commands, `init.sh` and the checks are started."""

import contextlib
import os
import re
import select
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ..core.process import ProcessGroup
from .keys import Keys, command_environment
from .strays import MARK, end_marked, process_ids

OUTPUT_LIMIT = 4000
_MARGIN = 1 << 16  # bytes read beyond what is shown, at each end of the output
_CHUNK = 1 << 20  # no pipe holds more
# Colours and cursor moves, titles and links, and the choice of a character set.
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])?")

Watcher = Callable[[bytes], None]  # gets the output as it comes, and b"" while there is none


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
        self._older = process_ids()  # none of these is ours, which spares reading them

    def run(
        self,
        command: str,
        seconds: float,
        given: str = "",
        variables: Mapping[str, str] | None = None,
        watcher: Watcher | None = None,
    ) -> CommandResult:
        """Run a shell command with `given` on its standard input. A time-out ends the whole job.

        Nothing goes through a file, so the alert command still runs when the disk is full.
        """
        runner = self._runner
        passed = {name: os.environ[name] for name in runner.pass_env if name in os.environ}
        work = runner.work.resolve()
        environment = {**command_environment(), **passed, **(variables or {}), **runner.variables}
        environment |= {MARK: self._mark, "PWD": str(work)}
        words, pipe = [*runner.prefix, "/bin/sh", "-c", command], subprocess.PIPE
        source = pipe if given else subprocess.DEVNULL
        child = self._group.spawn(
            words, cwd=work, env=environment, stdin=source, stdout=pipe, stderr=subprocess.STDOUT
        )
        if child.stdin:  # the command may never read it
            threading.Thread(target=_feed, args=(child.stdin, given), daemon=True).start()
        code, ends, dropped = _follow(child, time.monotonic() + seconds, watcher)
        output = _shown(ends, OUTPUT_LIMIT, runner.keys, dropped)
        if code is None:
            self.end()
            output = f"{output}\n[stopped after {seconds:g} s]".strip()
        return CommandResult(code, output)

    def end(self) -> None:
        self._group.close()
        # Agents start their commands in new sessions, outside the group. Those still carry our mark.
        end_marked(self._mark, self._older)


def without_colour(text: str) -> str:
    return _ESCAPE.sub("", text)


def _feed(pipe: IO[bytes], text: str) -> None:
    with contextlib.suppress(BrokenPipeError), pipe:
        pipe.write(text.encode(errors="replace"))


def _follow(
    child: subprocess.Popen[bytes], deadline: float, watcher: Watcher | None
) -> tuple[int | None, bytes, int]:
    """Read until the command ends. Returns its exit code, its output's ends, and the bytes between them."""
    assert child.stdout
    pipe, flowing, last = child.stdout, True, False
    ends, size, reach = bytearray(), 0, OUTPUT_LIMIT + _MARGIN
    while flowing and not last:
        last = child.poll() is not None or time.monotonic() > deadline  # then one more read has it all
        chunk = b""
        if select.select([pipe], [], [], 0 if last else 0.01)[0]:
            flowing = bool(chunk := os.read(pipe.fileno(), _CHUNK))
        ends += chunk
        size += len(chunk)
        del ends[reach:-reach]
        if watcher:
            watcher(chunk)
    if flowing and not (select.select([pipe], [], [], 0)[0] and not os.read(pipe.fileno(), _CHUNK)):
        # A service that it started holds the pipe, and would block once that was full.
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
    # Both come before the cut, which could leave half of a code or of a key.
    text, half = without_colour(os.fsdecode(content)), limit // 2
    content = os.fsencode(keys.redact(text) if keys else text)
    if len(content) > limit:
        cut = unread + len(content) - 2 * half
        notice = f"\n[{cut} bytes cut here; narrow the command, or send it to a file]\n"
        content = content[:half] + notice.encode() + content[len(content) - half :]
    return content.decode(errors="replace").replace("\0", "").strip()
