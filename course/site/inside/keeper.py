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
from grader.problems import Cause, shorten
from grader.running.jobs import Ending, Job
from grader.running.runner import Runner

from ...notebook import marks, show

ADVICE = marks.Advice(
    hollow="The function is still hollow: write its body in place of the `raise` line.",
    failed="Start with the first.",
    look="",
    play="This is the scenario `{name}`. Its replay is among your losses, further down.",
    replay="Their replays appear as you win the ones before.",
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


def mark(key: str, source: str, ended: str = "") -> str:
    """JSON: either the job to run, or the marks. site/editor/python.js writes `ended`."""
    told = json.loads(ended or "{}")
    ending = Ending("\n".join(told["lines"]), timed_out=told["timed_out"]) if told else None
    try:
        report = run_checks(find_lab(key), source, runner=_Elsewhere(ending))
    except _NotYet as pending:
        job: Job = pending.args[0]
        return json.dumps({"job": job.encode()[1:].decode(), "timeout": job.timeout})
    lack = _lack(ending, told["failure"]) if ending else ""
    return json.dumps(_unfinished(report, lack) if lack else _shown(report))


def _lack(ending: Ending, failure: str) -> str:
    """What the browser could not do, if that is why the job ended."""
    for message in ending.messages("lacking"):
        return str(message["message"])
    if ending.timed_out or ending.messages("finished") or ending.messages("problem"):
        return ""
    return f"The browser's Python stopped short ({shorten(failure, 200) or 'it gave no reason'})."


def _unfinished(report: CheckReport, lack: str) -> dict[str, Any]:
    """The check that was under way has not failed, and nor have the ones after it."""
    checks = tuple(
        replace(check, status=Status.NOT_RUN) if check.message == report.problem else check
        for check in report.checks
    )
    report = replace(report, checks=checks, problem=lack, cause=None)
    verdict = show.notice(
        f"{lack}\nThat needs the installed course, and your answer may well be right. Download your notebook "
        f"and check it there.\n{report.score} of {report.max_score} points before the checks had to stop.",
        "warn",
    )
    return _shown(report) | {"verdict": verdict.html, "line": 0}


def _shown(report: CheckReport) -> dict[str, Any]:
    verdict, *checks = marks.parts_of(report, ADVICE)
    if report.cause is Cause.TIMEOUT:
        checks.insert(0, show.caption(_SLOWER))
    if losses := marks.losses(report, ADVICE):
        checks.append(show.fold("Replays of the scenarios that you lost", *losses))
    return {
        "verdict": verdict.html,
        "checks": show.stack(*checks).html,
        "passed": report.passed,
        "line": report.line,
    }
