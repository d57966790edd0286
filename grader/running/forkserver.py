"""The warm process: it forks a keeper for each job, and clears up after it.

The keeper reads the job, runs it in a fork of its own, and writes how it ended. The warm process never
runs an answer or even reads one, so a later fork finds nothing of an earlier answer in its memory.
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
from . import leftovers
from .channel import Channel
from .child import STACK_SIGNAL, run_job
from .jobs import CHECK_ENDED, CHECKS, Ending, Job

MAX_REPORT_BYTES = 32 << 20


def serve() -> None:
    scratch = Path(os.environ["NIGHTRUN_SCRATCH"])  # emptied after each job, so never a default folder
    not_ours, settings = os.listdir(scratch), leftovers.own_settings()
    leftovers.adopt_orphans()
    leftovers.set_private(True)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # without a handler, no signal reaches a sandbox's process 1
    for count, kind in enumerate(iter(lambda: os.read(0, 1), b"")):
        if kind == CHECKS:
            importlib.import_module("grader.running.session")  # and with it pytest
        if count == 1:  # a single check of an early day is over sooner without GitPython
            all_labs()  # parsed once, for every fork
            with contextlib.suppress(ImportError):
                importlib.import_module("nightrun.core.git")
        gc.freeze()  # a collection in the fork would copy every page that it shares with us
        keeper = os.fork()
        if keeper == 0:
            _keep_job(scratch)
        replied = _ends_well(keeper)
        leftovers.end_children()
        try:
            leftovers.empty(scratch, keep=not_ours)
            clean = leftovers.own_settings() == settings
        except (OSError, RecursionError):
            clean = False
        if replied:
            os.write(1, b"\n\n")
        if not (replied and clean):
            os._exit(1)  # the runner starts another


def _keep_job(scratch: Path) -> NoReturn:
    """Read one job, see it through and write how it ended. Takes over the process."""
    try:
        job = Job.decode(sys.stdin.buffer.readline())
        lab, folder = load_lab(Path(job.lab_folder)), Path(tempfile.mkdtemp(prefix="lab-", dir=scratch))
        harness = {f"harness/{name}": content for name, content in lab_files(lab, job.answers).items()}
        _write_all(folder, harness | lab_scripts(lab))
        # From here on a death of this process is the answer's doing, not the installation's.
        print(end=" ", flush=True)
        print(json.dumps(asdict(run_in_fork(job, folder))), end="", flush=True)
        os._exit(0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _write_all(folder: Path, files: dict[str, bytes]) -> None:
    """Fill a new folder. `assemble` takes three times as long, since it replaces each file atomically."""
    for name in {os.path.dirname(name) for name in files}:
        os.makedirs(os.path.join(folder, name), exist_ok=True)
    for name, content in files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(content)


def _ends_well(keeper: int) -> bool:
    while True:
        pid, status = os.waitpid(-1, os.WUNTRACED)  # any child, so that adopted ones are not left as zombies
        if pid == keeper and os.WIFSTOPPED(status):
            os.kill(keeper, signal.SIGKILL)
        elif pid == keeper:
            return status == 0


def run_in_fork(job: Job, folder: Path) -> Ending:
    """Run a job on the lab assembled in `folder`, and end every process that it started."""
    with tempfile.TemporaryFile() as results, tempfile.TemporaryFile() as stack, ProcessGroup() as group:
        channel = Channel(results.fileno())
        pid = os.fork()
        if pid == 0:
            try:
                os.setpgid(0, group.id)
                leftovers.set_private(False)
                signal.signal(signal.SIGINT, signal.default_int_handler)
                run_job(job, folder, channel, stack.fileno())
            finally:
                os._exit(1)  # never unwind into the server's own code
        exit_code = None
        try:
            exit_code = _wait(pid, job.timeout, _Progress(results).tell if job.run is None else None)
            timed_out = exit_code is None
            if timed_out:
                os.kill(pid, STACK_SIGNAL)
                exit_code = _wait(pid, 2)
        finally:
            if exit_code is None:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        return Ending(
            channel.genuine(_read(results)),
            _read(stack)[:100_000].decode(errors="replace"),
            timed_out,
            exit_code or 0,
        )


class _Progress:
    """Tells the runner when a check has ended. It is for show, so the lines' signatures are not read."""

    def __init__(self, results: IO[bytes]) -> None:
        self._results = results.fileno()
        self._read = 0
        self._ended: set[bytes] = set()

    def tell(self) -> None:
        lines = os.pread(self._results, 1 << 20, self._read).rpartition(b"\n")[0]
        self._read += len(lines)
        for test in re.findall(rb'{"kind": "(?:passed|failed)", "test": "(\w+)', lines):
            if test not in self._ended and len(self._ended) < 1000:
                self._ended.add(test)
                os.write(1, CHECK_ENDED)


def _wait(pid: int, seconds: float, meanwhile: Callable[[], None] | None = None) -> int | None:
    """The fork's exit code, or None if it is still running after this long."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if meanwhile:
            meanwhile()
        if ended:
            return os.waitstatus_to_exitcode(status)
        if select.select([sys.stdin], [], [], min(0.05, 0.002 + waited / 50))[0]:
            sys.exit()  # nothing is sent during a job, so the grader has hung up
    return None


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_REPORT_BYTES)


if __name__ == "__main__":
    serve()
    os._exit(0)  # the grader is waiting, and taking the interpreter apart is slow
