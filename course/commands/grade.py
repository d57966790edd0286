"""`course grade`."""

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from grader.checks import DEFAULT_SEED, list_checks
from grader.classroom.batch import Settings, check_all, cores
from grader.classroom.choosing import choose
from grader.classroom.download import enrolled
from grader.classroom.grades import Grade, Outcome, Work, grade_all, with_marks
from grader.classroom.marking import gradebook, sheet
from grader.classroom.marks import FILE as MARKS
from grader.classroom.marks import Marks, stored_marks
from grader.classroom.results import GRADES, claimed, publish, was_edited
from grader.classroom.roster import Enrolment
from grader.classroom.sandbox import find_sandbox
from grader.labs import Lab, all_challenges, all_labs, every_lab, find_lab
from nightrun.core.types import HarnessError

from . import terminal
from .terminal import count, notify, working

Days = Annotated[
    list[int] | None, typer.Option("--day", metavar="DAY", help="Only this day. May be repeated.")
]
Challenges = Annotated[
    list[str] | None,
    typer.Option("--challenge", metavar="NAME", help="This challenge, beside any --day. May be repeated."),
]
Seed = Annotated[int, typer.Option(metavar="N", envvar="NIGHTRUN_SEED", help="Decides the checks' inputs.")]


def chosen_labs(days: list[int] | None, challenges: list[str] | None = None) -> list[Lab]:
    """Those that are named, or else every day."""
    offered = {lab.name: lab for lab in all_challenges()}
    wanted = {name.strip().lower() for name in challenges or ()}
    for name in sorted(wanted - offered.keys()):
        raise HarnessError(f"There is no challenge called {name!r}. Choose from: {', '.join(offered)}.")
    named = [
        *map(find_lab, sorted(set(days or ()))),
        *(lab for lab in offered.values() if lab.name in wanted),
    ]
    return named or all_labs()


def command(
    submissions: Annotated[
        Path, typer.Argument(help="A folder for each student, or a zip from Canvas, Moodle or Blackboard.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the sheets and the pages go.")],
    days: Days = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The class list, as CSV or a workbook.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Answers at a time. Default: one for each core.")
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For all the checks on one answer. Default: 30 for a day."),
    ] = None,
    seed: Seed = DEFAULT_SEED,
    challenges: Challenges = None,
    marks: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A filled-in written.csv. May be repeated.")
    ] = None,
    groups: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The roster's column that says who hand in together.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of the roster and of file names, if the guess is wrong."),
    ] = None,
) -> None:
    """Grade a class. Exits 0 once every submission has a row, whatever the marks."""
    labs = chosen_labs(days, challenges)
    for lab in labs:
        list_checks(lab)  # a broken installation should say so before the wait
    if timeout is not None and not (math.isfinite(timeout) and 0 < timeout <= 86_400):
        raise HarnessError(f"--timeout is {timeout:g}. Give a number of seconds above 0, and at most a day.")
    if out.resolve() == submissions.resolve():
        raise HarnessError(f"--out is the folder of submissions, {out}. Give the results one of their own.")
    if groups and not roster:
        raise HarnessError("--groups names a column of the roster. Give --roster too.")
    _require_encoding(encoding)
    private = [submissions, out, *([roster] if roster else []), *(marks or ())]
    with ThreadPoolExecutor(1) as beside:  # reading takes one core, and trying the sandbox another
        trying = beside.submit(find_sandbox, labs[0], private)
        works, enrolment = _read(submissions, roster, labs, private[1:], groups, encoding)
    sandbox, why_not = trying.result()

    with claimed(out):
        given = _marks(out, marks or [], works, encoding)
        if sandbox is None:
            notify([f"No sandbox: {why_not}. Answers can reach the network and your files, submissions too."])
        settings = Settings(seed, timeout, jobs or cores(), sandbox)
        owners = {answer: work.student for work in works for answer in work.answers()}
        with working(f"Checking {count(len(owners), 'answer')}", len(owners)) as advance:
            reports = check_all(owners, settings, lambda each: advance(f"{owners[each]}, {each.lab.label}"))
        grades = with_marks(grade_all(works, reports), given)
        notify(publish(out, grades, settings, given, enrolment))
    notify(_still_to_do(grades, enrolment))
    _summarise(grades, out)


def _require_encoding(encoding: str | None) -> None:
    try:
        b"a/b.c".decode(encoding or "utf-8", errors="ignore")
    except (LookupError, ValueError) as error:
        raise HarnessError(f"There is no encoding {encoding!r}. Give one such as cp1252 or gbk.") from error


def _read(
    submissions: Path,
    roster: Path | None,
    labs: Sequence[Lab],
    skip: Sequence[Path],
    groups: str | None,
    encoding: str | None,
) -> tuple[list[Work], Enrolment | None]:
    course, works = every_lab(), []
    with enrolled(submissions, course, roster, skip, groups, encoding) as (found, enrolment, notices):
        notify(notices)
        with working(f"Reading {count(len(found), 'hand-in')}", len(found)) as advance:
            for hand_in in found:
                choices = choose(hand_in.files, course)
                works += [Work(hand_in.student, lab, choices[lab.key], tuple(hand_in.notes)) for lab in labs]
                advance(hand_in.student)
    return works, enrolment


def _marks(out: Path, sheets: Sequence[Path], works: Sequence[Work], encoding: str | None) -> Marks:
    """Those of earlier runs, then any that were typed into the folder's own sheet, then these sheets'."""
    marks, own = stored_marks(out), out / sheet.FILE
    edited = [own] if was_edited(out, sheet.FILE) and own.resolve() not in map(Path.resolve, sheets) else []
    for path in (*edited, *sheets):
        marks, notices = sheet.merge(path, marks, works, encoding)
        notify(notices)
    students = {work.student for work in works}
    if gone := sorted({student for student, _ in marks} - students):
        advice = f"They stay in {out / MARKS}, and count for nobody."
        notify(
            [f"There are written marks for names that no longer have a row: {'; '.join(gone[:10])}. {advice}"]
        )
    return marks


def _still_to_do(grades: Sequence[Grade], enrolment: Enrolment | None) -> list[str]:
    notices = []
    if enrolment and enrolment.unmatched:
        nobodys = count(len(enrolment.unmatched), "hand-in")
        notices.append(f"Given to nobody, and not in {gradebook.FILE}: {nobodys}. The class page says why.")
    if changed := [f"{each.work.student}, {each.work.lab.label}" for each in grades if each.changed]:
        notices.append(
            f"Written answers that have changed since they were marked: {'; '.join(changed[:10])}."
        )
    return notices


def _summarise(grades: Sequence[Grade], out: Path) -> None:
    counts = Counter(grade.status for grade in grades)
    statuses = ", ".join(f"{counts[status]} {status}" for status in Outcome if counts[status])
    students = count(len({grade.work.student for grade in grades}), "student")
    noted = sum(bool(grade.notes) for grade in grades)
    terminal.out.print(
        f"{students}, {count(len(grades), 'row')}: {statuses}; {noted} with notes.", style="bold"
    )
    terminal.out.print(f"Marks:      {out / GRADES}")
    waiting = sum(grade.awaits_marking for grade in grades)
    without = f", so far without {count(waiting, 'unmarked written answer')}" * bool(waiting)
    terminal.out.print(f"Gradebook:  {out / gradebook.FILE}{without}")
    terminal.out.print(f"Class page: {out / 'index.html'}")
    terminal.out.print(f"Feedback:   {out / 'feedback'}")
