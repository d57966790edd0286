from collections import Counter

from harness.core.types import FatalError, Outcome, Stop, TransientError
from harness.loop.attempts import Backoff, Night


def attempt(night: Night) -> Exception:
    if night.seconds_left() <= 0:
        return Stop(Outcome.BUDGET)
    if night.is_dirty():
        night.roll_back()
    try:
        night.work()
    except (Stop, FatalError, TransientError) as ending:
        return ending
    return Stop(Outcome.BUDGET)


def supervise(night: Night, backoff: Backoff) -> Outcome:
    faults_at_step: Counter[int] = Counter()
    while True:
        match attempt(night):
            case Stop(outcome=outcome):
                return outcome
            case TransientError(retry_after=asked) if faults_at_step[night.steps()] < backoff.retries:
                own = min(backoff.longest, backoff.first * (1 << faults_at_step[night.steps()]))
                faults_at_step[night.steps()] += 1
                if max(own, asked) >= night.seconds_left():
                    return Outcome.BUDGET
                night.sleep(seconds=max(own, asked))
            case _:
                return Outcome.CRASHED
