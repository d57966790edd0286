"""The gate slot: what has to be tried before a claim is believed. Day 5's `run_gate` tries it."""

from dataclasses import replace

from ..core.types import ALL, Verdict, VerifyResult
from ..gate import run_gate
from ..loop.run import Run


def check_claim(run: Run, claim: str) -> VerifyResult:
    """One feature is tried with all that is green. "All done" is tried against the whole checklist."""
    features = run.state.features
    feature = features[0] if claim == ALL else next(each for each in features if each.id == claim)
    others = [other for other in features if other != feature and (other.passes or claim == ALL)]
    result = run_gate(run.product, feature, others)
    if result.verdict is not Verdict.PASSED:
        return result
    # A pass leaves nothing to mend, yet its words fill the transcript and the notes. So they are fixed here.
    return replace(result, reason=f"{feature.id} passes end to end, with no regression.")
