"""Runs an answer in a child worker. It prepares what the grader's `run_job` expects from a forked process."""

import faulthandler
import functools
import gc
import importlib
import json
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from grader.assembly import lab_files, lab_scripts
from grader.labs import find_lab
from grader.running.channel import Channel
from grader.running.jobs import Job

from . import fake_git, service, unsupported

FOLDER = Path("/tmp/lab")
_CORE_MODULE = re.compile(r"harness(\.core(\..*)?)?")

_modules: dict[str, Any] = sys.modules
_files: dict[str, bytes] = {}  # the lab, with its exercise hollow


@dataclass(frozen=True)
class _PageChannel(Channel):
    """Sends results to the page. They are not signed, because points in the page are only for practice."""

    post: Callable[[str], None] = print

    def send(self, message: dict[str, object]) -> None:
        self.post(json.dumps(message))


def warm_up(key: str) -> None:
    """Import everything that the lab's checks need. Each child then starts from a copy of this memory."""
    gc.disable()
    _modules["git"] = fake_git
    # The worker limits the memory, and the browser does the rest.
    _modules["resource"] = SimpleNamespace(
        RLIMIT_DATA=0, RLIMIT_FSIZE=1, RLIMIT_CORE=2, setrlimit=lambda *_: None
    )
    vars(faulthandler).update(register=lambda *_, **__: None)
    for name in ("child", "session"):
        importlib.import_module(f"grader.running.{name}")
    lab = find_lab(key)
    _files.update(lab_scripts(lab) | {f"harness/{name}": each for name, each in lab_files(lab, {}).items()})
    write_lab()
    _compile_once()
    sys.path.insert(0, str(FOLDER))
    importlib.import_module("checks")
    if lab.is_challenge:
        importlib.import_module("harness.scenarios")
    sys.path.pop(0)
    if "harness.core.target" in sys.modules:
        service.run_in_process(sys.modules["harness.core.target"])
    # The frozen core imports no answer, so it can stay.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(f"{FOLDER}/") and not _CORE_MODULE.fullmatch(name):
            del sys.modules[name]
            vars(sys.modules["harness"]).pop(name.removeprefix("harness."), None)
    gc.freeze()
    gc.enable()


def write_lab() -> None:
    """Write the lab's files. Each child does this again, because the copy of the memory has no files."""
    for name, content in _files.items():
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_bytes(content)


def run(encoded: str, post: Callable[[str], None], set_timer: Callable[[int, float], None]) -> NoReturn:
    """Run one job, and exit Python. Each result goes to `post` as soon as it is known."""
    from grader.running.child import run_job  # which needs `resource`

    job = Job.decode(encoded.encode())
    cells = job.cells()
    for name, cell in cells.by_file.items():
        (FOLDER / "harness" / name).write_bytes(cell.source.encode())
    stack = os.open(os.devnull, os.O_WRONLY)
    channel = _PageChannel(stack, post=post)
    vars(signal).update(setitimer=lambda _which, seconds, _again=0: set_timer(int(signal.SIGVTALRM), seconds))
    vars(time).update(sleep=_sleep)
    unsupported.install_hooks(cells, channel)
    run_job(job, FOLDER, channel, stack)


def _compile_once() -> None:
    """Cache compiled modules in memory, because a child inherits the memory but no bytecode files."""
    compiled = functools.cache(lambda source, path: compile(source, path, "exec", dont_inherit=True))
    loader: Any = SourceFileLoader
    loader.source_to_code = lambda _self, source, path, *_, **__: compiled(source, path)


def _sleep(seconds: float) -> None:
    """Wait in a Python loop, so that the timer can stop a very long sleep and report its line."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass
