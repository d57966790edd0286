"""The gate slot: what has to be tried before a claim is believed. Day 5's `run_gate` tries it."""

from ..core.types import ALL, VerifyResult
from ..gate import run_gate
from ..loop.run import Run


def check_claim(run: Run, claim: str) -> VerifyResult:
    """One feature is tried with all that is green. "All done" is tried against the whole checklist."""
    features = run.state.features
    if claim == ALL:
        return run_gate(run.product, features[0], list(features[1:]))
    feature = next(feature for feature in features if feature.id == claim)
    return run_gate(run.product, feature, [other for other in features if other.passes and other != feature])
