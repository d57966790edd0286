"""Adds deliberate mistakes to a working answer, to see which checks detect them."""

import contextlib
import difflib
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from nightrun.core.types import HarnessError

from .answers import require_runnable
from .checks import DEFAULT_SEED, CheckReport, Status, list_checks, run_checks
from .labs import Lab
from .mutating import Mutant, design, parses
from .running.runner import Runner


class MutantStatus(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class MutantResult:
    name: str
    description: str
    status: MutantStatus
    caught_by: tuple[str, ...] = ()  # the names of the checks that failed
    diff: str = ""
    report: CheckReport | None = None  # the checks on the mutated answer


@dataclass(frozen=True)
class MutantReport:
    day: int | str  # or a challenge's name
    mutants: tuple[MutantResult, ...]
    problem: str | None = None  # why no mutant was tried

    @property
    def passed(self) -> bool:
        return self.problem is None and all(
            mutant.status is not MutantStatus.SURVIVED for mutant in self.mutants
        )

    def to_json(self) -> dict[str, Any]:
        mutants = [
            {
                "name": mutant.name,
                "status": mutant.status.value,
                "caught_by": list(mutant.caught_by),
                "description": mutant.description,
                "diff": mutant.diff,
            }
            for mutant in self.mutants
        ]
        return {"day": self.day, "mutants": mutants, "problem": self.problem}


def list_mutants(lab: Lab) -> list[Mutant]:
    path = lab.folder / "mutants.py"
    if lab.designs:
        return [design(str(path), each.name, each.description, each.caught_by) for each in lab.designs]
    if not path.is_file():
        raise HarnessError(f"{lab.label} has no mutants: {path} is missing. Install the course again.")
    return list(runpy.run_path(str(path))["MUTANTS"])


def find_mutant(lab: Lab, name: str) -> Mutant:
    mutants = {mutant.name: mutant for mutant in list_mutants(lab)}
    if name not in mutants:
        raise HarnessError(f"{lab.label} has no mutant named {name!r}. Choose from: {', '.join(mutants)}.")
    return mutants[name]


def catching_check(lab: Lab, mutant: Mutant) -> str:
    """Return the name of the check that is meant to catch this mutant."""
    return next((check.name for check in list_checks(lab) if check.id == mutant.caught_by), mutant.caught_by)


def apply_mutant(lab: Lab, name: str, source: str) -> str | None:
    """Return the mutated cell, or None if the mutant finds nothing to change in this cell.

    Raises AnswerError if the original cell is hollow or cannot run.
    """
    mutant = find_mutant(lab, name)
    require_runnable(lab, source)
    return _apply(mutant, source)


def diff(source: str, mutated: str) -> str:
    """Return the change that a mutant made, as a unified diff."""
    before, after = source.rstrip().splitlines(), mutated.rstrip().splitlines()
    return "\n".join(difflib.unified_diff(before, after, "answer", "mutant", n=2, lineterm=""))


def run_mutants(
    lab: Lab,
    source: str,
    seed: int = DEFAULT_SEED,
    timeout: float | None = None,
    names: list[str] | None = None,
    on_progress: Callable[[str], None] | None = None,
    runner: Runner | None = None,
) -> MutantReport:
    """Run the checks on each mutant of an answer.

    `on_progress` receives each mutant's name when its checks end.
    """
    mutants = list_mutants(lab) if names is None else [find_mutant(lab, name) for name in names]
    results = []
    with contextlib.nullcontext(runner) if runner else Runner() as running:
        unchanged = run_checks(lab, source, seed, timeout, running)
        if not unchanged.passed:
            untried = tuple(
                MutantResult(each.name, each.description, MutantStatus.NOT_APPLICABLE) for each in mutants
            )
            return MutantReport(lab.key, untried, _not_ready(unchanged))
        for mutant in mutants:
            mutated = _apply(mutant, source)
            if mutated is None:
                results.append(MutantResult(mutant.name, mutant.description, MutantStatus.NOT_APPLICABLE))
            else:
                report = run_checks(lab, mutated, seed, timeout, running)
                failed = tuple(check.name for check in report.checks if check.status is Status.FAILED)
                status = MutantStatus.SURVIVED if report.passed else MutantStatus.CAUGHT
                change = diff(source, mutated)
                results.append(MutantResult(mutant.name, mutant.description, status, failed, change, report))
            if on_progress:
                on_progress(mutant.name)
    return MutantReport(lab.key, tuple(results))


def _apply(mutant: Mutant, source: str) -> str | None:
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    mutated = mutant.change(source)
    # A text replacement can break the syntax of code with another layout. Such a mutant teaches nothing.
    return mutated if mutated and mutated != source and parses(mutated) else None


def _not_ready(report: CheckReport) -> str:
    """Return the message that says why an answer cannot be mutated yet."""
    if report.hollow:
        return report.checks[0].message
    return report.problem or (
        f"Your answer scores {report.score} of {report.max_score}. Mutants need code that works.\n"
        f"First make `course check {report.day}` pass."
    )
