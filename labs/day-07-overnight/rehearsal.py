"""A stand-in for `Night` that follows a script of attempts, simulates time and records every call."""

from dataclasses import dataclass

MOST_CALLS = 5000


@dataclass(frozen=True)
class Attempt:
    """What one call of `work` does."""

    ends: BaseException | None  # None: it returns
    steps: int = 0
    seconds: float = 0
    leaves_dirty: bool = False


class Overrun(BaseException):
    """Stops an answer that continues after the last attempt. `except Exception` does not catch it."""


class Rehearsal:
    """A stand-in for `Night`. Each attempt ends as `script` says. `acts` and `waits` record the calls."""

    def __init__(
        self,
        *script: Attempt,
        seconds: float = 1e9,
        dirty: bool = False,
        steps: int = 0,
        oversleeps: float = 0,
    ) -> None:
        self.script, self._seconds, self._dirty, self._steps = script, seconds, dirty, steps
        self._oversleeps = oversleeps
        self._looks = 0
        self.acts: list[str] = []  # "work", "roll_back" and "sleep", in order
        self.waits: list[float] = []
        self.reason = ""

    def __repr__(self) -> str:
        endings = ", ".join(type(each.ends).__name__ if each.ends else "a return" for each in self.script[:9])
        more = ", ..." if self.script[9:] else ""
        return (
            f"<stand-in night: attempts end in {endings}{more} (see .script); {self._seconds:,} s left; "
            f"{'dirty' if self._dirty else 'clean'}; calls: {self.acts}; waits: {self.waits}>"
        )

    @property
    def attempts(self) -> int:
        return self.acts.count("work")

    def work(self) -> None:
        if self.attempts == len(self.script):
            raise Overrun(f"night.work() was called again after the last of {len(self.script)} attempts.")
        attempt = self.script[self.attempts]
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
        self._seconds -= seconds + self._oversleeps

    def _look(self) -> None:
        self._looks += 1
        if self._looks > MOST_CALLS:
            raise Overrun(f"The night's methods were called {MOST_CALLS:,} times. Does your loop ever end?")
