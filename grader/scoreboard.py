"""Plays a challenge's naive designs and its reference on the same scenarios as the learner's answer."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from nightrun.core.types import HarnessError

from .answers import reference_cell
from .assembly import lab_files, lab_scripts
from .cache import cached
from .checks import CheckReport, CheckResult, Status, run_checks
from .labs import Lab
from .mutants import apply_mutant, list_mutants
from .scenarios import ScenarioResult

REFERENCE = "reference"


def designs(lab: Lab) -> dict[str, str]:
    """Return the answer cell of each naive design and of the reference, by name."""
    reference = reference_cell(lab)
    naive = {each.name: apply_mutant(lab, each.name, reference) for each in list_mutants(lab)}
    return {name: source for name, source in naive.items() if source} | {REFERENCE: reference}


def design_source(lab: Lab, name: str) -> str:
    """Return the answer cell of a naive design or of the reference."""
    known = designs(lab)
    if name not in known:
        raise HarnessError(f"There is no design {name!r}. Choose from: {', '.join(known)}.")
    return known[name]


@cache
def report_on(lab: Lab, design: str, seed: int) -> CheckReport:
    """Return the check report for one design. The report is cached."""
    source = design_source(lab, design)

    def files() -> dict[str, bytes]:
        checking = {"checking": Path(__file__).with_name("checking.py").read_bytes()}
        return lab_files(lab, {lab.day: source}) | lab_scripts(lab) | checking

    def make() -> dict[str, Any]:
        report = run_checks(lab, source, seed)
        if report.problem:
            raise HarnessError(f"The design {design} could not be played to its end. {report.problem}")
        if design == REFERENCE and not report.passed:  # do not cache or show such a report
            first = next(check.message for check in report.checks if check.status is not Status.PASSED)
            raise HarnessError(f"The reference lost a scenario. Is the machine very busy? {first}")
        return asdict(report)

    kept = cached(files, ["checks", seed], make)
    checks = tuple(CheckResult(**each | {"status": Status(each["status"])}) for each in kept["checks"])
    return CheckReport(lab.key, checks, scenarios=tuple(ScenarioResult(**each) for each in kept["scenarios"]))
