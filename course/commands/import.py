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
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A work file, or a notebook of the course.")],
) -> None:
    """Add the work in a file to your history. It takes what `course export` or "Save my work" wrote.

    Nothing of yours is replaced. An answer that the file says has passed is run against the checks here,
    so import only a file whose code you would run.
    """
    workspace, incoming = current_workspace(), read_work_file(file)
    for lab in every_lab():
        if lab.slug in incoming:
            _import_lab(workspace, lab, incoming.pop(lab.slug))
    for slug, work in incoming.items():
        workspace.merge(slug, work)
        out.print(f"{slug}: this course has no such lab. The work is kept for your next export.")
    out.print(f"Imported {file}. `course status` shows where you are.", style="bold")


def _import_lab(workspace: Workspace, lab: Lab, theirs: LabWork) -> None:
    before = workspace.work(lab)
    notices = workspace.merge(lab.slug, theirs)
    after = workspace.work(lab)
    if theirs.answer.versions:
        outcome = _outcome(before.answer, after.answer, theirs.answer, f"course history {lab.key}")
        out.print(f"{lab.label}: {outcome}")
    if theirs.explanation.versions:
        listing = f"course history {lab.key} --written"
        outcome = _outcome(before.explanation, after.explanation, theirs.explanation, listing)
        out.print(f"{lab.label}, written answer: {outcome}")
    claimed = after.answer.number_of(theirs.answer.passed_text)
    if claimed not in (None, after.answer.passed) and (
        not after.answer.passed or claimed == after.answer.current
    ):
        assert claimed
        _check_claim(workspace, lab, claimed, after.answer.versions[claimed - 1].text)
    notify(notices)


def _outcome(before: History, after: History, theirs: History, listing: str) -> str:
    added = len(after.versions) - len(before.versions)
    news = f"{count(added, 'new version')}." if added else "nothing new."
    number = after.number_of(theirs.current_text)
    if number is None:
        return news
    if number == after.current:
        return f"{news} Version {number} is current."
    return f"{news} Yours stays current. To use the file's, run `{listing} --restore {number}`."


def _check_claim(workspace: Workspace, lab: Lab, number: int, source: str) -> None:
    """Record the file's pass if it holds here. The later days run on it, and the file may be of any age."""
    with working(f"Checking {lab.label}", len(list_checks(lab))) as advance:
        report = run_checks(lab, source, chosen_seed(), on_progress=advance)
    if report.passed:
        notify(workspace.record_check(lab, source, report))
        out.print(f"  Version {number} passes the checks.", style="green")
    else:
        points = f"{report.score} of {report.max_score} points"
        out.print(f"  The file says that version {number} passed, but here it gets {points}.", style="yellow")
