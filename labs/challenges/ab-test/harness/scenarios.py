"""Batches of studies, and how an answer is scored on one batch."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from random import Random
from typing import Any

from grader.scenarios import Played

from .families import FAMILIES, Family, draw_worlds
from .study import Run, Study, StudyError
from .world import World

CANNOT_TELL = "cannot tell"
CONCLUSIONS = ("better", "worse", CANNOT_TELL)
LEAST_FOUND, MOST_FALSE = 60, 10  # per cent of the real effects, and per cent of the claims
STUDIES_SHOWN = 6


@dataclass(frozen=True)
class Batch:
    name: str
    check: str
    family: Family = field(repr=False)
    seed: int

    @cached_property
    def worlds(self) -> list[World]:
        return draw_worlds(self.family, Random(f"{self.seed}:{self.name}"))

    def study(self, number: int = 1) -> Study:
        """Return the study with this number, counted from 1, as the checks pass it to the answer."""
        if not 1 <= number <= len(self.worlds):
            raise ValueError(f"The studies of {self.name} are numbered from 1 to {len(self.worlds)}.")
        world, rng = self.worlds[number - 1], Random(f"{self.seed}:{self.name}:{number}")
        study = world.study(rng)
        if self.family.spend:
            self.family.spend(study, world, rng)
            study.runs_left = 0
        return study


@dataclass(frozen=True)
class Report:
    """One finished study."""

    number: int
    world: World
    runs: list[Run]
    conclusions: dict[str, str]

    def count(self, judgement: str) -> int:
        return sum(self.judgement(change) == judgement for change in self.conclusions)

    def judgement(self, change: str) -> str:
        """Return "found", "false", "missed", or "" for a correct "cannot tell"."""
        said, truth = self.conclusions[change], self.world.effects[change].truth
        if said == CANNOT_TELL:
            return "missed" if truth else ""
        return "found" if said == truth else "false"


def draw(seed: int) -> list[Batch]:
    return [Batch(name, family.check or name, family, seed) for name, family in FAMILIES.items()]


def play(batch: Batch, answer: Any) -> Played:
    reports = []
    for number, world in enumerate(batch.worlds, 1):
        study = batch.study(number)
        try:
            if not batch.family.spend:
                answer.spend_runs(study)
        except StudyError as error:
            verdict = (
                f"Expected only runs that the study allows; in study {number}, {error}.\n"
                "Do you check `study.runs_left`, and use only names from `study.changes` and `study.tasks`?"
            )
            return Played(False, verdict, [f"Study {number}", *_arms(study.runs)])
        said = answer.conclude(list(study.runs))
        if not isinstance(said, Mapping) or not all(each in CONCLUSIONS for each in said.values()):
            verdict = (
                f'Expected a dict whose values are "better", "worse" or "cannot tell"; got {said!r:.200}.\n'
                "What does `conclude` return?"
            )
            return Played(False, verdict, [f"Study {number}", *_arms(study.runs)])
        conclusions = {change: said.get(change, CANNOT_TELL) for change in world.effects}
        reports.append(Report(number, world, study.runs, conclusions))
    return _judge(batch.family, reports)


def _judge(family: Family, reports: list[Report]) -> Played:
    real = sum(bool(effect.truth) for report in reports for effect in report.world.effects.values())
    found, false = (sum(report.count(judgement) for report in reports) for judgement in ("found", "false"))
    claims, needed = found + false, ceil(real * LEAST_FOUND / 100)
    too_many_false = false * 100 > claims * MOST_FALSE
    if too_many_false:
        verdict = (
            f"Expected at most {MOST_FALSE}% of the claims to be false; {false} of {claims} were false "
            f"({false / claims:.1%}). The answer found {found} of {real} real effects.\n{family.if_false}"
        )
    elif found < needed:
        verdict = (
            f"Expected at least {needed} of the {real} real effects to be found; the answer found {found}. "
            f"False claims: {false} of {claims}.\n{family.if_few}"
        )
    else:
        verdict = f"The answer found {found} of {real} real effects. False claims: {false} of {claims}."
    trace = _replay(reports, "false" if too_many_false else "missed")
    counts = {"real effects": real, "effects found": found, "false claims": false}
    return Played(found >= needed and not too_many_false, verdict, trace, counts)


def _replay(reports: list[Report], mistake: str) -> list[str]:
    """Return the totals for all the studies, and then the first few studies with this kind of mistake."""
    tally = Counter(
        (report.world.effects[change], said)
        for report in reports
        for change, said in report.conclusions.items()
    )
    lines = [
        f"In {len(reports)} studies, the answer said:",
        "  better  worse  cannot tell  about a change that",
    ]
    for effect in sorted({effect for effect, _ in tally}, key=lambda effect: (effect.truth, effect.story)):
        better, worse, neither = (tally[effect, said] for said in CONCLUSIONS)
        lines.append(f"  {better:6} {worse:6} {neither:12}  {effect.story} ({effect.truth or 'neither'})")
    for report in [report for report in reports if report.count(mistake)][:STUDIES_SHOWN]:
        remarks = {
            change: f'the answer said "{report.conclusions[change]}", but the change {effect.story}'
            for change, effect in report.world.effects.items()
        }
        lines += ["", f"Study {report.number}", *_arms(report.runs)]
        if report.world.drift:
            lines.append(
                f"  [The model got {'better' if report.world.drift > 0 else 'worse'} during the study.]"
            )
        lines += [
            f"  {report.judgement(change).upper()}: {change}: {remark}"
            for change, remark in remarks.items()
            if report.judgement(change) in ("false", "missed")
        ]
    return lines


def _arms(runs: list[Run]) -> list[str]:
    """Return a table with one line for each arm that was run."""
    lines = [f"  {'arm':15} solved of runs        mean tokens   run numbers  runs on each task"]
    tasks = sorted({run.task for run in runs})
    for arm in dict.fromkeys(run.arm for run in runs):
        own = {number: run for number, run in enumerate(runs, 1) if run.arm == arm}
        solved, tokens = sum(run.solved for run in own.values()), sum(run.tokens for run in own.values())
        times = Counter(run.task for run in own.values())
        fewest, most = min(times[task] for task in tasks), max(times.values())
        spread = str(most) if fewest == most else f"{fewest} to {most}"
        lines.append(
            f"  {arm:15} {solved:6} of {len(own):<4} {solved / len(own):5.0%}  {tokens // len(own):11,}  "
            f"{min(own):4} to {max(own):<4}  {spread}, on {len(times)} tasks"
        )
    return lines
