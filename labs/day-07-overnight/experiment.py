"""A whole night with injected faults: with no mechanism, with all eight, and with each one removed."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.core import git
from harness.core.process import ProcessGroup
from harness.core.types import FatalError, ModelError, TransientError
from harness.demo.audit import Audit, audit
from harness.demo.night import whole_night
from harness.disk.events import EVENTS_FILE
from harness.disk.folder import WORK
from harness.disk.state import load_state
from harness.launch import Launch, launch
from harness.loop.slots import MECHANISMS
from harness.night import HARNESS


def night(home: Path, without: Sequence[str] = (), launch: Launch = launch) -> Audit:
    launch(whole_night(home, HARNESS.without(*without)))
    return audit(home)


def trouble(home: Path, error: ModelError) -> Audit:
    """Run a night in which the model replies twice, and every later call raises `error`."""
    launch(whole_night(home, faults=dict.fromkeys(range(3, 100), error)))
    return audit(home)


def killed(home: Path, folder: str = "", after_step: int = 24) -> Audit:
    """Run a night in a separate process, and kill it with SIGKILL while it waits for the model."""
    home = kept_in(folder, home)
    with ProcessGroup() as group:
        command = [sys.executable, "-P", "-B", __file__, str(home), str(after_step)]
        child = group.spawn(command, stdout=subprocess.PIPE)
        assert child.stdout
        with child.stdout:
            if any(line == WAITING for line in child.stdout):
                os.kill(child.pid, signal.SIGKILL)
        exit_code = child.wait()
    if exit_code > 0:
        launch(whole_night(home))  # raise the same error in this process, which can report it
    return surveyed(home, exit_code=exit_code)


def resumed(home: Path, folder: str = "") -> Audit:
    """Resume a night with the same call that starts one. The model's server has no more faults."""
    home = kept_in(folder, home)
    launch(whole_night(home, faults={}))
    return surveyed(home)


def surveyed(home: Path, **more: object) -> Audit:
    """Return the audit, together with the saved outcome, the commits and the uncommitted files."""
    audited, work = audit(home), home / WORK
    found = {
        "saved_outcome": load_state(home).outcome,
        "commits": git.log(work, limit=100),
        "uncommitted": git.command(work, "status", "--porcelain").splitlines(),
    }
    return replace(audited, extra={**audited.extra, **found, **more})


def kept_in(folder: str, home: Path) -> Path:
    """Return the folder for the run. `home` is deleted afterwards, so a run to be resumed uses `folder`."""
    if not folder:
        return home
    (home / EVENTS_FILE).symlink_to(Path(folder, EVENTS_FILE))
    return Path(folder)


WAITING = b"waiting for the model\n"


def night_with_a_slow_reply(home: Path, after_step: int) -> None:
    """Run a night in which one reply never comes, so that the kill always happens at the same step."""
    run = whole_night(home)
    model = run.model

    def slow(context: str) -> str:
        if run.state.steps >= after_step:
            sys.stdout.flush()
            os.write(sys.stdout.fileno(), b"\n" + WAITING)
            signal.pause()
        return model(context)

    run.model = slow
    launch(run)


RUNS = {
    "without": partial(night, without=MECHANISMS),
    "with": partial(night, without=()),
    **{f"no-{name}": partial(night, without=(name,)) for name in MECHANISMS},
}
EXTRA_RUNS = {
    "bad-key": partial(trouble, error=FatalError("401: the key is not valid")),
    "outage": partial(trouble, error=TransientError("503: the server is overloaded")),
    "back-tomorrow": partial(trouble, error=TransientError("429: try in ten hours", retry_after=36_000)),
    "killed": killed,
    "resumed": resumed,
    "resumed-again": resumed,  # a second name, so that a table can show both runs
}

if __name__ == "__main__":
    night_with_a_slow_reply(Path(sys.argv[1]), int(sys.argv[2]))
