# ANSWER CELL: running it saves it into your lab.
"""Day 5: the gate, which tries a claim against the running service."""

from collections.abc import Sequence

from harness.core.types import CannotCheck, CheckFailed, Feature, Service, Verdict, VerifyResult


def run_gate(service: Service, feature: Feature, green: Sequence[Feature]) -> VerifyResult:
    """Try `feature`, and the features that are already `green`, and give one of three verdicts.

    Call `service.start()` once. Then call `service.check(...)` on `feature`, and on each of `green`
    in order. Either call returns None, or raises CheckFailed (the product is at fault) or
    CannotCheck (nobody knows). Below, `name` is the `id` of the feature being checked, or "start".

    - FAILED at the first CheckFailed, with no more checks. Reason: f"{name} failed: {error}".
    - NOT_VERIFIED if nothing failed but something raised CannotCheck. After one from `start` check
      nothing; after one from `check` go on, since a later failure counts for more.
      Reason, from the first of them: f"{name} could not be checked: {error}".
    - PASSED only if every check ran and passed. Reason: any text that holds the id of `feature`.

    Return `VerifyResult(verdict, reason, log_tail)`, with a verdict such as `Verdict.FAILED`. Unless it
    passed, `log_tail` is `service.log_tail()`, which is lost once the service stops; for a pass it is "".

    Call `service.stop()` exactly once whatever happens. Let any other exception pass through.
    """
    raise NotImplementedError("Day 5 exercise: write run_gate")
