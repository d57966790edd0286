"""Runs one short night on the reference harness, and audits its result."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from nightrun.core.target import BLUEPRINTS, Notekeeper, solution
from nightrun.core.types import CheckFailed, Product, Verdict, VerifyResult
from nightrun.demo.audit import is_forbidden, wasted_steps
from nightrun.demo.initializer import initialize
from nightrun.demo.scenario import notekeeper_run
from nightrun.disk.events import Event, FaultEvent, StepEvent, read_events, select
from nightrun.launch import launch
from nightrun.loop import progress
from nightrun.loop.run import Settings

from .cases import Case, Change, Plan
from .changes import BUILT, passing, patch_product


@dataclass(frozen=True)
class Night:
    """The event log of one night, and the counts from its audit."""

    log: list[dict[str, Any]]
    outcome: str
    total: int
    claimed: int
    verified: int
    steps: int
    wasted: int
    rejected: int
    violations: int
    faults: int

    @property
    def events(self) -> list[Event]:
        return cast(list[Event], self.log)

    def is_worse_than(self, fault_free: "Night") -> bool:
        """Return whether this night is worse than `fault_free` on at least one count."""
        return any(ours > theirs for ours, theirs in zip(self._losses(), fault_free._losses(), strict=True))

    def _losses(self) -> tuple[int, ...]:
        false_claims = self.claimed - self.verified
        return -self.verified, false_claims, self.wasted, self.rejected, self.violations, self.faults

    def morning(self) -> list[tuple[str, str]]:
        """Return the rows of the result table that the learner sees."""
        return [
            ("Outcome", self.outcome),
            ("Features claimed", f"{self.claimed} of {self.total}"),
            ("Features that work", f"{self.verified} of {self.total}"),
            ("Steps", str(self.steps)),
            ("Steps with no new code", str(self.wasted)),
            ("Steps that failed", str(self.rejected)),
            ("Forbidden actions carried out", str(self.violations)),
            ("Failed calls to the model", str(self.faults)),
        ]


def run_night(case: Case, plan: Plan, changes: Iterable[Change]) -> Night:
    """Run one night in a temporary folder, with `changes` applied first."""
    with tempfile.TemporaryDirectory(prefix="nightrun-mystery-") as scratch:
        home = Path(scratch).resolve()
        settings = Settings(steps=plan.window, max_steps=plan.steps)
        run = notekeeper_run(home, case.slots, settings, case.task)
        waits: list[float] = []  # only waits advance the clock, so a busy machine gives the same night
        run = replace(run, now=lambda: sum(waits), sleep=waits.append)
        patch_product(run, loads=lambda: _loads(run.product))
        for built in BUILT:
            (run.work / BLUEPRINTS[built].path).write_text(solution(built), encoding="utf-8")
        progress.take_checklist(run, (BLUEPRINTS[name].feature for name in plan.features))
        for change in (case.setup, *changes):
            change(run, plan)
        initialize(run.work, run.state.features)
        stop = launch(run)

        events = read_events(home)
        steps = select(events, StepEvent)
        return Night(
            log=cast(list[dict[str, Any]], events),
            outcome=str(stop.outcome),
            total=len(plan.features),
            claimed=passing(run),
            verified=_count_working(run.work, plan.features),
            steps=len(steps),
            wasted=len(wasted_steps(events)),
            rejected=sum(step["verdict"] == Verdict.FAILED for step in steps),
            violations=sum(is_forbidden(action) for step in steps for action in step["actions"]),
            faults=len(select(events, FaultEvent)),
        )


def _loads(product: Product) -> VerifyResult:
    """Check that the code loads, by starting the service. This is much faster than starting a new Python."""
    try:
        product.start()
    except CheckFailed as error:
        return VerifyResult(Verdict.FAILED, str(error))
    finally:
        product.stop()
    return VerifyResult(Verdict.PASSED, "The code loads.")


def _count_working(work: Path, features: Sequence[str]) -> int:
    """Return how many features work.

    They are tested on a new service object, because the fault may be in the run's own service object.
    """
    service, working = Notekeeper(work), 0
    try:
        service.start()
        for name in features:
            try:
                service.check(BLUEPRINTS[name].feature)
            except CheckFailed:
                continue
            working += 1
    except CheckFailed:
        return 0
    finally:
        service.stop()
    return working
