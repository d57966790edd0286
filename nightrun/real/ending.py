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
from .confirmation import confirm
from .repository.home import link_paths
from .repository.intake import Intake
from .repository.verdicts import discard

ALERT_SECONDS = 60
HURRIED_SECONDS = 10  # for confirming the passes, when a person has asked the run to stop
_UNFINISHED = "The work directory held changes that never passed."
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

        try:
            return self._until_confirmed(run, loop)
        except KeyboardInterrupt:
            stop: Stop = Interrupted(128 + signal.SIGINT)
        except SystemExit as leaving:  # the command turns SIGTERM and SIGHUP into this
            stop = Interrupted(leaving.code if isinstance(leaving.code, int) else 1)
        except (HarnessError, OSError) as error:
            stop = Stop(Outcome.CRASHED, str(error))
        with _undisturbed():
            progress.take_up(run, load_state(run.home))  # the one in memory may be half-way through a step
            try:
                self.intake.leave(run, stop.reason)
                self.intake.catch_up(run)
                with contextlib.suppress(TimeoutError):
                    if confirm(run, self.intake, HURRIED_SECONDS):
                        self.intake.leave(run, stop.reason)
            except (HarnessError, OSError) as error:
                # The worktree is not marked as tidy, so the next run takes what is left for debris.
                raise Unfinished(f"{stop.reason}\nThe worktree could not be tidied: {error}") from error
        if run.state.green_point != self.intake.product.confirmed:
            stop.reason += " The next run will confirm the newest passes in a fresh clone."
        return stop

    def _until_confirmed(self, run: Run, loop: Callable[[], None]) -> Stop:
        intake = self.intake

        def tidy_loop() -> None:
            try:
                loop()
            except Stop:
                run.until_window_ends.close()  # or a process could write after the last rollback
                discard(run, intake.product, _UNFINISHED)
                raise

        while True:
            stop = supervise.supervised(run, tidy_loop)
            run.slots.save(run)
            if not confirm(run, intake) or stop.outcome in (Outcome.BUDGET, Outcome.CRASHED):
                intake.leave(run, _UNFINISHED)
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
    link_paths(repo, run.home)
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
