# ANSWER CELL: running it saves it into your lab.
"""Day 7: the supervisor, which keeps the loop going until there is an outcome."""

from harness.core.types import FatalError, Outcome, Stop, TransientError
from harness.loop.attempts import Backoff, Night


def supervise(night: Night, backoff: Backoff) -> Outcome:
    """Attempt `night.work()` until there is an outcome, and return it.

    Before each attempt, including the first, check the time and then the work directory.
    If `night.seconds_left()` is 0 or less, return `Outcome.BUDGET`. Otherwise, if `night.is_dirty()`,
    call `night.roll_back()`. Do not roll back at any other time.

    An attempt ends in one of these ways:

    - `night.work()` returns normally: the night has no windows left, so return `Outcome.BUDGET`.
    - It raises Stop: return the `outcome` of that Stop.
    - It raises FatalError: return `Outcome.CRASHED` immediately.
    - It raises TransientError. Let n be the number of TransientErrors in a row, including this one.
      `night.steps()` counts the steps of all attempts so far. If this attempt completed at least one
      step, the earlier errors no longer count, so n is 1.
      If n is more than `backoff.retries`, return `Outcome.CRASHED`.
      Your own wait is `backoff.first * 2 ** (n - 1)` seconds, but at most `backoff.longest`.
      If the error's `retry_after` is longer than your own wait, the wait is `retry_after`.
      (`retry_after` is 0 when the server did not ask for a wait.) Add no jitter.
      If `wait >= night.seconds_left()`, return `Outcome.BUDGET` without waiting.
      Otherwise call `night.sleep(wait)` and make another attempt.
    - It raises anything else, which is a bug or a Ctrl-C: let that exception reach the caller.
    """
    raise NotImplementedError("Day 7 exercise: write supervise")
