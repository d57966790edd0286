"""The supervisor's inputs: a night that can be attempted again, and a policy for waiting."""

from collections.abc import Callable
from dataclasses import dataclass

from ..core.types import ModelError, Stop
from ..disk.events import FaultEvent, WaitEvent
from . import handover
from .run import Run


@dataclass(frozen=True)
class Backoff:
    retries: int = 6  # how many faults in a row are retried
    first: float = 2.0  # seconds
    longest: float = 120.0


class Night:
    def __init__(self, run: Run, loop: Callable[[], None]) -> None:
        self._run = run
        self._loop = loop
        self.reason = ""  # why the last attempt ended
        self.fault: ModelError | None = None  # the error that ended the last attempt, if any

    def work(self) -> None:
        """Run the loop from a new window, until it returns or raises."""
        self.fault = None
        try:
            self._loop()
        except Stop as stop:
            self.reason = stop.reason
            raise
        except ModelError as error:
            self.reason, self.fault = str(error), error
            name = type(error).__name__
            self._run.log.add(FaultEvent(kind="fault", step=self.steps(), error=name, reason=self.reason))
            raise
        self.reason = "The last window is used up."

    def steps(self) -> int:
        """Return the total number of steps in all attempts."""
        return self._run.state.steps

    def seconds_left(self) -> float:
        return self._run.seconds_left()

    def is_dirty(self) -> bool:
        return handover.is_dirty(self._run)

    def roll_back(self) -> None:
        handover.roll_back(self._run, "The work directory held changes that never passed.")

    def sleep(self, seconds: float) -> None:
        self._run.log.add(WaitEvent(kind="wait", step=self.steps(), seconds=seconds))
        self._run.sleep(seconds)
