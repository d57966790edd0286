"""The child process in which an answer runs. It is a fork that does one job and then exits."""

import contextlib
import faulthandler
import gc
import importlib
import json
import os
import resource
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

from ..labs import load_lab
from ..oldest_python.running import import_answer
from ..problems import Cause, Cells, explain
from .channel import Channel
from .jobs import LIST_RUNS, Job
from .tampering import CodeSnapshot, withhold_reference
from .watchdog import SHOWN_CHARACTERS, SHOWN_OF_ONE_CHECK, Watchdog

STACK_SIGNAL = signal.SIGUSR2  # makes the process write its stack trace and exit
LIMITS = {resource.RLIMIT_DATA: 1 << 30, resource.RLIMIT_FSIZE: 256 << 20, resource.RLIMIT_CORE: 0}
MAX_PROCESSES = 128  # threads count too


def run_job(job: Job, folder: Path, channel: Channel, stack: int) -> NoReturn:
    """Run a job on the lab that is assembled in `folder`. This never returns, so call it after a fork.

    Results go to `channel`, never to standard output, and a final message says that the job finished. So an
    answer cannot fake a result by printing or by exiting early.
    """
    gc.set_threshold(50_000)  # most jobs end before garbage collection would help
    cells = job.cells()
    _isolate_process(folder, keep=(channel.descriptor, stack))
    # These two handlers work even while the interpreter is blocked in a call and runs no Python code.
    faulthandler.enable(stack)
    faulthandler.register(STACK_SIGNAL, stack, chain=True)
    alone = job.only or job.scenario is not None
    watchdog = Watchdog(cells, channel, SHOWN_OF_ONE_CHECK if alone else SHOWN_CHARACTERS)
    watchdog.start()
    try:
        if job.run is None:
            from ..checking import ANSWER_MODULE
            from .session import play_alone, run_session  # experiments do not need pytest

            lab, snapshot = load_lab(Path(job.lab_folder)), CodeSnapshot(folder)
            os.environ[ANSWER_MODULE] = f"harness.{Path(lab.module).stem}"
            withhold_reference(cells.by_file, lab.source)
            _import_answers(cells)
            if job.scenario is None:
                run_session(folder, job.seed, watchdog, snapshot, job.only)
            else:
                play_alone(lab.label, job.scenario, job.seed, watchdog)
        else:
            _import_answers(cells)
            _run_experiment(job, folder / "run", watchdog)
    except BaseException as error:
        if where := cells.raising(error):
            watchdog.halt(explain(error, cells), Cause.CRASHED, where)
        lead = explain(error, cells) if cells.by_file and job.run else "The lab's own code failed."
        watchdog.halt(
            f"{lead}\n{''.join(traceback.format_exception(error, limit=-2))}".strip(), Cause.CRASHED
        )
    watchdog.finish()


def _import_answers(cells: Cells) -> None:
    for file, cell in cells.by_file.items():
        import_answer(f"harness.{Path(file).stem}", cell.source)


def _run_experiment(job: Job, home: Path, watchdog: Watchdog) -> None:
    experiment = importlib.import_module("experiment")
    extra = getattr(experiment, "EXTRA_RUNS", {})
    if job.run == LIST_RUNS:
        watchdog.send("run", summary={"runs": list(experiment.RUNS), "extra": list(extra)}, events=[])
        return
    home.mkdir()
    log = home / "events.jsonl"
    watchdog.expect_progress(lambda: log.stat().st_size if log.exists() else 0)
    audit = {**extra, **experiment.RUNS}[job.run](home, **job.settings)
    events = []
    for line in log.read_bytes().splitlines() if log.exists() else []:
        with contextlib.suppress(ValueError):  # a run that is killed on purpose can leave an incomplete line
            events.append(json.loads(line))
    watchdog.send("run", summary=audit.to_json(), events=events)


def _isolate_process(folder: Path, keep: tuple[int, int]) -> None:
    """Isolate this process from its parent, and set its limits.

    Afterwards, `harness` means the copy in `folder`, both here and in any child process.
    """
    devnull = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(devnull, descriptor)
    # This also closes the pipe through which our process group detects that the parent has died.
    for descriptor in set(range(3, 256)) - set(keep):
        with contextlib.suppress(OSError):
            os.close(descriptor)
    # Outside a sandbox, the count of processes would include all of the user's other programs.
    processes = {resource.RLIMIT_NPROC: MAX_PROCESSES} if "NIGHTRUN_SANDBOX" in os.environ else {}
    for limit, value in (LIMITS | processes).items():
        # The limit is already lower, or this system does not have it.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))

    os.chdir(folder)
    for variable, name in (("HOME", "home"), ("TMPDIR", "tmp")):
        (folder / name).mkdir()
        os.environ[variable] = str(folder / name)
    tempfile.tempdir = None
    sys.path.insert(0, str(folder))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
