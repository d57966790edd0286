"""Before a run ends, its passes are tried once more, in a clone made from nothing."""

import math

from ..core.types import CheckFailed
from ..disk.events import ConfirmationEvent, GreenEvent, read_events, select
from ..loop import progress
from ..loop.alert import ALERT_FILE
from ..loop.run import Run
from ..mechanisms import stall
from .repository.intake import Intake

_WHY = "It passed earlier, perhaps on something that an earlier round had left behind."


def confirm(run: Run, intake: Intake, seconds: float = math.inf) -> dict[str, str]:
    """Open again each feature whose pass does not hold there. Returns those, with the reasons."""
    product, commit = intake.product, run.state.green_point
    passing = [feature for feature in run.state.features if feature.passes]
    if product.confirmed == commit or not passing:
        product.confirmed = commit
        return {}
    try:
        failures = product.try_afresh(commit, passing, seconds)
    except CheckFailed as error:
        failures = {feature.id: str(error) for feature in passing}
    general = [f"{f.id} failed: {failures.pop(f.id)}" for f in product.for_every_claim if f.id in failures]
    if general and not failures:
        # It belongs to no feature, and someone has to mend it.
        order = [green["feature"] for green in select(read_events(run.home), GreenEvent)]
        newest = max(passing, key=lambda feature: order.index(feature.id) if feature.id in order else -1)
        failures[newest.id] = general[0]
    lost = {name: f"{name} fails in a fresh clone: {why}\n{_WHY}" for name, why in failures.items()}
    run.log.add(ConfirmationEvent(kind="confirmation", step=run.state.steps, commit=commit, failed=lost))
    if lost:
        progress.reopen(run, lost)
        (run.home / ALERT_FILE).unlink(missing_ok=True)
        if product.distrustful:  # every round was in a fresh clone already, so this could go on for ever
            for name, reason in lost.items():
                stall.switch_task(run, name, reason)
        product.distrustful = True
        run.slots.save(run)
        intake.write_flags(run, f"Open again what fails in a fresh clone: {', '.join(list(lost)[:10])}")
    product.confirmed = run.state.green_point
    return lost
