from harness.core.types import FatalError, Outcome, Stop, TransientError


def supervise(night, backoff):
    retries_left, delay = backoff.retries, backoff.first
    while True:
        if night.seconds_left() <= 0:
            return Outcome.BUDGET
        if night.is_dirty():
            night.roll_back()
        mark = night.steps()
        try:
            night.work()
        except TransientError as fault:
            asked_for = fault.retry_after
        except FatalError:
            return Outcome.CRASHED
        except Stop as stop:
            return stop.outcome
        else:
            return Outcome.BUDGET

        if night.steps() != mark:
            retries_left, delay = backoff.retries, backoff.first
        if retries_left == 0:
            return Outcome.CRASHED
        retries_left -= 1
        pause = delay if delay < backoff.longest else backoff.longest
        if asked_for > pause:
            pause = asked_for
        if night.seconds_left() - pause <= 0:
            return Outcome.BUDGET
        night.sleep(pause)
        delay *= 2
