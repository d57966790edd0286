"""The `lab` object of a notebook that is run for the site, on behalf of someone who only reads."""

import json
from collections.abc import Mapping
from dataclasses import replace

from grader.checks import CheckReport
from grader.mutants import find_mutant
from grader.scoreboard import REFERENCE, report_on
from nightrun.core.types import HarnessError

from ..notebook import challenge, show
from ..notebook.companion import Companion
from ..notebook.results import Runs
from ..notebook.scores import Column
from ..notebook.trials import Mutation


class NeedsRun(Exception):
    """A widget was moved to a setting that no run so far covers."""


class Reader(Companion):
    may_run = True

    def watch(self, *names: str, **settings: object) -> Runs:
        self._ask_leave()
        return _made(super().watch(*names, **settings))

    def run(self, *names: str, **settings: object) -> Runs:
        """A reader has no answer of their own, and the caption should not say that they do."""
        return self.watch(*names, **settings)

    def mutate(self, *names: str, mutant: str = "", reference: bool = False, **settings: object) -> Mutation:
        self._ask_leave()
        mutation = super().mutate(*names, mutant=mutant, reference=True, **settings)
        _made(mutation.runs)
        name = mutant or self.lab.headline_mutant
        said = show.prose(f"The mutant `{name}`: {find_mutant(self.lab, name).description}")
        folded = show.fold("Show the change (it gives away part of the answer)", mutation.change)
        return replace(mutation, change=show.stack(said, folded))

    def scoreboard(self) -> show.Block:
        """The page's editor draws the table again, with the learner's column beside the recorded ones."""

        def frame(table: show.Block, columns: Mapping[str, Column]) -> show.Block:
            recorded = json.dumps({name: vars(column) for name, column in columns.items()})
            return show.html('<div data-own="scoreboard" data-columns="{}">{}</div>', recorded, table)

        return challenge.scoreboard(self.lab, None, frame)

    def lost(self, design: str = "") -> show.Block:
        """The page's editor puts the learner's own losses in the place of the example."""
        if design:
            return super().lost(design)
        name = self.lab.headline_mutant
        example = show.fold(f"An example: what the design `{name}` loses", super().lost(name))
        if self.lab.needs_processes:
            return example
        return show.html('<div data-own="losses">{}</div>', example)

    def play(self, name: str = "", design: str = "") -> show.Block:
        """The reference's replay would give its design away."""
        return super().play(name, design or self.lab.headline_mutant)

    def _run_checks(self, source: str, seed: int) -> CheckReport:
        """The page is run with the reference as its answer, and the scoreboard plays that too."""
        if self.lab.is_challenge:
            return report_on(self.lab, REFERENCE, seed)
        return super()._run_checks(source, seed)

    def _ask_leave(self) -> None:
        if not self.may_run:
            raise NeedsRun


def _made(runs: Runs) -> Runs:
    """A notebook shows why its runs are missing and goes on. A page with that hole must not be built."""
    if not runs:
        raise HarnessError(runs.note)
    return runs
