"""Stops a running answer that loops forever, waits for input, prints too much or exits.

None of these raises an exception, so this module turns them into clear messages. It is not a sandbox. An
answer runs in the same process as the checks, so a hostile answer can access everything that they can.
"""

import io
import os
import signal
import sys
from collections import deque
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from .. import problems
from ..problems import Cause, Cells, Line, RefusedImport, number_of
from .channel import Channel

# This limit is in processor time, so a busy machine does not make an answer reach it sooner.
SPIN_SECONDS = 3
SHOWN_CHARACTERS = 4_000
SHOWN_OF_ONE_CHECK = 1_000_000  # when a check runs alone
FLOOD_CHARACTERS = 20_000_000
FLOOD_WRITES = 200_000

_exit = os._exit


class Watchdog:
    """Captures an answer's output, stops the answer when necessary, and sends the job's messages."""

    def __init__(self, cells: Cells, channel: Channel, shown: int = SHOWN_CHARACTERS) -> None:
        self.cells = cells
        self._channel = channel
        self._shown = shown
        self._pid = os.getpid()
        self._output = _Output(shown, lambda: self._halt_here(problems.flooded))

    def start(self) -> None:
        sys.stdout = sys.stderr = self._output
        sys.stdin = _BlockedInput(lambda: self._halt_here(problems.asked_for_input))
        sys.breakpointhook = lambda *_, **__: self._halt_here(problems.asked_for_input)
        os._exit = self._on_exit
        for name in [name for name in sys.modules if name.partition(".")[0] == "nightrun"]:
            del sys.modules[name]
        sys.meta_path.insert(0, _NoReference())
        self.expect_progress()

    def expect_progress(self, progress: Callable[[], object] = lambda: None) -> None:
        """Stop the answer if it later computes for SPIN_SECONDS while `progress()` stays the same."""
        last = progress()

        def check_progress(_signal: int, frame: FrameType | None) -> None:
            nonlocal last
            before, last = last, progress()
            if before == last and (where := self.cells.running(frame)):
                message = problems.never_finished(where, f"{SPIN_SECONDS} s of computing")
                self.halt(message, Cause.TIMEOUT, where)

        signal.signal(signal.SIGVTALRM, check_progress)
        signal.setitimer(signal.ITIMER_VIRTUAL, SPIN_SECONDS, SPIN_SECONDS)

    def printed(self) -> str:
        """Return what was printed since the last call."""
        latest, self._output.latest = self._output.latest, OutputExcerpt(self._shown)
        return str(latest)

    def send(self, kind: str, **fields: object) -> None:
        if os.getpid() != self._pid:  # ignore a fork that the answer made
            return
        # Ignore a result that the answer's own code tries to send.
        if kind in ("output", "problem") or not self.cells.running(sys._getframe()):
            self._channel.send({"kind": kind, **fields})

    def halt(self, message: str, cause: Cause, where: Line | None = None) -> NoReturn:
        """End the job immediately. An exception is not enough, because the answer could catch it."""
        self._end("problem", message=message, cause=cause, line=number_of(where))

    def finish(self) -> NoReturn:
        self._end("finished")

    def _end(self, kind: str, **fields: object) -> NoReturn:
        try:
            self.send("output", text=self._output.shown, latest=self.printed())
            self.send(kind, **fields)
        finally:
            _exit(0)

    def _halt_here(self, describe: Callable[[Line | str], str]) -> NoReturn:
        where = self.cells.running(sys._getframe())
        self.halt(describe(where or "The run"), Cause.CRASHED, where)

    def _on_exit(self, status: int) -> NoReturn:
        if os.getpid() != self._pid:
            _exit(status)
        self._halt_here(problems.exited)


class OutputExcerpt:
    """Keeps the start and the end of the printed output, because learners debug with `print`."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._start = ""
        self._end: deque[str] = deque(maxlen=self._half)
        self._size = 0

    def add(self, text: str) -> None:
        room = self._half - len(self._start)
        self._start += text[:room]
        self._end.extend(text[room:][-self._half :])
        self._size += len(text)

    def __str__(self) -> str:
        cut = self._size - len(self._start) - len(self._end)
        gap = f"\n[{cut:,} characters cut here]\n" if cut else ""
        return self._start + gap + "".join(self._end)


class _Output(io.StringIO):
    encoding = "utf-8"

    def __init__(self, limit: int, on_flood: Callable[[], NoReturn]) -> None:
        super().__init__()
        self.shown = ""  # the start of the job's output
        self.latest = OutputExcerpt(limit)  # the output since the current check or run began
        self._on_flood = on_flood
        self._characters = self._writes = 0

    def write(self, text: str) -> int:
        self.shown += text[: SHOWN_CHARACTERS - len(self.shown)]
        self.latest.add(text)
        self._characters += len(text)
        self._writes += 1
        if self._characters > FLOOD_CHARACTERS or self._writes > FLOOD_WRITES:
            self._on_flood()
        return len(text)


class _BlockedInput(io.StringIO):
    def __init__(self, on_read: Callable[[], NoReturn]) -> None:
        super().__init__()
        self._on_read = on_read

    def read(self, size: int | None = -1, /) -> NoReturn:
        self._on_read()

    readline = read


class _NoReference:
    """An import hook that blocks every import of the installed harness."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name.partition(".")[0] == "nightrun":
            raise RefusedImport(f"a lab imports `harness`, not `{name}`", name="nightrun")
