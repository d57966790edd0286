# ANSWER CELL: running it saves it into your lab.
"""Day 5: the gate, which tests a claim on the running service."""

from collections.abc import Sequence

from harness.core.types import CannotCheck, CheckFailed, Feature, Service, Verdict, VerifyResult


def run_gate(service: Service, feature: Feature, green: Sequence[Feature]) -> VerifyResult:
    """Test `feature` and the `green` features, which have already passed. Return one of three verdicts.

    Call `service.start()` once. Then call `service.check(...)` on `feature`, and on each of `green`
    in order. Each of these calls returns None, or raises CheckFailed (the product has a bug) or
    CannotCheck (nobody knows whether the product works). In the reasons below, `name` is the `id`
    of the feature being checked, or "start" if `service.start()` raised the error.

    - FAILED if any call raises CheckFailed. Run no more checks after that call.
      Reason: f"{name} failed: {error}".
    - NOT_VERIFIED if nothing failed but something raised CannotCheck. If `start` raised CannotCheck,
      run no checks. If `check` raises CannotCheck, continue with the next feature. If a later check fails,
      the verdict is FAILED.
      Reason: f"{name} could not be checked: {error}". If several calls raised CannotCheck, use the first.
    - PASSED only if every check ran and passed. Reason: any text that contains the id of `feature`.

    Return `VerifyResult(verdict, reason, log_tail)`, with a verdict such as `Verdict.FAILED`. For
    PASSED, `log_tail` is "". For the other verdicts it is `service.log_tail()`. The log is lost when
    the service stops.

    Call `service.stop()` exactly once, whatever happens. Let any other exception reach the caller.
    """
    raise NotImplementedError("Day 5 exercise: write run_gate")
