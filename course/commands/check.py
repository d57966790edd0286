"""`course check`."""

import os
import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from grader.answers import reference_cell
from grader.attempts import read_answer
from grader.checks import CheckReport, Status, chosen_seed, list_checks, run_checks
from grader.labs import Lab, find_lab, label_of
from grader.problems import AnswerError
from nightrun.core.types import HarnessError

from ..workspace import Workspace
from .arguments import AsJson, DayOrChallenge, Reference, current_workspace, stored_answer
from .terminal import count, notify, out, print_json, print_status, working

MAX_EXPLAINED = 3  # one mistake often fails many checks, so only the first failures are explained
_IS_GOOD = {Status.PASSED: True, Status.FAILED: False, Status.NOT_RUN: None}


def command(
    day: DayOrChallenge,
    answer: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check the answer in this .py or .ipynb file.")
    ] = None,
    reference: Reference = False,
    as_json: AsJson = False,
    only: Annotated[
        int | None,
        typer.Option(metavar="N", help="Run only check number N, and show what your answer printed."),
    ] = None,
) -> None:
    """Run the day's checks on your answer.

    The exit code is 0 if the answer passed, 1 if it failed, and 2 if it could not be checked.
    """
    lab = find_lab(day)
    if answer and reference:
        raise HarnessError("You cannot use --answer and --reference together. Give one of them.")
    workspace = None
    if answer:
        report = _check_file(lab, answer, only)
    elif reference:
        report = _check(lab, reference_cell(lab), only)
    else:
        workspace = current_workspace("Or add --answer FILE or --reference.")
        source = stored_answer(workspace, lab)
        report = _check(lab, source, only)
        if only is None:
            notify(workspace.record_check(lab, source, report))

    if as_json:
        print_json(report.to_json())
    else:
        answer_flag = f" --answer {shlex.quote(str(answer))}" if answer else ""
        _show(report, in_workspace=workspace is not None, only=only, answer_flag=answer_flag)
        if workspace and only is None and not report.passed:
            _show_advice(workspace, lab, report)
    passed = report.passed if only is None else report.checks[only - 1].status is Status.PASSED
    if report.problem:
        raise typer.Exit(2)
    raise typer.Exit(0 if passed else 1)


def _check(lab: Lab, source: str, only: int | None) -> CheckReport:
    with working(f"Checking {lab.label}", 1 if only else len(list_checks(lab))) as advance:
        return run_checks(lab, source, chosen_seed(), on_progress=advance, only=only)


def _check_file(lab: Lab, path: Path, only: int | None) -> CheckReport:
    """Check the answer in a file. If the file has no usable answer, the report says why."""
    try:
        source = read_answer(lab, path)
    except AnswerError as error:
        checks = (check.result(Status.NOT_RUN, str(error)) for check in list_checks(lab))
        return CheckReport(lab.key, tuple(checks), str(error), error.cause)
    return _check(lab, source, only)


def _show(report: CheckReport, in_workspace: bool, only: int | None, answer_flag: str) -> None:
    """Print each check's result, and then the score."""
    score = f"{label_of(report.day)}: {report.score} of {report.max_score} points"
    if report.hollow:
        out.print(f"`{find_lab(report.day).function}` is still hollow.")
        out.print(f"{score}.", style="bold")
        return
    shown_messages = {report.problem}
    unexplained = 0
    for number, check in enumerate(report.checks, 1):
        if check.status is Status.NOT_RUN:
            continue
        new = bool(check.message) and check.message not in shown_messages
        explain = new and len(shown_messages) <= MAX_EXPLAINED
        if new and not explain:
            unexplained += 1
        print_status(_IS_GOOD[check.status], check.name, check.message if explain else "")
        if explain:
            shown_messages.add(check.message)
        if explain or only or check.message == report.problem:
            _show_printed(check.output, "During this check")
            if check.status is Status.FAILED and not only:
                out.print(f"  {_next_step(report, number, answer_flag)}", style="dim")
    if unexplained:
        out.print(
            "\nFix the explained failures first. "
            f"Add --json to see the other {count(unexplained, 'failure')} explained too."
        )
    if not only and not any(check.status is Status.FAILED for check in report.checks):
        _show_printed(report.output, "At the start")

    if report.problem:
        not_run = sum(check.status is Status.NOT_RUN for check in report.checks)
        out.print(report.problem, style="red")
        if not only:
            out.print(f"{score}; {count(not_run, 'check')} could not run.", style="bold")
    elif only:
        out.print(f"\nOnly check {only} was run, so your progress has not changed.", style="bold")
    elif report.passed:
        out.print(f"\n{score}, passed.", style="bold green", end=" " if in_workspace else "\n")
        if in_workspace and isinstance(report.day, str):
            out.print(f"To see where the naive designs fail, run `course mutate {report.day}`.")
        elif in_workspace:
            out.print(f"To see your answer in the experiment, run `course run {report.day}`.")
    else:
        hint = f" For a hint, run `course hint {report.day}`." if in_workspace else ""
        out.print(f"\n{score}.{hint}", style="bold")


def _show_advice(workspace: Workspace, lab: Lab, report: CheckReport) -> None:
    """After a failure, say where to write a hollow function, and mention any version that passed earlier."""
    history = workspace.work(lab).answer
    if report.hollow:
        file = os.path.relpath(workspace.answer_file(lab))
        out.print(f"Write it in {file}, or in the notebook's answer cell.")
    if history.passed is None:
        return
    if history.passed == history.current:
        out.print("This answer passed the checks earlier, and it still counts as passed.")
    else:
        go_back = f"course history {lab.key} --restore {history.passed}"
        out.print(f"Version {history.passed} of your answer passed. To restore it, run `{go_back}`.")


def _show_printed(text: str, when: str) -> None:
    if text.strip():
        out.print(f"  {when}, your answer printed:\n{textwrap.indent(text.rstrip(), '    ')}", style="dim")


def _next_step(report: CheckReport, number: int, answer_flag: str) -> str:
    """Return the command that shows more about a failed check. `answer_flag` repeats any --answer."""
    if lost := report.lost(report.checks[number - 1]):
        return (
            f"To replay a lost scenario: `course play {report.day} {shlex.quote(lost[0].name)}{answer_flag}`."
        )
    return f"To run only this check: `course check {report.day} --only {number}{answer_flag}`."
