"""The net under a night: whatever breaks it off, even in the midst of ending, it gets an outcome."""

import contextlib
import os
import tempfile
from collections.abc import Iterator

from ..core.types import HarnessError, Stop
from ..disk.events import EndEvent, Event
from ..disk.state import load_state, lock_folder
from ..launch import launch
from ..loop import progress
from ..loop.run import Run
from .ending import stop_for, undisturbed

# Room for the state, the alert and the report, which all grow with the list.
_RESERVE, _FOR_EACH_FEATURE = 300_000, 3000  # bytes


def see_through(run: Run) -> Stop:
    """Like `launch`, but once the night has begun it raises nothing."""
    kinds: set[str] = set()

    def note(event: Event) -> None:
        kinds.add(event["kind"])

    run.log.listeners.append(note)
    try:
        with _reserve(run):
            return launch(run)
    except (Exception, KeyboardInterrupt, SystemExit) as error:
        if "start" not in kinds:
            raise
        with undisturbed():
            stop = stop_for(run, error)
            with contextlib.suppress(HarnessError, OSError):  # the alert is still to come
                _record(run, stop)
        return stop


def _record(run: Run, stop: Stop) -> None:
    with contextlib.ExitStack() as lifetime:
        lifetime.callback(lock_folder(run.home).release)
        progress.take_up(run, load_state(run.home))  # the next run catches up from there
        progress.end(run, stop.outcome)
        run.slots.save(run)
        run.log.add(EndEvent(kind="end", outcome=stop.outcome, reason=stop.reason))


@contextlib.contextmanager
def _reserve(run: Run) -> Iterator[None]:
    """Hold some of the disk until the night is over. The file has no name, so not even a kill leaves it."""
    with tempfile.TemporaryFile(dir=run.home, buffering=0) as file:
        # Zeros would take no room on a disk that compresses.
        file.write(os.urandom(_RESERVE + _FOR_EACH_FEATURE * len(run.state.features)))
        yield
