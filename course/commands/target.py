"""`course target`."""

import tempfile
from pathlib import Path

import typer

from nightrun.core.target import BLUEPRINTS, FEATURES, Notekeeper, seed, solution
from nightrun.core.types import CannotCheck, CheckFailed, Feature, HarnessError

from .terminal import out, print_status, working


def command() -> None:
    """Build notekeeper with the reference code, start it, and test each feature over HTTP."""
    with tempfile.TemporaryDirectory(prefix="course-target-") as scratch, working("Testing notekeeper"):
        work = Path(scratch)
        seed(work)
        for feature in FEATURES:
            path = work / BLUEPRINTS[feature.id].path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(solution(feature.id), encoding="utf-8")
        service = Notekeeper(work)
        try:
            service.start()
            failures = [_failure(service, feature) for feature in FEATURES]
        except (CheckFailed, CannotCheck) as error:
            raise HarnessError(f"notekeeper could not be tested: {error}. Run `course doctor`.") from error
        finally:
            service.stop()

    for feature, failure in zip(FEATURES, failures, strict=True):
        print_status(failure is None, f"{feature.id} {feature.description}", failure or "")
    passed = failures.count(None)
    out.print(f"\n{passed} of {len(FEATURES)} features pass against the running service.", style="bold")
    raise typer.Exit(0 if passed == len(FEATURES) else 1)


def _failure(service: Notekeeper, feature: Feature) -> str | None:
    """Return the reason why the feature's check fails, or None if it passes."""
    try:
        service.check(feature)
    except CheckFailed as failure:
        return str(failure)
    return None
