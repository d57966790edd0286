"""The fork server, which forks a monitor process for each job and cleans up after the job.

The monitor reads the job, runs it in a child process, and reports how the child ended. The server never runs
or even reads an answer, so a later fork cannot find an earlier answer in its memory.
"""

import contextlib
import gc
import importlib
import json
import os
import re
import select
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import IO, NoReturn

from nightrun.core.process import ProcessGroup

from ..assembly import lab_files, lab_scripts
from ..labs import all_labs, load_lab
from . import cleanup
from .channel import Channel
from .child import STACK_SIGNAL, run_job
from .jobs import CHECK_ENDED, CHECKS, Job, JobResult

MAX_REPORT_BYTES = 32 << 20


def serve() -> None:
    scratch = Path(os.environ["NIGHTRUN_SCRATCH"])  # emptied after each job, so it must not have a default
    existing, settings = os.listdir(scratch), cleanup.own_settings()
    cleanup.adopt_orphans()
    cleanup.set_private(True)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 of a sandbox ignores signals with no handler
    for count, kind in enumerate(iter(lambda: os.read(0, 1), b"")):
        if kind == CHECKS:
            importlib.import_module("grader.running.session")  # this also imports pytest
        if count == 1:  # wait for a second job: a single check is faster without GitPython
            all_labs()  # parsed once, for every fork
            with contextlib.suppress(ImportError):
                importlib.import_module("nightrun.core.git")
        gc.freeze()  # otherwise garbage collection in the fork would copy every shared page
        monitor = os.fork()
        if monitor == 0:
            _monitor_job(scratch)
        replied = _exits_cleanly(monitor)
        cleanup.end_children()
        try:
            cleanup.empty(scratch, keep=existing)
            clean = cleanup.own_settings() == settings
        except (OSError, RecursionError):
            clean = False
        if replied:
            os.write(1, b"\n\n")
        if not (replied and clean):
            os._exit(1)  # the runner will start a new server


def _monitor_job(scratch: Path) -> NoReturn:
    """Read one job, run it, and report how it ended. This never returns."""
    try:
        job = Job.decode(sys.stdin.buffer.readline())
        lab, folder = load_lab(Path(job.lab_folder)), Path(tempfile.mkdtemp(prefix="lab-", dir=scratch))
        harness = {f"harness/{name}": content for name, content in lab_files(lab, job.answers).items()}
        _write_all(folder, harness | lab_scripts(lab))
        # After this byte, the runner blames the answer, not the installation, if this process dies.
        print(end=" ", flush=True)
        print(json.dumps(asdict(run_in_fork(job, folder))), end="", flush=True)
        os._exit(0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _write_all(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files into a new folder.

    `assemble` takes three times as long, because it writes each file atomically.
    """
    for name in {os.path.dirname(name) for name in files}:
        os.makedirs(os.path.join(folder, name), exist_ok=True)
    for name, content in files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(content)


def _exits_cleanly(monitor: int) -> bool:
    """Wait for the monitor process, and return whether it exited with status 0."""
    while True:
        # Wait for any child, so that orphans do not stay as zombies.
        pid, status = os.waitpid(-1, os.WUNTRACED)
        if pid == monitor and os.WIFSTOPPED(status):
            os.kill(monitor, signal.SIGKILL)
        elif pid == monitor:
            return status == 0


def run_in_fork(job: Job, folder: Path) -> JobResult:
    """Run a job on the lab assembled in `folder`, and end every process that it started."""
    with tempfile.TemporaryFile() as results, tempfile.TemporaryFile() as stack, ProcessGroup() as group:
        channel = Channel(results.fileno())
        pid = os.fork()
        if pid == 0:
            try:
                os.setpgid(0, group.id)
                cleanup.set_private(False)
                signal.signal(signal.SIGINT, signal.default_int_handler)
                run_job(job, folder, channel, stack.fileno())
            finally:
                os._exit(1)  # never unwind into the server's own code
        exit_code = None
        try:
            exit_code = _wait(pid, job.timeout, _Progress(results).report if job.run is None else None)
            timed_out = exit_code is None
            if timed_out:
                os.kill(pid, STACK_SIGNAL)
                exit_code = _wait(pid, 2)
        finally:
            if exit_code is None:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        return JobResult(
            channel.verified_messages(_read(results)),
            _read(stack)[:100_000].decode(errors="replace"),
            timed_out,
            exit_code or 0,
        )


class _Progress:
    """Tells the runner when a check has ended.

    This only drives a progress display, so it ignores signatures.
    """

    def __init__(self, results: IO[bytes]) -> None:
        self._results = results.fileno()
        self._read = 0
        self._ended: set[bytes] = set()

    def report(self) -> None:
        lines = os.pread(self._results, 1 << 20, self._read).rpartition(b"\n")[0]
        self._read += len(lines)
        for test in re.findall(rb'{"kind": "(?:passed|failed)", "test": "(\w+)', lines):
            if test not in self._ended and len(self._ended) < 1000:
                self._ended.add(test)
                os.write(1, CHECK_ENDED)


def _wait(pid: int, seconds: float, meanwhile: Callable[[], None] | None = None) -> int | None:
    """Wait for the child and return its exit code, or None if it is still running after `seconds`."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if meanwhile:
            meanwhile()
        if ended:
            return os.waitstatus_to_exitcode(status)
        if select.select([sys.stdin], [], [], min(0.05, 0.002 + waited / 50))[0]:
            sys.exit()  # no input is sent during a job, so the grader has closed the pipe
    return None


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_REPORT_BYTES)


if __name__ == "__main__":
    serve()
    os._exit(0)  # skip Python's slow shutdown, because the grader is waiting
