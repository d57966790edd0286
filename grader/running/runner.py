"""The client of the fork server, which runs each job in a new fork of itself."""

import contextlib
import json
import os
import re
import select
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from nightrun.core.process import ProcessGroup
from nightrun.core.types import HarnessError

from ..problems import AnswerError, Cause, never_finished, number_of, shorten
from .jobs import CHECK_ENDED, Job, JobResult

# The only environment variables that an answer inherits. No keys, proxies, or pytest or git settings.
_INHERITED = (
    *("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONPATH", "PYTHONPYCACHEPREFIX"),
)
_GRACE_SECONDS = 60  # time to start on a busy machine. The server enforces the job's timeout


class Runner:
    """Runs jobs one at a time, and starts Python and pytest only once. Use one runner for each thread.

    `launcher` is a prefix for the fork server's command, which starts the server in a sandbox. The server
    communicates over standard input and output. It writes only under NIGHTRUN_SCRATCH, which is `scratch`.
    """

    def __init__(self, launcher: Sequence[str] = ()) -> None:
        self.launcher = launcher
        self.closed = False
        self._scratch = tempfile.TemporaryDirectory(prefix="nightrun-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name).resolve()
        self._lock = threading.Lock()
        self._live: tuple[ProcessGroup, subprocess.Popen[bytes]] | None = None

    def run(self, job: Job, on_check: Callable[[], None] | None = None) -> JobResult:
        """Run one job and return how it ended. No answer can block this call or affect the next job."""
        is_warm = self._live is not None
        server = self._server()
        assert server.stdin and server.stdout
        deadline = time.monotonic() + job.timeout + _GRACE_SECONDS
        reply = bytearray()
        try:
            with contextlib.suppress(BrokenPipeError):
                server.stdin.write(job.encode())
                server.stdin.flush()
            while not reply.endswith(b"\n\n"):
                waiting = select.poll()
                waiting.register(server.stdout, select.POLLIN)
                ready = waiting.poll(max(0, deadline - time.monotonic()) * 1000)
                if not ready or not (chunk := os.read(server.stdout.fileno(), 1 << 20)):
                    self.stop()
                    # The server exited because its cleanup after the last job failed.
                    if not reply and is_warm:
                        return self.run(job, on_check)
                    if not reply:
                        raise self._failure()
                    return JobResult(timed_out=not ready, exit_code=server.returncode or 0)
                reply += chunk
                for _ in range(chunk.count(CHECK_ENDED)):
                    if on_check:
                        on_check()
        except BaseException:
            self.stop()  # otherwise the next job would receive this job's reply
            raise
        return JobResult(**json.loads(reply))

    def stop(self) -> None:
        """Stop the fork server and its current job. The next job starts a new server."""
        with self._lock:
            if self._live is None:
                return
            (group, server), self._live = self._live, None
            # When its input closes, the server kills its job and waits for it. A kill would skip that step.
            with group, contextlib.suppress(subprocess.TimeoutExpired, BrokenPipeError):
                assert server.stdin
                server.stdin.close()
                server.wait(2)

    def close(self) -> None:
        """Stop the runner permanently. Another thread may call this to interrupt a job."""
        self.closed = True
        self.stop()
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _server(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self.closed:
                raise self._failure()
            if self._live is None:
                group = ProcessGroup()
                command = [*self.launcher, sys.executable, "-P", "-m", "grader.running.forkserver"]
                try:
                    with (self.scratch / "server.log").open("wb") as log:
                        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
                        self._live = group, group.spawn(command, env=self._environment(), **pipes)
                except BaseException:
                    group.close()
                    raise
            return self._live[1]

    def _environment(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        if "PYTHONPATH" in inherited:  # make the paths absolute, because a job runs in another folder
            paths = inherited["PYTHONPATH"].split(os.pathsep)
            inherited["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
        return inherited | {
            "NIGHTRUN_SCRATCH": str(self.scratch),
            "HOME": str(self.scratch),
            "TMPDIR": str(self.scratch),
            "PYTHONUSERBASE": site.getuserbase(),  # with the new HOME, Python would miss `pip install --user`
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }

    def _failure(self) -> HarnessError:
        if self.closed:
            return HarnessError("The grader was stopped before the job ended.")
        log = (self.scratch / "server.log").read_text(encoding="utf-8", errors="replace")
        return HarnessError(f"The grader's own process failed. Run `course doctor`.\n{log[-1500:]}".strip())


def problem_in(job_result: JobResult, job: Job) -> AnswerError | None:
    """Return the reason why a job stopped early, or None if the job finished."""
    for message in job_result.messages("problem"):
        cause = Cause.TIMEOUT if message.get("cause") == Cause.TIMEOUT else Cause.CRASHED
        return AnswerError(shorten(str(message.get("message")), 3000), cause, message.get("line", 0))
    if job_result.messages("finished"):
        return None
    stack = [(file, int(at)) for file, at in re.findall(r'File "(.*)", line (\d{1,9})', job_result.stack)]
    line = job.cells().locate(stack)
    where = line or "The run"
    if job_result.timed_out:
        return AnswerError(never_finished(where, f"{job.timeout:g} s"), Cause.TIMEOUT, number_of(line))
    code = job_result.exit_code
    how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
    died = f"{where} ended Python before the work was done ({how}).\nDoes your answer end a process?"
    return AnswerError(died, Cause.CRASHED, number_of(line))
