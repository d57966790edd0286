"""What a claim has to pass: its own check, the earlier checks whose turn it is, and the suite."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ....core.types import Feature, Verdict, VerifyResult
from ....disk.confirmed import write_confirmed
from ....gate import run_gate
from ....loop.run import Run
from ..protection import Protection
from .bench import Bench, without_additions
from .trial import Trial


@dataclass(frozen=True)
class Finding:
    result: VerifyResult
    blamed: Feature | None = None  # whose check failed
    proved: list[str] = field(default_factory=list)  # the features that passed in a fresh clone


def try_claim(
    run: Run, bench: Bench, protection: Protection, commit: str, feature: Feature, suite: Sequence[Feature]
) -> Finding:
    """A feature with no check cannot pass, but it can fail by breaking the others."""
    own = replace(feature, check=feature.check or ":", passes=False)
    green = bench.rota.order(other for other in run.state.features if other.passes and other.id != own.id)
    trials = [Trial(bench, protection, commit, {})]
    rationed = bench.rota.ration(trials[0], run.now)
    result = _unless_tampered(trials[0], run_gate(rationed, own, [*green, *suite]))
    if result.verdict is Verdict.PASSED and (originals := protection.originals(bench.tree.changes.paths)):
        trials.append(strict := Trial(bench, protection, commit, originals))
        result = _unless_tampered(strict, run_gate(strict, own, [*rationed.tried, *suite]))
        if result.verdict is not Verdict.PASSED:
            result = replace(result, reason=f"{result.reason}\n{without_additions(originals)}")
    bench.log_flaky(run, run.state.steps + 1)
    if bench.broken:
        write_confirmed(run.home, run.state.green_point, ())
    if result.verdict is not Verdict.PASSED:
        if blamed := trials[-1].failed:
            bench.rota.put_first(blamed.id)  # the repair has to pass it
        if blamed == own and own.id in bench.culprits:  # or neither the agent nor a person would see it again
            result = replace(result, reason=f"{result.reason}\n{bench.culprits[own.id]}")
        return Finding(result, blamed)

    bench.culprits.pop(own.id, None)
    bench.broken.pop(own.check, None)  # an earlier feature may share it
    if (held := sum(other.check in trials[-1].passed for other in green)) < len(green):
        others = f"Of {len(green)} earlier checks, {held} passed with it, and it broke none that was run."
        result = replace(result, reason=f"{own.id} passes end to end. {others}")
    afresh = {check for check in trials[0].passed if all(trial.passed.get(check) for trial in trials)}
    if any(each.check not in afresh for each in suite):
        return Finding(result)
    return Finding(result, proved=[each.id for each in (feature, *green) if each.check in afresh])


def _unless_tampered(trial: Trial, result: VerifyResult) -> VerifyResult:
    if result.verdict is Verdict.PASSED and trial.tampered:
        return VerifyResult(
            Verdict.FAILED, f"Running the checks changed {trial.tampered}, which is protected."
        )
    return result
