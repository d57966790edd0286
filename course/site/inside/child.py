"""The worker in which an answer runs. It gives the grader's `run_job` what a fork would have had."""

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

from . import little_git, service, unsupported

FOLDER = Path("/tmp/lab")
_STAYS = re.compile(r"harness(\.core(\..*)?)?")

_modules: dict[str, Any] = sys.modules
_files: dict[str, bytes] = {}  # the lab, with its exercise hollow


@dataclass(frozen=True)
class _ToThePage(Channel):
    """Nothing is signed: these marks are for practice, and the reader could change the page itself."""

    post: Callable[[str], None] = print

    def send(self, message: dict[str, object]) -> None:
        self.post(json.dumps(message))


def warm_up(key: str) -> None:
    """Import all that the lab's checks do. Each child starts from a copy of the memory that this leaves."""
    gc.disable()
    _modules["git"] = little_git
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
    for name in ("checks", "harness.scenarios")[: 1 + lab.is_challenge]:
        importlib.import_module(name)
    sys.path.pop(0)
    if "harness.core.target" in sys.modules:
        service.stand_in(sys.modules["harness.core.target"])
    # The frozen core imports no answer, so it can stay.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(f"{FOLDER}/") and not _STAYS.fullmatch(name):
            del sys.modules[name]
            vars(sys.modules["harness"]).pop(name.removeprefix("harness."), None)
    gc.freeze()
    gc.enable()


def write_lab() -> None:
    """Each child does this again while it waits for a job, since the memory comes without the files."""
    for name, content in _files.items():
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_bytes(content)


def run(encoded: str, post: Callable[[str], None], set_timer: Callable[[int, float], None]) -> NoReturn:
    """Do one job, and leave Python. Each result goes to `post` as soon as it is known."""
    from grader.running.child import run_job  # which needs `resource`

    job = Job.decode(encoded.encode())
    cells = job.cells()
    for name, cell in cells.by_file.items():
        (FOLDER / "harness" / name).write_bytes(cell.source.encode())
    stack = os.open(os.devnull, os.O_WRONLY)
    channel = _ToThePage(stack, post=post)
    vars(signal).update(setitimer=lambda _which, seconds, _again=0: set_timer(int(signal.SIGVTALRM), seconds))
    vars(time).update(sleep=_sleep)
    unsupported.watch_for(cells, channel)
    run_job(job, FOLDER, channel, stack)


def _compile_once() -> None:
    """Bytecode on disk would not reach a child, which gets only the memory."""
    compiled = functools.cache(lambda source, path: compile(source, path, "exec", dont_inherit=True))
    loader: Any = SourceFileLoader
    loader.source_to_code = lambda _self, source, path, *_, **__: compiled(source, path)


def _sleep(seconds: float) -> None:
    """A wait in Python, so that one which never ends is stopped with its line."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass
