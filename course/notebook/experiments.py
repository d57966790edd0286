"""Runs experiments, checks and mutants for a notebook. A failure is shown as a note, without a traceback."""

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from grader.answers import is_hollow, reference_cell
from grader.checks import CheckReport, Status, list_checks, run_checks
from grader.experiments import run_experiment
from grader.labs import Lab
from grader.mutants import apply_mutant, find_mutant
from grader.problems import AnswerError

from . import show
from .progress import display, drawn_by, progress
from .results import Runs

_SKIPPED = "Experiments are skipped while nbgrader grades the notebook. They earn no points."


def being_graded() -> bool:
    """Return whether nbgrader is running this notebook."""
    return bool(os.environ.get("NBGRADER_EXECUTION"))


@dataclass(frozen=True)
class ExperimentRequest:
    """The runs to make, and the answers to use for them."""

    lab: Lab
    names: Sequence[str]
    settings: Mapping[str, object]
    answers: Mapping[int, str] = field(default_factory=dict)  # other days use the reference answer
    whose: str = ""

    def skipped(self) -> Runs | None:
        """Return empty Runs that say why the experiment cannot run, or None if it can run."""
        if being_graded():
            return Runs(note=_SKIPPED)
        if self.lab.day in self.answers and is_hollow(self.lab, self.answers[self.lab.day]):
            advice = "Write it in the answer cell, and run the answer cell. Then run this cell again."
            return Runs(note=f"`{self.lab.function}` is still hollow. {advice}")
        return None

    def run(self, note: str) -> Runs:
        """Make the runs, and show anything that the answer printed. `note` is shown under the results."""
        if (skipped := self.skipped()) is not None:
            return skipped
        finished: list[str] = []
        with progress("Running the experiment") as report:

            def on_progress(name: str) -> None:
                finished.append(name)
                report(len(finished), len(self.names))

            try:
                results = run_experiment(
                    self.lab, self.answers, self.names or None, self.settings, on_progress
                )
            except AnswerError as error:
                return Runs(note=str(error), tone="bad")
        # Printed output is shown here, because a lesson may show the runs as a figure instead of a table.
        if not drawn_by.get():
            for name, run in results.items():
                if run.output.strip():
                    display(show.text(run.output, f"What your code printed in the run “{name}”", height=8))
        return Runs(
            results,
            note,
            whose=dict.fromkeys(results, self.whose or ("yours" if self.answers else "reference")),
        )


@dataclass(frozen=True, repr=False)
class Mutation(show.Shown):
    """The same runs before and after a mutant. It is false when there is nothing to compare."""

    before: Runs
    after: Runs
    change: show.Block | None = None
    caught_by: tuple[str, ...] = ()

    @property
    def runs(self) -> Runs:
        """Return both sets of runs together, named "NAME, before" and "NAME, after"."""
        return self.before.renamed("{}, before") | self.after.renamed("{}, after")

    def __bool__(self) -> bool:
        return bool(self.runs)

    def block(self) -> show.Block:
        caught = show.stack(*(show.prose(f"✗ {name}") for name in self.caught_by))
        summary = f"This mutant fails {len(self.caught_by)} of the checks"
        return show.stack(self.change, self.runs, show.fold(summary, caught) if self.caught_by else None)


def check(lab: Lab, source: str, seed: int) -> CheckReport:
    """Run the checks on `source`, with a progress bar."""
    ended, total = itertools.count(1), len(list_checks(lab))
    with progress("Checking") as report:
        return run_checks(lab, source, seed, on_progress=lambda _: report(next(ended), total))


def mutate(request: ExperimentRequest, name: str, note: str) -> Mutation:
    """Make the requested runs before and after the named mutant, and find the checks that catch it."""
    lab = request.lab
    mutant = find_mutant(lab, name)
    before = request.run(note)
    if not before:
        return Mutation(before, before)
    source = request.answers.get(lab.day) or reference_cell(lab)
    mutated = apply_mutant(lab, name, source)
    if mutated is None:
        advice = (
            "You lose no points for this. "
            "To see the mutant on the reference answer, add `reference=True` to this call."
        )
        return Mutation(before, Runs(note=f"`{name}` finds nothing to change in your code. {advice}"))
    after = ExperimentRequest(
        lab, request.names, request.settings, {**request.answers, lab.day: mutated}, "the mutant"
    ).run(note)
    change = show.diff(source, mutated, f"{name}: {mutant.description}")
    return Mutation(before, after, change, _failed_checks(lab, mutated))


@cache  # a lesson may show one mutant on several runs
def _failed_checks(lab: Lab, source: str) -> tuple[str, ...]:
    with progress("Checking the mutant"):
        checks = run_checks(lab, source).checks
    return tuple(check.name for check in checks if check.status is Status.FAILED)
