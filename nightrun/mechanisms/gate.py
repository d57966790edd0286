"""The gate slot, which chooses the features to test for a claim. Day 5's `run_gate` tests them."""

from dataclasses import replace

from ..core.types import ALL, Verdict, VerifyResult
from ..gate import run_gate
from ..loop.run import Run


def check_claim(run: Run, claim: str) -> VerifyResult:
    """Test the claimed feature and every green feature. For the claim ALL, test the whole checklist."""
    features = run.state.features
    feature = features[0] if claim == ALL else next(each for each in features if each.id == claim)
    others = [other for other in features if other != feature and (other.passes or claim == ALL)]
    result = run_gate(run.product, feature, others)
    if result.verdict is not Verdict.PASSED:
        return result
    # The model needs no details about a pass. A short reason saves room in the transcript and the notes.
    return replace(result, reason=f"{feature.id} passes end to end, with no regression.")
