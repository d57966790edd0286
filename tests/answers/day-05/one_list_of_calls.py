from contextlib import ExitStack
from functools import partial

from harness.core.types import CannotCheck, CheckFailed, Verdict, VerifyResult


def run_gate(service, feature, green):
    calls = [("start", service.start)]
    calls += [(item.id, partial(service.check, item)) for item in [feature, *green]]
    doubt = None
    with ExitStack() as stack:
        stack.callback(service.stop)
        for name, call in calls:
            try:
                call()
            except CheckFailed as problem:
                return VerifyResult(Verdict.FAILED, name + " failed: " + str(problem), service.log_tail())
            except CannotCheck as problem:
                if doubt is None:
                    doubt = name + " could not be checked: " + str(problem)
                if name == "start":
                    break
        if doubt is not None:
            return VerifyResult(verdict=Verdict.NOT_VERIFIED, reason=doubt, log_tail=service.log_tail())
    return VerifyResult(verdict=Verdict.PASSED, reason="checked " + feature.id, log_tail="")
