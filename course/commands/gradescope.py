"""The `course gradescope` command."""

from pathlib import Path
from typing import Annotated

import typer

from grader.checks import list_checks
from grader.classroom.gradescope.archive import Visibility, autograder, seed_in
from grader.classroom.seeds import grading_seed
from grader.writing import write_atomically
from nightrun.core.types import HarnessError

from .grade import Challenges, Days, Seed, chosen_labs
from .terminal import notify, out


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.zip", help="The zip file to write the autograder to.")
    ],
    days: Days = None,
    challenges: Challenges = None,
    seed: Seed = None,
    visibility: Annotated[
        Visibility,
        typer.Option(
            metavar="WHEN",
            help="When students can see the results of the checks and their points: "
            "visible (at once), after_due_date or after_published.",
        ),
    ] = Visibility.AFTER_PUBLISHED,
) -> None:
    """Write an autograder to upload to a Gradescope programming assignment.

    Use --day or --challenge to say what the assignment grades.
    """
    if not (days or challenges):
        raise HarnessError("Use --day or --challenge to say what the assignment grades.")
    labs = chosen_labs(days, challenges)
    points = sum(check.points for lab in labs for check in list_checks(lab))
    seed, notices = grading_seed(seed, seed_in(file))
    notify(notices)
    write_atomically(file, autograder(labs, seed, visibility))
    out.print(f"{file} grades {', '.join(lab.label for lab in labs)}, with seed {seed}.", style="bold")
    out.print(f"Upload it under Configure Autograder, and set the autograder's points to {points}.")
    if written := sum(lab.written_points for lab in labs):
        out.print(
            f"The written answers are worth {written} more points. To mark them, turn on manual grading."
        )
