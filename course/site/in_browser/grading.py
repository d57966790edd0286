"""Grades an answer in the page with the grader's `run_checks`, and formats the result as a notebook does.

The answer runs in a child worker, and this worker cannot wait for it. So the page calls `grade` twice.
The first call returns the job to run. The second call receives the job's output and returns the result.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from grader.checks import CheckReport, Status, run_checks
from grader.labs import find_lab
from grader.old_imports import upgrade_imports
from grader.problems import Cause, shorten
from grader.running.jobs import Job, JobResult
from grader.running.runner import Runner

from ...notebook import feedback, scores, show

ADVICE = feedback.Advice(
    hollow="The function has no body yet. Replace the `raise` line with your code.",
    failed="Fix the first failure first.",
    look="",
    play="This is the scenario `{name}`. Its replay is in the list of lost scenarios, below.",
    replay="",
)
_SLOW_DEVICE = "If your code has no endless loop, this device may be too slow. Try the installed course."


class _JobPending(Exception):
    """Carries a job out of `run_checks`, so that a child worker can run it."""


class _WorkerRunner(Runner):
    """Returns the result that a child worker produced, or raises _JobPending if there is none yet."""

    def __init__(self, ending: JobResult | None) -> None:
        self._ending = ending

    def run(self, job: Job, on_check: Callable[[], None] | None = None) -> JobResult:
        if self._ending is None:
            raise _JobPending(job)
        return self._ending


def upgrade(key: str, source: str) -> str:
    """Rewrite the imports of an earlier release, as the grader does when it reads a submission."""
    return upgrade_imports(find_lab(key), source)


def grade(key: str, source: str, columns: str, ended: str = "") -> str:
    """Return JSON: either the job to run, or the results of the checks.

    `columns` holds the scoreboard's recorded columns, and site/editor/python.js writes `ended`.
    """
    output = json.loads(ended or "{}")
    ending = JobResult("\n".join(output["lines"]), timed_out=output["timed_out"]) if output else None
    try:
        report = run_checks(find_lab(key), source, runner=_WorkerRunner(ending))
    except _JobPending as pending:
        job: Job = pending.args[0]
        return json.dumps({"job": job.encode()[1:].decode(), "timeout": job.timeout})
    if ending and (reason := _unsupported(ending, output["failure"])):
        return json.dumps(_unfinished(report, reason))
    return json.dumps(_format_report(report) | {"own": _own_results(report, json.loads(columns))})


def _own_results(report: CheckReport, recorded: dict[str, Any]) -> dict[str, str]:
    """Draw a challenge's results for the lesson's `data-own` places, if any scenario was played."""
    if not report.scenarios:
        return {}
    columns = {"yours": scores.column_of(report)}
    columns |= {name: scores.Column(**fields) for name, fields in recorded.items()}
    return {"losses": feedback.losses(report, ADVICE).html, "scoreboard": scores.table(report, columns).html}


def _unsupported(ending: JobResult, failure: str) -> str:
    """Return what the browser could not do, if that is why the job ended. Otherwise return ""."""
    for message in ending.messages("unsupported"):
        return str(message["message"])
    if ending.timed_out or ending.messages("finished") or ending.messages("problem"):
        return ""
    return f"The browser's Python stopped early ({shorten(failure, 200) or 'it gave no reason'})."


def _unfinished(report: CheckReport, reason: str) -> dict[str, Any]:
    """Format a run that the browser could not finish. The remaining checks count as not run."""
    checks = tuple(
        replace(check, status=Status.NOT_RUN) if check.message == report.problem else check
        for check in report.checks
    )
    report = replace(report, checks=checks, problem=reason, cause=None)
    verdict = show.notice(
        f"{reason}\nYour answer may be correct, but checking it needs the installed course. "
        "Download your notebook and check it there.\n"
        f"Your answer earned {report.score} of {report.max_score} points before the checks stopped.",
        "warn",
    )
    return _format_report(report) | {"verdict": verdict.html, "line": 0}


def _format_report(report: CheckReport) -> dict[str, Any]:
    """Return the report in the form that `show` in site/editor/editor.js expects."""
    verdict, *checks = feedback.report_blocks(report, ADVICE)
    if report.cause is Cause.TIMEOUT:
        checks.insert(0, show.caption(_SLOW_DEVICE))
    return {
        "verdict": verdict.html,
        "checks": show.stack(*checks).html,
        "passed": report.passed,
        "line": report.line,
        "own": {},
    }
