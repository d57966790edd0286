"""`course grade`."""

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from grader.checks import list_checks
from grader.classroom.batch import Settings, check_all, cores
from grader.classroom.choosing import choose
from grader.classroom.download import enrolled
from grader.classroom.grades import Grade, Outcome, Owners, Work, grade_all, with_marks
from grader.classroom.identity.class_list import ClassList
from grader.classroom.identity.roster_file import RosterFile, read_class_list
from grader.classroom.marking import gradebook, sheet
from grader.classroom.marking.merge import merge
from grader.classroom.marking.upload_forms import upload_form
from grader.classroom.marks import FILE as MARKS
from grader.classroom.marks import Edit, as_json, origin_of, stored_edits
from grader.classroom.results import GRADES, claimed, no_longer_graded, publish, recorded_seed, was_edited
from grader.classroom.roster import Enrolment
from grader.classroom.sandbox import find_sandbox
from grader.classroom.seeds import grading_seed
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
Seed = Annotated[
    int | None,
    typer.Option(
        metavar="N", envvar="NIGHTRUN_SEED", help="Decides the checks' inputs. Default: drawn once, and kept."
    ),
]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run students' code with your own rights, files and network.")
]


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
        Path, typer.Argument(help="A folder for each student, or your learning platform's download.")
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
    seed: Seed = None,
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
    id_column: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The roster's column of ids. May be repeated.")
    ] = None,
    name_column: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The roster's column of names. Repeat it for a name in two."),
    ] = None,
    assignment: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The export's assignment that gets the total.")
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help="What an assignment is worth, if the export does not say."),
    ] = None,
    zero_missing: Annotated[
        bool, typer.Option("--zero-missing", help="Give 0 in the gradebook where there is no answer.")
    ] = False,
    checks_only: Annotated[
        bool, typer.Option("--checks-only", help="Leave the written answers out of the gradebook.")
    ] = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade a class. Exits 0 once every submission has a row, whatever the marks."""
    labs = chosen_labs(days, challenges)
    for lab in labs:
        list_checks(lab)  # a broken installation should say so before the wait
    if timeout is not None and not (math.isfinite(timeout) and 0 < timeout <= 86_400):
        raise HarnessError(f"--timeout is {timeout:g}. Give a number of seconds above 0, and at most a day.")
    if out.resolve() == submissions.resolve():
        raise HarnessError(f"--out is the folder of submissions, {out}. Give the results one of their own.")
    if out_of is not None and not 0 < out_of <= 1_000_000:
        raise HarnessError(f"--out-of is {out_of:g}. Give a number of points above 0, and at most a million.")
    columns = {"groups": groups, "id-column": id_column, "name-column": name_column, "assignment": assignment}
    for option in (option for option, given in columns.items() if given and not roster):
        raise HarnessError(f"--{option} names a column of the roster. Give --roster too.")
    _require_encoding(encoding)
    private = [submissions, out, *([roster] if roster else []), *(marks or ())]
    with ThreadPoolExecutor(1) as beside:  # reading takes one core, and trying the sandbox another
        trying = None if no_sandbox else beside.submit(find_sandbox, labs[0], private)
        file = roster and RosterFile(roster, encoding, id_column or (), name_column or ())
        class_list = read_class_list(file) if file else None
        form = upload_form(class_list, labs, assignment, out_of)
        works, enrolment = _read(submissions, class_list, labs, private[1:], groups, encoding)
    sandbox, why_not = trying.result() if trying else (None, "")
    if sandbox is None and not no_sandbox:
        raise HarnessError(
            f"Nothing was graded, because students' code runs only in a sandbox. {why_not}\n"
            "With --no-sandbox it runs anyway, and can reach the network and all your files."
        )

    with claimed(out):
        owners = Owners(works)
        edits = _merge(out, marks or [], owners, encoding)
        seed, notices = grading_seed(seed, recorded_seed(out))
        notify(notices)
        settings = Settings(seed, timeout, jobs or cores(), sandbox)
        authors = {answer: work.student for work in works for answer in work.answers()}
        with working(f"Checking {count(len(authors), 'answer')}", len(authors)) as advance:
            reports = check_all(authors, settings, lambda x: advance(f"{authors[x]}, {x.lab.label}"))
        given = owners.marks(edits)
        grades = with_marks(grade_all(works, reports), given)
        book = gradebook.gradebook(grades, enrolment, form, gradebook.Policy(zero_missing, checks_only))
        lost = no_longer_graded(out, grades)
        unmatched = enrolment.unmatched if enrolment else []
        notify(publish(out, grades, settings, as_json(edits, given) if edits else None, book, unmatched))
    if lost:
        advice = "To have the whole class in these results, grade all the hand-ins together."
        notify([f"The last run graded work that this run was not given: {_some(lost)}. {advice}"])
    if unmatched:
        nobodys = count(len(unmatched), "hand-in")
        notify([f"Given to nobody, and not in {gradebook.FILE}: {nobodys}. The class page says why."])
    notify(book.notices)
    _summarise(grades, book, seed, out)


def _require_encoding(encoding: str | None) -> None:
    try:
        b"a/b.c".decode(encoding or "utf-8", errors="ignore")
    except (LookupError, ValueError) as error:
        raise HarnessError(f"There is no encoding {encoding!r}. Give one such as cp1252 or gbk.") from error


def _read(
    submissions: Path,
    roster: ClassList | None,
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
                notes, origins = tuple(hand_in.notes), tuple(map(origin_of, hand_in.origins))
                works += [Work(hand_in.student, lab, choices[lab.key], notes, origins) for lab in labs]
                advance(hand_in.student)
    return works, enrolment


def _merge(out: Path, sheets: Sequence[Path], owners: Owners, encoding: str | None) -> list[Edit]:
    """Return the stored marks with those of these sheets, and of the folder's own sheet if it was edited."""
    own = [out / sheet.FILE] if was_edited(out, sheet.FILE) else []
    edits, notices = merge(stored_edits(out), [*own, *sheets], owners, out, encoding)
    notify(notices)
    if gone := sorted({student for student, _ in owners.marks(edits)} - owners.students):
        advice = f"They stay in {out / MARKS}, and count again when their hand-ins are graded."
        notify([f"There are written marks for names that no longer have a row: {_some(gone)}. {advice}"])
    return edits


def _some(names: Sequence[str]) -> str:
    more = [f"and {len(names) - 10} more"] if len(names) > 10 else []
    return "; ".join([*names[:10], *more])


def _summarise(grades: Sequence[Grade], book: gradebook.Gradebook, seed: int, out: Path) -> None:
    counts = Counter(grade.status for grade in grades)
    statuses = ", ".join(f"{counts[status]} {status}" for status in Outcome if counts[status])
    students = count(len({grade.work.student for grade in grades}), "student")
    noted = sum(bool(grade.notes) for grade in grades)
    terminal.out.print(
        f"{students}, {count(len(grades), 'row')}: {statuses}; {noted} with notes.", style="bold"
    )
    terminal.out.print(f"Marks:      {out / GRADES}, with seed {seed}")
    terminal.out.print(f"Gradebook:  {out / gradebook.FILE}, with {count(book.final, 'final mark')}")
    terminal.out.print(f"Class page: {out / 'index.html'}")
    terminal.out.print(f"Feedback:   {out / 'feedback'}")
