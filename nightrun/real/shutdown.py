"""The supervise slot: the one place where a night ends, whether by an outcome, a signal or an error.

Every ending discards unfinished work, confirms the passes in a fresh clone, and leaves an outcome.
"""

import contextlib
import os
import signal
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.types import HarnessError, Outcome, Stop
from ..disk.events import stream_events
from ..disk.state import load_state
from ..disk.writing import write_atomically
from ..loop import progress
from ..loop.alert import ALERT_FILE, alert_text, last_words
from ..loop.printable import encodable, printable
from ..loop.run import Run
from ..loop.transcript import clip
from ..mechanisms import supervise
from ..tools.keys import Keys
from ..tools.runner import Runner
from .give_up import GiveUp
from .paths import UNCONFIRMED, home_of, update_links
from .repository import Repository
from .resume import catch_up, leave_tidy
from .unconfirmed import NOT_MOVED

ALERT_SECONDS = 60
HURRIED_SECONDS = 10  # for confirming the passes after a signal or an error
TRACEBACK_FILE = "traceback.txt"
_LONGEST_REASON = 10_000  # characters. No command starts if a variable is too long
_RESERVED_BYTES, _RESERVED_FOR_A_FEATURE = 300_000, 3000  # the state and the report grow with the list
_UNFINISHED = "The run ended with changes that had not passed the checks."
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(Stop):
    """A signal ended the night. The outcome is `budget`, because the night can be resumed."""

    def __init__(self, exit_code: int) -> None:
        why = "The terminal was closed" if exit_code == 128 + signal.SIGHUP else "Stopped on request"
        super().__init__(Outcome.BUDGET, f"{why}. Run it again to resume.")
        self.exit_code = exit_code


@dataclass(frozen=True)
class Shutdown:
    repository: Repository
    give_up: GiveUp

    def run_to_outcome(self, run: Run, loop: Callable[[], None]) -> Stop:
        """Run the loop, and return how the night ended. This is the supervise slot, and it never raises."""
        with contextlib.ExitStack() as reserve:
            try:
                _reserve_disk_space(run, reserve)
                stop = self._work_until_confirmed(run, loop)
                _ignore_signals_until_run_ends(run)
            except (Exception, KeyboardInterrupt, SystemExit) as error:
                _ignore_signals_until_run_ends(run)
                stop = self._break_off(run, error)
        with contextlib.suppress(OSError):
            self.repository.checkout_config.log_refused_hosts(run)
        return stop

    def _work_until_confirmed(self, run: Run, loop: Callable[[], None]) -> Stop:
        """Run the loop. Run it again if the final checks reopen a feature and some budget is left."""
        checkout = self.repository.checkout

        def loop_then_discard() -> None:
            try:
                loop()
            except Stop:
                checkout.discard_changes(run, _UNFINISHED)  # the course's rollback could store a secret
                raise

        while True:
            stop = supervise.supervised(run, loop_then_discard)
            run.slots.save(run)
            lost = self.repository.regressions.confirm_in_fresh_clone()
            self.give_up.count_lost_passes(run, lost)
            if not lost or stop.outcome in (Outcome.BUDGET, Outcome.CRASHED):
                leave_tidy(run, checkout, _UNFINISHED)
                if not self.repository.regressions.all_confirmed:
                    return Stop(Outcome.STALLED, f"{stop.reason} {NOT_MOVED}")
                return stop

    def _break_off(self, run: Run, error: BaseException) -> Stop:
        """Return to the last green point after a signal or an error, and confirm it if that is quick."""
        checkout, regressions = self.repository.checkout, self.repository.regressions
        stop = stop_for(error, run.home, checkout.keys)
        try:
            progress.take_up(run, load_state(run.home))  # the state in memory may be half-way through a step
            checkout.discard_changes(run, stop.reason)
            catch_up(run, checkout)
            with contextlib.suppress(TimeoutError):
                regressions.confirm_in_fresh_clone(HURRIED_SECONDS)
            leave_tidy(run, checkout, stop.reason)
        except Exception as second:  # the checkout is not marked as tidy, so the next run clears it up
            problem = stop_for(second, run.home, checkout.keys).reason
            return Stop(Outcome.CRASHED, f"{stop.reason}\nThe worktree could not be cleaned up: {problem}")
        if not regressions.all_confirmed:
            stop.reason += (
                f" The newest work is saved as {UNCONFIRMED}. The next run will check it in a fresh clone, "
                "and then add it to the branch."
            )
        return stop


def stop_for(error: BaseException, home: Path, keys: Keys) -> Stop:
    """Return the outcome of a night that `error` interrupted.

    An unexpected error's traceback goes into `home`.
    """
    if isinstance(error, KeyboardInterrupt):
        return Interrupted(128 + signal.SIGINT)
    if isinstance(error, SystemExit):  # the command turns SIGTERM and SIGHUP into this
        return Interrupted(error.code if isinstance(error.code, int) else 1)
    if isinstance(error, Stop):
        return error
    if isinstance(error, HarnessError | OSError):
        return Stop(Outcome.CRASHED, keys.redact(str(error)))
    reason = f"nightrun stopped because of an unexpected error: {type(error).__name__}: {error}"
    with contextlib.suppress(OSError):
        write_atomically(home / TRACEBACK_FILE, keys.redact("".join(traceback.format_exception(error))))
        reason = f"{reason}\nThe details are in {home / TRACEBACK_FILE}."
    return Stop(Outcome.CRASHED, keys.redact(reason))


def alert(repo: Path, command: str, stop: Stop) -> str:
    """Write the alert and run the user's alert command. Returns what went wrong with the command, or "".

    There is no alert if every feature passes, or after Ctrl-C, since the user is there.
    """
    if stop.outcome is Outcome.DONE:
        return ""
    if isinstance(stop, Interrupted) and stop.exit_code == 128 + signal.SIGINT:
        return ""
    home, text = home_of(repo), f"{printable(stop.reason)}\n"
    with contextlib.suppress(HarnessError, OSError):  # a first night may have no state yet
        text = alert_text(load_state(home), stop.reason)
        if quote := last_words(stream_events(home)):
            text += f"{quote}\n"
    with contextlib.suppress(OSError):  # on a full disk the command matters all the more
        write_atomically(home / ALERT_FILE, text)
    update_links(repo, home)
    if not command:
        return ""
    # It is the user's own command, so it runs in their checkout, unconfined and with all their variables.
    reason = encodable(clip(printable(stop.reason), _LONGEST_REASON))
    variables = {**os.environ, "NIGHTRUN_OUTCOME": stop.outcome.value, "NIGHTRUN_REASON": reason}
    with ignoring_signals([signal.SIGHUP]), contextlib.ExitStack() as lifetime:
        result = Runner(repo, variables=variables).job(lifetime).run(command, ALERT_SECONDS, text)
    return "" if result.exit_code == 0 else f"The alert command failed: {result.output or result.exit_code}"


@contextlib.contextmanager
def ignoring_signals(signals: Sequence[int] = _SIGNALS) -> Iterator[None]:
    """Ignore these signals inside the block. People press Ctrl-C twice, and a terminal may hang up twice."""
    numbers = signals if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _ignore_signals_until_run_ends(run: Run) -> None:
    """Ignore signals while `launch` records the outcome, removes our folders and releases the lock."""
    with contextlib.ExitStack() as ignoring:
        ignoring.enter_context(ignoring_signals())
        ignoring.push(run.until_run_ends.pop_all())  # so these come first, and the signals return last
        run.until_run_ends.push(ignoring.pop_all())


def _reserve_disk_space(run: Run, lifetime: contextlib.ExitStack) -> None:
    """Reserve disk space until `lifetime` closes, so that the outcome can be saved on a full disk."""
    file = lifetime.enter_context(tempfile.TemporaryFile(dir=run.home, buffering=0))  # noqa: SIM115
    # Zeros would take no room on a disk that compresses.
    file.write(os.urandom(_RESERVED_BYTES + _RESERVED_FOR_A_FEATURE * len(run.state.features)))
