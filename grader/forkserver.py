"""The warm process: reads a job a line, runs each in a fork, and writes how it ended.

No answer ever runs in this process itself, so nothing that one does is left for the next.
"""

import contextlib
import gc
import importlib
import json
import os
import select
import signal
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import IO

from nightrun.core.process import ProcessGroup

from .assembly import assemble, lab_scripts
from .child import STACK_SIGNAL, run_job
from .jobs import Ending, Job
from .labs import load_lab

MAX_REPORT_BYTES = 32 << 20


def serve() -> None:
    for count, line in enumerate(sys.stdin.buffer):
        job = Job.decode(line)
        if job.run is None:
            importlib.import_module("grader.session")  # and with it pytest
        if count == 1:  # a single check of an early day is over sooner without GitPython
            with contextlib.suppress(ImportError):
                importlib.import_module("nightrun.core.git")
        gc.freeze()  # a collection in the fork would copy every page that it shares with us
        with tempfile.TemporaryDirectory(prefix="lab-", ignore_cleanup_errors=True) as folder:
            lab = load_lab(Path(job.lab_folder))
            assemble(lab, Path(folder), job.answers)
            for name, content in lab_scripts(lab).items():
                Path(folder, name).write_bytes(content)
            # From here on a death of this process is the answer's doing, not the installation's.
            print(end=" ", flush=True)
            ending = run_in_fork(job, Path(folder))
        print(json.dumps(asdict(ending)), end="\n\n", flush=True)


def run_in_fork(job: Job, folder: Path) -> Ending:
    """Run a job on the lab assembled in `folder`, and end every process that it started."""
    with tempfile.TemporaryFile() as channel, tempfile.TemporaryFile() as stack, ProcessGroup() as group:
        pid = os.fork()
        if pid == 0:
            try:
                os.setpgid(0, group.id)
                run_job(job, folder, channel.fileno(), stack.fileno())
            finally:
                os._exit(1)  # never unwind into the server's own code
        exit_code = None
        try:
            exit_code = _wait(pid, job.timeout)
            timed_out = exit_code is None
            if timed_out:
                os.kill(pid, STACK_SIGNAL)
                exit_code = _wait(pid, 2)
        finally:
            if exit_code is None:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        return Ending(_read(channel), _read(stack), timed_out, exit_code or 0)


def _wait(pid: int, seconds: float) -> int | None:
    """The fork's exit code, or None if it is still running after this long."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if select.select([sys.stdin], [], [], min(0.05, 0.002 + waited / 50))[0]:
            sys.exit()  # nothing is sent during a job, so the grader has hung up
    return None


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_REPORT_BYTES).decode(errors="replace")


if __name__ == "__main__":
    serve()
    os._exit(0)  # the grader is waiting, and taking the interpreter apart is slow
