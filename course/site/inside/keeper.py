"""Marking an answer in the page, with the grader's `run_checks` and the notebook's view of the result.

The answer runs in another worker, which this one cannot wait for. So `mark` is called twice: the first
call hands out the job, and the second is told how it ended.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from grader.checks import CheckReport, Status, run_checks
from grader.labs import find_lab
from grader.old_imports import upgrade_imports
from grader.problems import Cause, shorten
from grader.running.jobs import Ending, Job
from grader.running.runner import Runner

from ...notebook import marks, scores, show

ADVICE = marks.Advice(
    hollow="The function is still hollow: write its body in place of the `raise` line.",
    failed="Start with the first.",
    look="",
    play="This is the scenario `{name}`. Its replay is among your losses, further down.",
    replay="",
)
_SLOWER = "If your loops do end, this device may just be slow, and the installed course will tell."


class _NotYet(Exception):
    """Carries the job that has to be run first."""


class _Elsewhere(Runner):
    def __init__(self, ending: Ending | None) -> None:
        self._ending = ending

    def run(self, job: Job, on_check: Callable[[], None] | None = None) -> Ending:
        if self._ending is None:
            raise _NotYet(job)
        return self._ending


def upgrade(key: str, source: str) -> str:
    """Rewrite the imports of an earlier release, as the grader does when it reads a hand-in."""
    return upgrade_imports(find_lab(key), source)


def mark(key: str, source: str, columns: str, ended: str = "") -> str:
    """Return JSON: either the job to run, or the marks.

    `columns` holds the scoreboard's recorded columns, and site/editor/python.js writes `ended`.
    """
    told = json.loads(ended or "{}")
    ending = Ending("\n".join(told["lines"]), timed_out=told["timed_out"]) if told else None
    try:
        report = run_checks(find_lab(key), source, runner=_Elsewhere(ending))
    except _NotYet as pending:
        job: Job = pending.args[0]
        return json.dumps({"job": job.encode()[1:].decode(), "timeout": job.timeout})
    if ending and (reason := _unsupported(ending, told["failure"])):
        return json.dumps(_unfinished(report, reason))
    return json.dumps(_shown(report) | {"own": _own_results(report, json.loads(columns))})


def _own_results(report: CheckReport, recorded: dict[str, Any]) -> dict[str, str]:
    """Draw a challenge's results for the lesson's `data-own` places, if any scenario was played."""
    if not report.scenarios:
        return {}
    columns = {"yours": scores.column_of(report)}
    columns |= {name: scores.Column(**fields) for name, fields in recorded.items()}
    return {"losses": marks.losses(report, ADVICE).html, "scoreboard": scores.table(report, columns).html}


def _unsupported(ending: Ending, failure: str) -> str:
    """What the browser could not do, if that is why the job ended."""
    for message in ending.messages("unsupported"):
        return str(message["message"])
    if ending.timed_out or ending.messages("finished") or ending.messages("problem"):
        return ""
    return f"The browser's Python stopped short ({shorten(failure, 200) or 'it gave no reason'})."


def _unfinished(report: CheckReport, reason: str) -> dict[str, Any]:
    """The check that was under way has not failed, and nor have the ones after it."""
    checks = tuple(
        replace(check, status=Status.NOT_RUN) if check.message == report.problem else check
        for check in report.checks
    )
    report = replace(report, checks=checks, problem=reason, cause=None)
    verdict = show.notice(
        f"{reason}\nThat needs the installed course, and your answer may well be right. "
        "Download your notebook and check it there.\n"
        f"{report.score} of {report.max_score} points before the checks had to stop.",
        "warn",
    )
    return _shown(report) | {"verdict": verdict.html, "line": 0}


def _shown(report: CheckReport) -> dict[str, Any]:
    verdict, *checks = marks.parts_of(report, ADVICE)
    if report.cause is Cause.TIMEOUT:
        checks.insert(0, show.caption(_SLOWER))
    return {
        "verdict": verdict.html,
        "checks": show.stack(*checks).html,
        "passed": report.passed,
        "line": report.line,
        "own": {},
    }
