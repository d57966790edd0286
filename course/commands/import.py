"""`course import`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.checks import chosen_seed, list_checks, run_checks
from grader.labs import Lab, every_lab

from ..store.history import History, LabWork
from ..store.work_file import read_work_file
from ..workspace import Workspace
from .arguments import current_workspace
from .terminal import count, notify, out, working


def command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A work file, a notebook of the course, or a .py file with an answer."
        ),
    ],
) -> None:
    """Add the work in a file to your history. All your existing versions are kept.

    The file can come from `course export`, or from "Save my work" on the website. If the file says that an
    answer passed, this command runs the checks on that answer. So import only files that you trust.
    """
    workspace, incoming = current_workspace(), read_work_file(file)
    for lab in every_lab():
        if lab.slug in incoming:
            _import_lab(workspace, lab, incoming.pop(lab.slug))
    for slug, work in incoming.items():
        workspace.merge(slug, work)
        out.print(f"{slug}: this course has no such lab. The work is kept for your next export.")
    out.print(f"Imported {file}. `course status` shows your progress.", style="bold")


def _import_lab(workspace: Workspace, lab: Lab, imported: LabWork) -> None:
    """Merge one lab's imported work into the workspace, and print what changed."""
    before = workspace.work(lab)
    notices = workspace.merge(lab.slug, imported)
    after = workspace.work(lab)
    if imported.answer.versions:
        outcome = _describe_merge(before.answer, after.answer, imported.answer, f"course history {lab.key}")
        out.print(f"{lab.label}: {outcome}")
    if imported.explanation.versions:
        history_command = f"course history {lab.key} --written"
        outcome = _describe_merge(
            before.explanation, after.explanation, imported.explanation, history_command
        )
        out.print(f"{lab.label}, written answer: {outcome}")
    claimed = after.answer.number_of(imported.answer.passed_text)
    if claimed not in (None, after.answer.passed) and (
        not after.answer.passed or claimed == after.answer.current
    ):
        assert claimed
        _recheck_imported_pass(workspace, lab, claimed, after.answer.versions[claimed - 1].text)
    notify(notices)


def _describe_merge(before: History, after: History, imported: History, history_command: str) -> str:
    """Return a message that says how many versions were added, and which version is current."""
    added = len(after.versions) - len(before.versions)
    summary = f"{count(added, 'new version')}." if added else "nothing new."
    number = after.number_of(imported.current_text)
    if number is None:
        return summary
    if number == after.current:
        return f"{summary} Version {number} is current."
    return (
        f"{summary} Your current answer has not changed. "
        f"To use the file's answer, run `{history_command} --restore {number}`."
    )


def _recheck_imported_pass(workspace: Workspace, lab: Lab, number: int, source: str) -> None:
    """Run the checks on a version that the file says has passed, and record the pass if it passes here.

    The later days depend on a passed answer, and the file may come from an older course.
    """
    with working(f"Checking {lab.label}", len(list_checks(lab))) as advance:
        report = run_checks(lab, source, chosen_seed(), on_progress=advance)
    if report.passed:
        notify(workspace.record_check(lab, source, report))
        out.print(f"  Version {number} passes the checks.", style="green")
    else:
        points = f"{report.score} of {report.max_score} points"
        out.print(f"  The file says that version {number} passed, but here it gets {points}.", style="yellow")
