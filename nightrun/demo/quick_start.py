"""notekeeper, started from a Python that has already loaded its libraries and compiled its files.

A night starts the service about fifty times, and that work is most of a cold start. Each service is
still a new process that reads the code now on disk. The audit after a run starts it cold.
"""

import json
import os
import select
import shutil
import socket
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..core.process import ProcessGroup
from ..core.target import Notekeeper
from ..core.types import CannotCheck, CheckFailed, Verdict, VerifyResult

# For each request, a fork joins the given group, takes the given output, and becomes the service.
_WAITING_PYTHON = """
import sys
sys.path.pop(0)  # the work directory, whose files may change before the fork
import csv, datetime, gzip, hashlib, json, os, runpy, signal, socket, socketserver, sqlite3, urllib.parse
import builtins, contextlib, gc, glob, warnings

compiled = {}  # by the name that notekeeper compiles a file under: its source, and its code

def compile_ahead(work):
    features = glob.glob("features/*.py", root_dir=work)
    modules = glob.glob(f"{glob.escape(work)}/notekeeper/*.py")
    # A file with an error or a warning is left to the service, whose log must show it.
    with warnings.catch_warnings(action="error"):
        for name in features + modules:
            with contextlib.suppress(Exception), open(os.path.join(work, name), "rb") as file:
                source = file.read()
                if name not in compiled or compiled[name][0] != source:
                    compiled[name] = source, compile(source, name, "exec")

def compile_if_changed(source, filename, *rest, compile=compile, **options):
    known, code = compiled.pop(filename, (None, None))
    return code if source == known else compile(source, filename, *rest, **options)

signal.signal(signal.SIGCHLD, signal.SIG_IGN)
while True:
    with socket.socket(fileno=os.dup(0)) as requests:
        request, files, *_ = socket.recv_fds(requests, 65536, 3)
    if not request:
        sys.exit()
    group, work, sys.argv[1:] = json.loads(request)
    compile_ahead(work)
    gc.freeze()  # or a collection in the fork would copy the memory that it shares
    if os.fork() == 0:
        break
    for file in files:
        os.close(file)
os.setpgid(0, group)
signal.signal(signal.SIGCHLD, signal.SIG_DFL)
for target, file in enumerate([os.open(os.devnull, os.O_RDONLY), *files[:2]]):
    os.dup2(file, target)
    os.close(file)
os.chdir(work)
sys.path.insert(0, work)
builtins.compile = compile_if_changed
runpy.run_module("notekeeper", run_name="__main__", alter_sys=True)
"""


@dataclass(frozen=True)
class _Fork:
    """The part of the `Popen` interface that `Notekeeper` uses."""

    stdout: IO[bytes]
    alive: IO[bytes]  # a pipe that the service holds open until it ends

    def wait(self, seconds: float) -> None:
        select.select([self.alive], [], [], seconds)


class QuickNotekeeper(Notekeeper):
    def __init__(self, work: Path) -> None:
        super().__init__(work)
        self._lifetime: ExitStack | None = None
        self._requests: socket.socket | None = None

    def stay_warm(self, lifetime: ExitStack) -> None:
        """Use quick starts until `lifetime` closes. At other times, the service starts in the usual way."""
        self._lifetime = lifetime
        lifetime.callback(self._cool_down)

    def loads(self) -> VerifyResult:
        """Return whether the code loads. Try a quick start, and use a new Python only if that fails."""
        if self._lifetime is None or self.url:
            return super().loads()
        try:
            self.start()
        except (CheckFailed, CannotCheck):
            return super().loads()
        finally:
            self.stop()
        return VerifyResult(Verdict.PASSED, "The code loads.")

    def _cool_down(self) -> None:
        self._lifetime = self._requests = None

    def _python(self, group: ProcessGroup, *arguments: str | Path, **options: Any) -> Any:
        if self._lifetime is None or arguments[0] != "-m":
            return super()._python(group, *arguments, **options)
        requests = self._requests = self._requests or self._warm_up(self._lifetime)
        shutil.rmtree(self.work / "notekeeper" / "__pycache__", ignore_errors=True)
        (output, its_output), (alive, its_life) = os.pipe(), os.pipe()
        fork = _Fork(os.fdopen(output, "rb"), self._cleanup.enter_context(os.fdopen(alive, "rb")))
        self._cleanup.callback(fork.wait, 1)  # so that it is gone before its scratch folder is
        self._cleanup.callback(group.close)
        request = json.dumps([group.id, str(self.work.resolve()), [*map(str, arguments[2:])]])
        try:
            socket.send_fds(requests, [request.encode()], [its_output, options["stderr"].fileno(), its_life])
        finally:
            os.close(its_output)
            os.close(its_life)
        return fork

    def _warm_up(self, lifetime: ExitStack) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            group = lifetime.enter_context(ProcessGroup())
            super()._python(group, "-c", _WAITING_PYTHON, stdin=theirs, stdout=subprocess.DEVNULL)
        return lifetime.enter_context(ours)
