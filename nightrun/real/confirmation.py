"""The sweep: before a run ends, all its passes are tried once more, in a clone made from nothing."""

import math
import time

from ..core.types import CheckFailed, Feature
from ..disk.events import ConfirmationEvent, GreenEvent, read_events, select
from ..loop.run import Run
from .repository.checking import late
from .repository.intake import Intake
from .repository.product import Repository


def confirm(run: Run, intake: Intake, seconds: float = math.inf) -> dict[str, str]:
    """Open again each feature whose pass does not hold there. Returns those, with the reasons."""
    product, commit, deadline = intake.product, run.state.green_point, time.monotonic() + seconds
    bench, passing = product.bench, [feature for feature in run.state.features if feature.passes]
    lost: dict[str, str] = {}
    if passing and (product.confirmed != commit or bench.broken):
        failures = _sweep(product, commit, passing, deadline)
        bench.broken.clear()
        bench.log_flaky(run, run.state.steps)
        general = [
            f"{f.id} failed: {failures.pop(f.id)}" for f in product.for_every_claim if f.id in failures
        ]
        if failures:
            lost = late.explain(run, bench, failures, deadline)
        elif general:  # it belongs to no feature, and someone has to mend it
            newest = _newest(run, passing)
            lost = {newest: f"{newest} fails in a fresh clone: {general[0]}"}
        bench.distrustful |= bool(general)  # it passed at the last claim, perhaps on a leftover
        if lost:
            late.take_back(run, bench, lost)
            intake.write_flags(run, late.subject(lost))
        else:
            run.log.add(
                ConfirmationEvent(kind="confirmation", step=run.state.steps, commit=commit, failed={})
            )
    late.confirm_all(run)
    product.confirmed = run.state.green_point
    return lost


def _sweep(product: Repository, commit: str, passing: list[Feature], deadline: float) -> dict[str, str]:
    for _ in range(2):  # one failed download should not cost a night all its passes
        try:
            return product.try_afresh(commit, passing, deadline - time.monotonic())
        except CheckFailed as error:
            why = str(error)
    return {feature.id: why for feature in passing}


def _newest(run: Run, passing: list[Feature]) -> str:
    order = {green["feature"]: green["step"] for green in select(read_events(run.home), GreenEvent)}
    return max((feature.id for feature in passing), key=lambda name: order.get(name, -1))
