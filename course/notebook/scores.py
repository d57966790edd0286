"""Renders a challenge's scoreboard. The website also uses this module, with results recorded by its build."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.checks import CheckReport, Status

from . import show
from .feedback import SIGNS


@dataclass(frozen=True)
class Column:
    """One design's results, as plain data."""

    score: int
    checks: Sequence[tuple[str, int, int]]  # for each check: its status, and the scenarios won and played
    counts: Mapping[str, int]


def column_of(report: CheckReport) -> Column:
    """Return the scoreboard column for one design's report."""
    checks = []
    for check in report.checks:
        played = [each for each in report.scenarios if each.check == check.id]
        checks.append((check.status.value, sum(each.won for each in played), len(played)))
    counts = Counter[str]()
    for scenario in report.scenarios:
        counts.update(scenario.counts)
    return Column(report.score, checks, dict(counts))


def table(report: CheckReport, columns: Mapping[str, Column]) -> show.Block:
    """Return the scoreboard table.

    `report` supplies only the names and points of the checks, for the rows.
    """
    rows: list[list[object]] = [
        [show.prose(check.name), *(_chip(*column.checks[at]) for column in columns.values())]
        for at, check in enumerate(report.checks)
    ]
    points = "<b>{}</b>&nbsp;of&nbsp;{}"
    rows.append(["points", *(show.html(points, each.score, report.max_score) for each in columns.values())])
    for name in dict.fromkeys(name for column in columns.values() for name in column.counts):
        rows.append([name.replace("_", " "), *(f"{each.counts.get(name, 0):,}" for each in columns.values())])
    return show.table(["scenarios won", *columns], rows)


def _chip(status: str, won: int, played: int) -> show.Block:
    sign, tone = SIGNS[Status(status)]
    return show.chip(f"{sign}\xa0{won}/{played}" if played else sign, tone)
