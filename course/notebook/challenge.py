"""A challenge in a notebook: the scoreboard, the scenarios that were lost, and playing one in the kernel."""

import functools
import linecache
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Concatenate, ParamSpec

from grader.answers import is_hollow
from grader.checks import CheckReport, chosen_seed
from grader.labs import Lab
from grader.mutants import list_mutants
from grader.oldest_python.running import execute
from grader.scenarios import find_scenario, result_of
from grader.scoreboard import REFERENCE, design_source, designs, report_on
from nightrun.core.types import HarnessError

from . import scores, show
from .marks import Advice, losses, replay
from .progress import progress
from .trials import being_graded

P = ParamSpec("P")
OwnReport = Callable[[], CheckReport | None]  # None while the answer is hollow
Frame = Callable[[show.Block, Mapping[str, scores.Column]], show.Block]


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
def scoreboard(lab: Lab, own: OwnReport | None, frame: Frame = lambda table, _columns: table) -> show.Block:
    """Draw the scoreboard and its key. The site gives a `frame`, to put its own markup around the table."""
    yours, names, seed = own and own(), list(designs(lab)), chosen_seed()
    reports = {"yours": yours} if yours else {}
    with progress("Playing the other designs") as told:
        for done, name in enumerate(names, 1):
            reports[name] = report_on(lab, name, seed)
            told(done, len(names))
    columns = {name: scores.column_of(report) for name, report in reports.items()}
    key = (show.caption(f"`{each.name}`: {each.description}") for each in list_mutants(lab))
    return show.stack(
        show.notice(yours.problem, "bad") if yours and yours.problem else None,
        frame(scores.table(reports[REFERENCE], columns), columns),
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
    return losses(report, Advice(), design)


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
        execute(source, module)
        yield module


def _hollow(lab: Lab) -> show.Block:
    return show.notice(f"`{lab.function}` is still hollow. Write it, run its cell, and then this one again.")
