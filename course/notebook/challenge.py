"""Shows a challenge in a notebook: the scoreboard, the lost scenarios, and the replay of one scenario."""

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
from .experiments import being_graded
from .feedback import Advice, losses, replay
from .progress import progress

P = ParamSpec("P")
OwnReport = Callable[[], CheckReport | None]  # None while the answer is hollow
Frame = Callable[[show.Block, Mapping[str, scores.Column]], show.Block]


def _errors_as_notices(
    view: Callable[Concatenate[Lab, P], show.Block],
) -> Callable[Concatenate[Lab, P], show.Block]:
    """Wrap a view so that it shows a notice instead of a traceback, for example for a mistyped name.

    The wrapped view is also skipped while nbgrader grades the notebook.
    """

    @functools.wraps(view)
    def guarded(lab: Lab, /, *args: P.args, **kwargs: P.kwargs) -> show.Block:
        if not lab.is_challenge:
            return show.notice(
                "Only a challenge has scenarios. The challenges are in `notebooks/challenges/`.", "warn"
            )
        if being_graded():
            return show.notice("Replays are skipped while nbgrader grades the notebook.")
        try:
            return view(lab, *args, **kwargs)
        except HarnessError as error:
            return show.notice(str(error), "bad")

    return guarded


@_errors_as_notices
def scoreboard(lab: Lab, own: OwnReport | None, frame: Frame = lambda table, _columns: table) -> show.Block:
    """Return the scoreboard and its legend.

    The site passes `frame` to add its own markup around the table.
    """
    yours, names, seed = own and own(), list(designs(lab)), chosen_seed()
    reports = {"yours": yours} if yours else {}
    with progress("Running the other designs") as report_progress:
        for done, name in enumerate(names, 1):
            reports[name] = report_on(lab, name, seed)
            report_progress(done, len(names))
    columns = {name: scores.column_of(report) for name, report in reports.items()}
    legend = (show.caption(f"`{each.name}`: {each.description}") for each in list_mutants(lab))
    return show.stack(
        show.notice(yours.problem, "bad") if yours and yours.problem else None,
        frame(scores.table(reports[REFERENCE], columns), columns),
        *legend,
        show.caption(f"`{lab.function}` is still hollow, so the table has no column for your answer yet.")
        if own and not yours
        else None,
    )


@_errors_as_notices
def lost(lab: Lab, own: OwnReport, design: str) -> show.Block:
    """Return the scenarios that the learner's answer lost, or that the named design lost."""
    report = report_on(lab, design, chosen_seed()) if design else own()
    if report is None:
        return _hollow_notice(lab)
    return losses(report, Advice(), design)


def scenario(lab: Lab, name: str) -> Any:
    """Return the scenario with this name, or the first scenario if the name is empty."""
    return find_scenario(import_module("harness.scenarios").draw(chosen_seed()), name, lab.label)


@_errors_as_notices
def play(lab: Lab, name: str, design: str, answer: str) -> show.Block:
    """Run one scenario in the kernel, and return its replay."""
    chosen = scenario(lab, name)
    source = design_source(lab, design) if design else answer
    if is_hollow(lab, source):
        return _hollow_notice(lab)
    with progress("Playing"), _as_module(lab, source) as module:
        result = result_of(chosen, import_module("harness.scenarios").play(chosen, module))
    verdict = f"{result.headline(design)}\n{result.verdict}".strip()
    return replay(verdict, result.trace, "good" if result.won else "bad")


@contextmanager
def _as_module(lab: Lab, source: str) -> Iterator[ModuleType]:
    """Run the source as a separate module, as the checks do, and yield that module.

    The source is written to a file, so that a traceback can show its lines.
    """
    with tempfile.TemporaryDirectory(prefix="nightrun-play-") as scratch:
        path = Path(scratch, lab.module)
        path.write_text(source, encoding="utf-8")
        linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
        module = sys.modules["harness.played"] = ModuleType("harness.played")
        module.__file__, module.__package__ = str(path), "harness"
        execute(source, module)
        yield module


def _hollow_notice(lab: Lab) -> show.Block:
    return show.notice(
        f"`{lab.function}` is still hollow. Write it in the answer cell, and run the answer cell. "
        "Then run this cell again."
    )
