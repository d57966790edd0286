# ANSWER CELL: running it saves it into your lab.
"""Day 7: the supervisor, which keeps the loop going until there is an outcome."""

from harness.core.types import FatalError, Outcome, Stop, TransientError
from harness.loop.attempts import Backoff, Night


def supervise(night: Night, backoff: Backoff) -> Outcome:
    """Attempt `night.work()` until there is an outcome, and return it.

    Before each attempt, the first included: if `night.seconds_left()` is 0 or less, return
    `Outcome.BUDGET`; else, if `night.is_dirty()`, call `night.roll_back()`. Roll back at no other time.

    An attempt ends in one of these ways:

    - It returns: the windows ran out. Return `Outcome.BUDGET`.
    - It raises Stop: return the stop's `outcome`.
    - It raises FatalError: return `Outcome.CRASHED` at once.
    - It raises TransientError. Let n be the number of these in a row, this one included; if
      `night.steps()` grew during the attempt, the count starts again and n is 1.
      If n is more than `backoff.retries`, return `Outcome.CRASHED`.
      The wait is `backoff.first * 2 ** (n - 1)` seconds but at most `backoff.longest`, or the error's
      `retry_after` if that is longer (it is 0 when the server named no wait). Add no jitter.
      If the wait is as long as the seconds left, or longer, return `Outcome.BUDGET` without waiting.
      Otherwise call `night.sleep(wait)` and attempt again.
    - It raises anything else, which is a bug or a Ctrl-C: let it pass through.
    """
    raise NotImplementedError("Day 7 exercise: write supervise")
