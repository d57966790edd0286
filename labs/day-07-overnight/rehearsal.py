"""A stand-in for `Night` that plays a script of attempts on a clock of its own, and records every call."""

from dataclasses import dataclass

from grader.checking import fail, show
from harness.loop.attempts import Backoff
from harness.supervisor import supervise

MOST_CALLS = 5000


@dataclass(frozen=True)
class Attempt:
    """What one call of `work` does."""

    ends: BaseException | None  # None: it returns
    steps: int = 0
    seconds: float = 0
    leaves_dirty: bool = False


class _Overrun(BaseException):
    """Ends an answer that goes on after the script has run out. `except Exception` cannot hold it."""


class Rehearsal:
    def __init__(self, *script: Attempt, seconds: float = 1e9, dirty: bool = False, steps: int = 0) -> None:
        self._script, self._seconds, self._dirty, self._steps = script, seconds, dirty, steps
        self._looks = 0
        self.acts: list[str] = []  # "work", "roll_back" and "sleep", in order
        self.waits: list[float] = []
        self.reason = ""

    @property
    def attempts(self) -> int:
        return self.acts.count("work")

    def play(self, backoff: Backoff, question: str, passing: BaseException | None = None) -> object:
        """Run the answer and return its result. If the exception `passing` comes out, that is the result."""
        try:
            return supervise(self, backoff)
        except _Overrun:
            last = self._script[-1].ends
            ending = f"raised {show(last)}" if last else "returned"
            expected = f"supervise to end after attempt {len(self._script)}, which {ending}"
            fail(expected, "it went on", question)
        except BaseException as error:
            if error is passing:
                return error
            if any(error is attempt.ends for attempt in self._script):
                fail("an outcome", f"{show(error)} came out of supervise", "Which `except` should catch it?")
            raise

    def work(self) -> None:
        if self.attempts == len(self._script):
            raise _Overrun
        attempt = self._script[self.attempts]
        self.acts.append("work")
        self._steps += attempt.steps
        self._seconds -= attempt.seconds
        self._dirty = self._dirty or attempt.leaves_dirty
        if attempt.ends:
            raise attempt.ends

    def steps(self) -> int:
        self._look()
        return self._steps

    def seconds_left(self) -> float:
        self._look()
        return self._seconds

    def is_dirty(self) -> bool:
        self._look()
        return self._dirty

    def roll_back(self) -> None:
        self._look()
        self.acts.append("roll_back")
        self._dirty = False

    def sleep(self, seconds: float) -> None:
        self._look()
        self.acts.append("sleep")
        self.waits.append(seconds)
        self._seconds -= seconds

    def _look(self) -> None:
        self._looks += 1
        if self._looks > MOST_CALLS:
            raise _Overrun
