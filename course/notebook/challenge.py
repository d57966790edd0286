"""A challenge in a notebook: the scoreboard, the scenarios that were lost, and playing one in the kernel."""

import functools
import linecache
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Concatenate, ParamSpec

from grader.answers import is_hollow
from grader.checks import CheckReport, chosen_seed
from grader.labs import Lab
from grader.mutants import list_mutants
from grader.scenarios import ScenarioResult, find_scenario, result_of
from grader.scoreboard import REFERENCE, design_source, designs, report_on
from nightrun.core.types import HarnessError

from . import show
from .marks import SIGNS, Advice, losses, replay
from .progress import progress
from .trials import being_graded

P = ParamSpec("P")
OwnReport = Callable[[], CheckReport | None]  # None while the answer is hollow


def _explained(view: Callable[Concatenate[Lab, P], show.Block]) -> Callable[Concatenate[Lab, P], show.Block]:
    """A mistyped name, or a notebook that nbgrader runs, gets a note and not a traceback."""

    @functools.wraps(view)
    def guarded(lab: Lab, /, *args: P.args, **kwargs: P.kwargs) -> show.Block:
        if not lab.is_challenge:
            return show.notice("Only a challenge has scenarios. They are in `notebooks/challenges/`.", "warn")
        if being_graded():
            return show.notice("Replays are skipped while nbgrader marks the notebook.")
        try:
            return view(lab, *args, **kwargs)
        except HarnessError as error:
            return show.notice(str(error), "bad")

    return guarded


@_explained
def scoreboard(lab: Lab, own: OwnReport | None) -> show.Block:
    yours, names, seed = own and own(), list(designs(lab)), chosen_seed()
    reports = {"yours": yours} if yours else {}
    with progress("Playing the other designs") as told:
        for done, name in enumerate(names, 1):
            reports[name] = report_on(lab, name, seed)
            told(done, len(names))
    rows: list[list[object]] = [
        [show.prose(check.name), *(_sign(each, at) for each in reports.values())]
        for at, check in enumerate(reports[REFERENCE].checks)
    ]
    rows.append(
        ["points", *(show.html("<b>{}</b>&nbsp;of&nbsp;{}", r.score, r.max_score) for r in reports.values())]
    )
    sums = [sum((Counter(each.counts) for each in r.scenarios), Counter[str]()) for r in reports.values()]
    for name in dict.fromkeys(name for r in reports.values() for each in r.scenarios for name in each.counts):
        rows.append([name.replace("_", " "), *(f"{each[name]:,}" for each in sums)])
    key = (show.caption(f"`{each.name}`: {each.description}") for each in list_mutants(lab))
    return show.stack(
        show.notice(yours.problem, "bad") if yours and yours.problem else None,
        show.table(["scenarios won", *reports], rows),
        *key,
        show.caption(f"`{lab.function}` is still hollow, so you have no column yet.")
        if own and not yours
        else None,
    )


@_explained
def lost(lab: Lab, own: OwnReport, design: str) -> show.Block:
    report = report_on(lab, design, chosen_seed()) if design else own()
    if report is None:
        return _hollow(lab)
    whose = f"`{design}`" if design else "Your answer"
    count = sum(not each.won for each in report.scenarios)
    tally = f"{whose} lost {count} of {len(report.scenarios)} scenarios."
    verdict = show.notice(report.problem or tally, "good" if report.passed else "bad")
    return show.stack(verdict, *losses(report, Advice()))


def scenario(lab: Lab, name: str) -> Any:
    return find_scenario(import_module("harness.scenarios").draw(chosen_seed()), name, lab.label)


@_explained
def play(lab: Lab, name: str, design: str, answer: str) -> show.Block:
    chosen = scenario(lab, name)
    source = design_source(lab, design) if design else answer
    if is_hollow(lab, source):
        return _hollow(lab)
    with progress("Playing"), _as_module(lab, source) as module:
        result = result_of(chosen, import_module("harness.scenarios").play(chosen, module))
    verdict = f"{result.headline(design)}\n{result.verdict}".strip()
    return replay(verdict, result.trace, "good" if result.won else "bad")


@contextmanager
def _as_module(lab: Lab, source: str) -> Iterator[ModuleType]:
    """The cell alone, as the checks see it. It has a file, so that a traceback shows its lines."""
    with tempfile.TemporaryDirectory(prefix="nightrun-play-") as scratch:
        path = Path(scratch, lab.module)
        path.write_text(source, encoding="utf-8")
        linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
        module = sys.modules["harness.played"] = ModuleType("harness.played")
        module.__file__, module.__package__ = str(path), "harness"
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        yield module


def _hollow(lab: Lab) -> show.Block:
    return show.notice(f"`{lab.function}` is still hollow. Write it, run its cell, and then this one again.")


def _sign(report: CheckReport, at: int) -> show.Block:
    check = report.checks[at]
    played: list[ScenarioResult] = [each for each in report.scenarios if each.check == check.id]
    sign, tone = SIGNS[check.status]
    return show.chip(f"{sign}\xa0{sum(each.won for each in played)}/{len(played)}" if played else sign, tone)
