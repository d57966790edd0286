"""`course grade`."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from grader.checks import DEFAULT_SEED, DEFAULT_TIMEOUT, list_checks
from grader.classroom.batch import Settings, check_all, cores
from grader.classroom.choosing import choose
from grader.classroom.grades import Grade, Outcome, Work, grade_all
from grader.classroom.layout import hand_ins
from grader.classroom.results import GRADES, claimed, publish
from grader.classroom.roster import enrol
from grader.classroom.sandbox import find_sandbox
from grader.labs import Lab, all_labs, find_lab
from nightrun.core.types import HarnessError

from . import terminal
from .terminal import count, notify, working

Days = Annotated[
    list[int] | None, typer.Option("--day", metavar="DAY", help="Only this day. May be repeated.")
]
Seed = Annotated[int, typer.Option(metavar="N", envvar="NIGHTRUN_SEED", help="Decides the checks' inputs.")]


def chosen_labs(days: list[int] | None) -> list[Lab]:
    return [find_lab(day) for day in sorted(set(days))] if days else all_labs()


def command(
    submissions: Annotated[
        Path, typer.Argument(help="A folder for each student, or a zip from Canvas or Moodle.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where grades.csv and the pages go.")],
    days: Days = None,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="The class list, as CSV.")] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Answers at a time. Default: one for each core.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="For all the checks on one answer.")
    ] = DEFAULT_TIMEOUT,
    seed: Seed = DEFAULT_SEED,
) -> None:
    """Grade a class. Exits 0 once every submission has a row, whatever the marks."""
    labs = chosen_labs(days)
    for lab in labs:
        list_checks(lab)  # a broken installation should say so before the wait
    if not math.isfinite(timeout) or not 0 < timeout <= 86_400:
        raise HarnessError(f"--timeout is {timeout:g}. Give a number of seconds above 0, and at most a day.")
    if out.resolve() == submissions.resolve():
        raise HarnessError(f"--out is the folder of submissions, {out}. Give the results one of their own.")
    private = [submissions, out, *([roster] if roster else [])]
    works = _read(submissions, roster, labs, skip=private[1:])

    with claimed(out):
        sandbox, why_not = find_sandbox(labs[0], private)
        if sandbox is None:
            notify([f"No sandbox: {why_not}. Answers can reach the network and your files, submissions too."])
        settings = Settings(seed, timeout, jobs or cores(), sandbox)
        owners = {answer: work.student for work in works for answer in work.answers()}
        with working(f"Checking {count(len(owners), 'answer')}", len(owners)) as advance:
            reports = check_all(owners, settings, lambda each: advance(f"{owners[each]}, Day {each.lab.day}"))
        grades = grade_all(works, reports)
        notify(publish(out, grades, settings))
    _summarise(grades, out)


def _read(submissions: Path, roster: Path | None, labs: Sequence[Lab], skip: Sequence[Path]) -> list[Work]:
    course, works = all_labs(), []
    with hand_ins(submissions, course, skip) as (found, notices):
        notify(notices)
        if not found:
            advice = "It should hold a folder for each student, or a zip from Canvas or Moodle."
            raise HarnessError(f"There are no hand-ins in {submissions}. {advice}")
        if roster:
            found, notices = enrol(roster, found)
            notify(notices)
        with working(f"Reading {count(len(found), 'hand-in')}", len(found)) as advance:
            for hand_in in found:
                choices = choose(hand_in.files, course)
                works += [Work(hand_in.student, lab, choices[lab.day], tuple(hand_in.notes)) for lab in labs]
                advance(hand_in.student)
    return works


def _summarise(grades: Sequence[Grade], out: Path) -> None:
    counts = Counter(grade.status for grade in grades)
    statuses = ", ".join(f"{counts[status]} {status}" for status in Outcome if counts[status])
    students = count(len({grade.work.student for grade in grades}), "student")
    noted = sum(bool(grade.notes) for grade in grades)
    terminal.out.print(
        f"{students}, {count(len(grades), 'row')}: {statuses}; {noted} with notes.", style="bold"
    )
    terminal.out.print(f"Marks:      {out / GRADES}")
    terminal.out.print(f"Class page: {out / 'index.html'}")
    terminal.out.print(f"Feedback:   {out / 'feedback'}")
