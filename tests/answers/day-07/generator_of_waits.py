from harness.core import types


def waits(policy):
    for doublings in range(policy.retries):
        yield min(policy.first * 2**doublings, policy.longest)


def supervise(night, backoff):
    def go(schedule):
        if not night.seconds_left() > 0:
            raise types.Stop(types.Outcome.BUDGET)
        if night.is_dirty():
            night.roll_back()
        start = night.steps()
        try:
            return night.work()
        except types.TransientError as error:
            if night.steps() > start:
                schedule = waits(backoff)
            planned = next(schedule, None)
            if planned is None:
                raise types.FatalError("no retry is left") from error
            wait = max(planned, error.retry_after)
        if wait < night.seconds_left():
            night.sleep(wait)
            go(schedule)

    try:
        go(waits(backoff))
    except types.Stop as stop:
        return stop.outcome
    except types.FatalError:
        return types.Outcome.CRASHED
    return types.Outcome.BUDGET
