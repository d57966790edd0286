"""How a real run ends: cleanly on a signal or an error, and with a word to the user on a halt."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..core.types import HarnessError, Outcome, Stop
from ..disk.state import load_state
from ..disk.writing import write_atomically
from ..loop import progress
from ..loop.alert import ALERT_FILE
from ..loop.run import Run
from ..mechanisms import supervise
from ..tools.runner import Runner
from .repository.intake import Intake

ALERT_SECONDS = 60
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(Stop):
    """A person ended the run early, which is a budget of sorts."""

    def __init__(self, exit_code: int) -> None:
        super().__init__(Outcome.BUDGET, "Stopped on request. Run it again to resume.")
        self.exit_code = exit_code


@dataclass(frozen=True)
class Ending:
    intake: Intake

    def supervise(self, run: Run, loop: Callable[[], None]) -> Stop:
        """The supervise slot."""

        def settled_loop() -> None:
            try:
                loop()
            except Stop:
                run.until_window_ends.close()  # or a process could write after the last rollback
                self.intake.product.tree.settle(run.state.green_point)
                raise

        try:
            return supervise.supervised(run, settled_loop)
        except KeyboardInterrupt:
            stop: Stop = Interrupted(128 + signal.SIGINT)
        except SystemExit as leaving:  # the command turns SIGTERM and SIGHUP into this
            stop = Interrupted(leaving.code if isinstance(leaving.code, int) else 1)
        except (HarnessError, OSError) as error:
            stop = Stop(Outcome.CRASHED, str(error))
        with _undisturbed():
            run.until_window_ends.close()
            progress.take_up(run, load_state(run.home))  # the one in memory may be half-way through a step
            try:
                self.intake.clear_debris(run, stop.reason)
            except (HarnessError, OSError) as error:
                # With no outcome on disk, the next run takes what is left for debris and not for a person's.
                raise Unfinished(f"{stop.reason}\nThe worktree could not be tidied: {error}") from error
        return stop


class Unfinished(Exception):
    """The run broke off, and could not even return to its green point."""


def alert(run: Run, repo: Path, command: str, stop: Stop) -> str:
    """Run the user's alert command after a halt. Returns what went wrong with it, or ""."""
    if stop.outcome is Outcome.DONE or isinstance(stop, Interrupted):
        return ""
    path = run.home / ALERT_FILE
    if not path.exists():
        write_atomically(path, f"{stop.reason}\n")
    if not command:
        return ""
    # It is the user's own command, so it runs in their checkout, unconfined and with their variables.
    variables = {**os.environ, "NIGHTRUN_OUTCOME": stop.outcome.value, "NIGHTRUN_REASON": stop.reason}
    with ExitStack() as lifetime:
        result = Runner(repo).job(lifetime).run(command, ALERT_SECONDS, path.read_text("utf-8"), variables)
    return "" if result.exit_code == 0 else f"The alert command failed: {result.output or result.exit_code}"


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """People press Ctrl-C twice."""
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
