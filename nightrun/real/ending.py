"""How a real run ends: cleanly on a signal or an error, and with a word to the user on a halt."""

import contextlib
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..core.types import HarnessError, Outcome, Stop
from ..disk.events import read_events
from ..disk.state import load_state
from ..disk.writing import write_atomically
from ..loop import progress
from ..loop.alert import ALERT_FILE, alert_text, last_words
from ..loop.run import Run
from ..loop.transcript import clip
from ..mechanisms import supervise
from ..tools.keys import Keys
from ..tools.runner import Runner
from .confirmation import confirm
from .repository.home import link_paths
from .repository.intake import Intake
from .repository.verdicts import discard

ALERT_SECONDS = 60
HURRIED_SECONDS = 10  # for confirming the passes, when a person has asked the run to stop
TRACEBACK_FILE = "traceback.txt"
_LONGEST_REASON = 10_000  # characters; no command starts with too long a variable
_UNFINISHED = "The work directory held changes that never passed."
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(Stop):
    """A person ended the run early, which is a budget of sorts."""

    def __init__(self, exit_code: int) -> None:
        why = "The terminal was closed" if exit_code == 128 + signal.SIGHUP else "Stopped on request"
        super().__init__(Outcome.BUDGET, f"{why}. Run it again to resume.")
        self.exit_code = exit_code


@dataclass(frozen=True)
class Ending:
    intake: Intake

    def supervise(self, run: Run, loop: Callable[[], None]) -> Stop:
        """The supervise slot."""

        try:
            return self._until_confirmed(run, loop)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            stop = stop_for(run, error)
        with undisturbed():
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


def stop_for(run: Run, error: BaseException) -> Stop:
    """How a night ends that this broke off."""
    if isinstance(error, KeyboardInterrupt):
        return Interrupted(128 + signal.SIGINT)
    if isinstance(error, SystemExit):  # the command turns SIGTERM and SIGHUP into this
        return Interrupted(error.code if isinstance(error.code, int) else 1)
    if isinstance(error, Stop):
        return error
    if isinstance(error, HarnessError | OSError | Unfinished):
        return Stop(Outcome.CRASHED, str(error))
    reason = f"nightrun met an error that it did not expect: {type(error).__name__}: {error}"
    keys = Keys()
    with contextlib.suppress(OSError):
        write_atomically(run.home / TRACEBACK_FILE, keys.redact("".join(traceback.format_exception(error))))
        reason = f"{reason}\nThe details are in {run.home / TRACEBACK_FILE}."
    return Stop(Outcome.CRASHED, keys.redact(reason))


def alert(run: Run, repo: Path, command: str, stop: Stop) -> str:
    """Run the user's alert command, unless they are there or all is done. Returns what went wrong, or ""."""
    if stop.outcome is Outcome.DONE or (
        isinstance(stop, Interrupted) and stop.exit_code == 128 + signal.SIGINT
    ):
        return ""
    text = alert_text(run.state, stop.reason)
    with contextlib.suppress(HarnessError, OSError):  # on a full disk the command matters all the more
        if quote := last_words(read_events(run.home)):
            text += f"{quote}\n"
        write_atomically(run.home / ALERT_FILE, text)
    link_paths(repo, run.home)
    if not command:
        return ""
    # It is the user's own command, so it runs in their checkout, unconfined and with their variables.
    reason = clip(stop.reason, _LONGEST_REASON).replace("\0", "").encode(errors="replace").decode()
    variables = {**os.environ, "NIGHTRUN_OUTCOME": stop.outcome.value, "NIGHTRUN_REASON": reason}
    with undisturbed([signal.SIGHUP]), ExitStack() as lifetime:
        result = Runner(repo).job(lifetime).run(command, ALERT_SECONDS, text, variables)
    return "" if result.exit_code == 0 else f"The alert command failed: {result.output or result.exit_code}"


@contextlib.contextmanager
def undisturbed(signals: Sequence[int] = _SIGNALS) -> Iterator[None]:
    """People press Ctrl-C twice, and a terminal that closes may hang up twice."""
    numbers = signals if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
