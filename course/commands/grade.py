"""The `course grade` command, and the options that the other teaching commands share with it."""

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
from grader.classroom.download import open_download
from grader.classroom.grades import Grade, Outcome, Owners, Work, grade_all, with_marks
from grader.classroom.identity.roster import Roster
from grader.classroom.identity.roster_file import RosterFile, read_roster
from grader.classroom.marking import gradebook, sheet
from grader.classroom.marking.formats import gradebook_format
from grader.classroom.marking.merge import merge
from grader.classroom.marks import FILE as MARKS
from grader.classroom.marks import Edit, as_json, origin_of, stored_edits
from grader.classroom.matching import Matching
from grader.classroom.results import (
    GRADES,
    locked_folder,
    no_longer_graded,
    publish,
    recorded_seed,
    was_edited,
)
from grader.classroom.sandbox import find_sandbox
from grader.classroom.seeds import grading_seed
from grader.labs import Lab, all_challenges, all_labs, every_lab, find_lab
from grader.translation import ENGLISH, load_translation
from nightrun.core.types import HarnessError

from . import terminal
from .terminal import count, notify, working

Days = Annotated[
    list[int] | None,
    typer.Option("--day", metavar="DAY", help="Include this day. Repeat the option for several days."),
]
Challenges = Annotated[
    list[str] | None,
    typer.Option(
        "--challenge",
        metavar="NAME",
        help="Include this challenge. Repeat the option for several challenges. "
        "To include days as well as challenges, also use --day.",
    ),
]
Seed = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        envvar="NIGHTRUN_SEED",
        help="The number from which the checks generate their inputs. "
        "By default, the command chooses a random seed the first time, "
        "and reuses that seed when you repeat the command.",
    ),
]
NoSandbox = Annotated[
    bool,
    typer.Option(
        "--no-sandbox",
        help="Run students' code without the sandbox. The code can then use your files and your network.",
    ),
]


def chosen_labs(days: list[int] | None, challenges: list[str] | None = None) -> list[Lab]:
    """Return the labs that --day and --challenge name. If they name none, return every day."""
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
        Path,
        typer.Argument(
            help="Your learning platform's download, or a folder with one folder for each student."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the results to.")],
    days: Days = None,
    roster: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The list of students, or your platform's gradebook export, as CSV or .xlsx."
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="How many answers to check at the same time. Each answer can use 1 GB of memory. "
            "The default is the number of processor cores.",
        ),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The time allowed for all the checks on one answer. Allow more on a busy machine. "
            "The default is 30 seconds. Some challenges have a longer default.",
        ),
    ] = None,
    seed: Seed = None,
    challenges: Challenges = None,
    marks: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Merge the marks from this copy of written.csv. Repeat the option for several files.",
        ),
    ] = None,
    groups: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The roster column that names each student's group. A group shares one submission.",
        ),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The encoding, such as gbk, for text that is not Unicode. It applies to the roster, "
            "file names and copies of written.csv. By default, the command guesses the encoding.",
        ),
    ] = None,
    id_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="The heading or number of a roster column that contains student ids. "
            "Repeat the option for several columns.",
        ),
    ] = None,
    name_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="The heading or number of the roster column that contains names. "
            "Repeat the option if first names and surnames are in separate columns.",
        ),
    ] = None,
    assignment: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The gradebook column for each student's total mark, which is the sum of all the days that "
            "you grade. Without this option, each day's mark goes in a separate column.",
        ),
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            help="The assignment's maximum points on your platform. "
            "Use this option if your gradebook export does not contain that number.",
        ),
    ] = None,
    zero_missing: Annotated[
        bool,
        typer.Option(
            "--zero-missing",
            help="Put 0 in the gradebook for each missing answer. An existing mark is never replaced.",
        ),
    ] = False,
    checks_only: Annotated[
        bool,
        typer.Option(
            "--checks-only",
            help="Put only the points from the checks in the gradebook. Leave out the written answers.",
        ),
    ] = False,
    no_sandbox: NoSandbox = False,
    language: Annotated[
        str,
        typer.Option(
            "--lang",
            metavar="LANG",
            help="The language of the questions and the marking guides on the class page. "
            "Students can submit notebooks in any of the course's languages.",
        ),
    ] = ENGLISH,
) -> None:
    """Grade a class's submissions, and write feedback pages and a gradebook.

    Every day is graded, unless you use --day or --challenge. The exit status is 0 when every submission has a
    row in the results, whatever the points are.
    """
    labs, translation = chosen_labs(days, challenges), load_translation(language)
    for lab in labs:
        list_checks(lab)  # report a broken installation now, before the slow steps
    if timeout is not None and not (math.isfinite(timeout) and 0 < timeout <= 86_400):
        raise HarnessError(f"--timeout is {timeout:g}. Use a number of seconds above 0 and at most 86400.")
    if out.resolve() == submissions.resolve():
        raise HarnessError(
            f"--out is {out}, which contains the submissions. Use a separate folder for the results."
        )
    if out_of is not None and not 0 < out_of <= 1_000_000:
        raise HarnessError(f"--out-of is {out_of:g}. Use a number of points above 0 and at most 1000000.")
    columns = {"groups": groups, "id-column": id_column, "name-column": name_column, "assignment": assignment}
    for option in (option for option, given in columns.items() if given and not roster):
        raise HarnessError(f"--{option} names a column of the roster. Pass --roster too.")
    _require_encoding(encoding)
    private = [submissions, out, *([roster] if roster else []), *(marks or ())]
    with ThreadPoolExecutor(1) as background:  # test the sandbox while the submissions are read
        sandbox_test = None if no_sandbox else background.submit(find_sandbox, labs[0], private)
        file = roster and RosterFile(roster, encoding, id_column or (), name_column or ())
        class_roster = read_roster(file) if file else None
        form = gradebook_format(class_roster, labs, assignment, out_of)
        works, matching = _read(submissions, class_roster, labs, private[1:], groups, encoding)
    sandbox, why_not = sandbox_test.result() if sandbox_test else (None, "")
    if sandbox is None and not no_sandbox:
        raise HarnessError(
            f"Nothing was graded, because students' code runs only in a sandbox. {why_not}\n"
            "To grade without the sandbox, pass --no-sandbox. "
            "Students' code can then use the network and all your files."
        )

    with locked_folder(out):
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
        book = gradebook.gradebook(grades, matching, form, gradebook.Policy(zero_missing, checks_only))
        lost = no_longer_graded(out, grades)
        unmatched = matching.unmatched if matching else []
        stored = as_json(edits, given) if edits else None
        notify(publish(out, grades, settings, stored, book, unmatched, translation))
    if lost:
        advice = "To keep the whole class in these results, grade all the submissions together."
        notify([f"The previous run graded work that this run did not find: {_list_names(lost)}. {advice}"])
    if unmatched:
        how_many = count(len(unmatched), "submission")
        advice = "The class page says why, and how to match a submission by hand."
        notify([f"Not matched to a student, and so not in {gradebook.FILE}: {how_many}. {advice}"])
    notify(book.notices)
    _summarise(grades, book, seed, out)


def _require_encoding(encoding: str | None) -> None:
    try:
        b"a/b.c".decode(encoding or "utf-8", errors="ignore")
    except (LookupError, ValueError) as error:
        raise HarnessError(f"There is no encoding {encoding!r}. Use a name such as cp1252 or gbk.") from error


def _read(
    submissions: Path,
    roster: Roster | None,
    labs: Sequence[Lab],
    skip: Sequence[Path],
    groups: str | None,
    encoding: str | None,
) -> tuple[list[Work], Matching | None]:
    """Read the submissions. Return each student's work for each lab, and the matches with the roster."""
    course, works = every_lab(), []
    with open_download(submissions, course, roster, skip, groups, encoding) as (found, matching, notices):
        notify(notices)
        with working(f"Reading {count(len(found), 'submission')}", len(found)) as advance:
            for submission in found:
                choices = choose(submission.files, course)
                notes, origins = tuple(submission.notes), tuple(map(origin_of, submission.origins))
                works += [Work(submission.student, lab, choices[lab.key], notes, origins) for lab in labs]
                advance(submission.student)
    return works, matching


def _merge(out: Path, sheets: Sequence[Path], owners: Owners, encoding: str | None) -> list[Edit]:
    """Return the stored edits plus those in `sheets`, and in the results' own sheet if it was edited."""
    own = [out / sheet.FILE] if was_edited(out, sheet.FILE) else []
    edits, notices = merge(stored_edits(out), [*own, *sheets], owners, out, encoding)
    notify(notices)
    if gone := sorted({student for student, _ in owners.marks(edits)} - owners.students):
        advice = f"The marks stay in {out / MARKS}. They will count again if you grade those submissions."
        notify(
            [f"These students have written marks, but no longer have a row: {_list_names(gone)}. {advice}"]
        )
    return edits


def _list_names(names: Sequence[str]) -> str:
    """Join the first ten names, and say how many more there are."""
    more = [f"and {len(names) - 10} more"] if len(names) > 10 else []
    return "; ".join([*names[:10], *more])


def _summarise(grades: Sequence[Grade], book: gradebook.Gradebook, seed: int, out: Path) -> None:
    counts = Counter(grade.status for grade in grades)
    statuses = ", ".join(f"{counts[status]} {status}" for status in Outcome if counts[status])
    students = count(len({grade.work.student for grade in grades}), "student")
    noted = sum(bool(grade.notes) for grade in grades)
    labs = {grade.work.lab for grade in grades}
    exercises = count(len(labs), "exercise" if any(lab.is_challenge for lab in labs) else "day")
    terminal.out.print(
        f"{students} and {exercises}, so {count(len(grades), 'result')}: {statuses}.", style="bold"
    )
    if noted:
        terminal.out.print(
            f"The class page has notes about {count(noted, 'result')}. "
            "For example, a note says that an answer is blank."
        )
    terminal.out.print(f"Points:     {out / GRADES}, with seed {seed}")
    terminal.out.print(f"Gradebook:  {out / gradebook.FILE}, with {count(book.final, 'final mark')}")
    terminal.out.print(f"Class page: {out / 'index.html'}")
    terminal.out.print(f"Feedback:   {out / 'feedback'}")
