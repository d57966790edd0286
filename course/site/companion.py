"""Provides the `lab` object for a notebook that is run to build the site."""

import json
from collections.abc import Mapping
from dataclasses import replace

from grader.checks import CheckReport
from grader.mutants import find_mutant
from grader.scoreboard import REFERENCE, report_on
from nightrun.core.types import HarnessError

from ..notebook import challenge, show
from ..notebook.companion import Companion
from ..notebook.experiments import Mutation
from ..notebook.results import Runs
from ..notebook.scores import Column


class NeedsRun(Exception):
    """Signals that a widget's setting needs a new experiment run, at a time when new runs are not allowed."""


class SiteCompanion(Companion):
    """Runs everything on the reference answer, and hides output that would reveal that answer."""

    may_run = True

    def watch(self, *names: str, **settings: object) -> Runs:
        self._require_may_run()
        return _require_runs(super().watch(*names, **settings))

    def run(self, *names: str, **settings: object) -> Runs:
        """Run on the reference answer, as `watch` does, so that the caption does not say "your answer"."""
        return self.watch(*names, **settings)

    def mutate(self, *names: str, mutant: str = "", reference: bool = False, **settings: object) -> Mutation:
        self._require_may_run()
        mutation = super().mutate(*names, mutant=mutant, reference=True, **settings)
        _require_runs(mutation.runs)
        name = mutant or self.lab.headline_mutant
        said = show.prose(f"The mutant `{name}`: {find_mutant(self.lab, name).description}")
        folded = show.fold("Show the change (it gives away part of the answer)", mutation.change)
        return replace(mutation, change=show.stack(said, folded))

    def scoreboard(self) -> show.Block:
        """Return the scoreboard with its data attached, so that the editor can add the learner's column."""

        def frame(table: show.Block, columns: Mapping[str, Column]) -> show.Block:
            recorded = json.dumps({name: vars(column) for name, column in columns.items()})
            return show.html('<div data-own="scoreboard" data-columns="{}">{}</div>', recorded, table)

        return challenge.scoreboard(self.lab, None, frame)

    def lost(self, design: str = "") -> show.Block:
        """Show the scenarios that a naive design loses. The editor later shows the learner's instead."""
        if design:
            return super().lost(design)
        name = self.lab.headline_mutant
        example = show.fold(f"An example: the scenarios that the design `{name}` loses", super().lost(name))
        if self.lab.needs_processes:
            return example
        return show.html('<div data-own="losses">{}</div>', example)

    def play(self, name: str = "", design: str = "") -> show.Block:
        """Replay a scenario with a naive design, because the reference's replay would reveal its design."""
        return super().play(name, design or self.lab.headline_mutant)

    def _run_checks(self, source: str, seed: int) -> CheckReport:
        """Run the checks. For a challenge, reuse the scoreboard's report on the reference answer."""
        if self.lab.is_challenge:
            return report_on(self.lab, REFERENCE, seed)
        return super()._run_checks(source, seed)

    def _require_may_run(self) -> None:
        if not self.may_run:
            raise NeedsRun


def _require_runs(runs: Runs) -> Runs:
    """Return `runs`, or raise HarnessError if it is empty, so that no page is built with a missing result."""
    if not runs:
        raise HarnessError(runs.note)
    return runs
