from harness.core import types


def attempt(action, *arguments):
    try:
        action(*arguments)
    except (types.CheckFailed, types.CannotCheck) as error:
        return error


def problems(service, queue):
    if error := attempt(service.start):
        yield "start", error
        return
    while queue:
        current = queue.pop(0)
        if error := attempt(service.check, current):
            yield current.id, error


def run_gate(service, feature, green):
    verdict, reason = types.Verdict.PASSED, f"All is well with {feature.id}"
    try:
        for name, error in problems(service, [feature, *green]):
            if isinstance(error, types.CheckFailed):
                verdict, reason = types.Verdict.FAILED, f"{name} failed: {error}"
                break
            if verdict is types.Verdict.PASSED:
                verdict, reason = types.Verdict.NOT_VERIFIED, f"{name} could not be checked: {error}"
        tail = service.log_tail()
    finally:
        service.stop()
    return types.VerifyResult(verdict, reason, "" if verdict is types.Verdict.PASSED else tail)
