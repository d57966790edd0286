"""The `course sample-class` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from grader.classroom.sample import write_sample_class

from .grade import Challenges, Days, chosen_labs
from .terminal import count, out


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder in which to create submitted/ and roster.csv.")
    ],
    students: Annotated[
        int, typer.Option(metavar="N", min=1, max=5000, help="How many students submit work.")
    ] = 12,
    days: Days = None,
    challenges: Challenges = None,
) -> None:
    """Generate a class that you can use to try grading.

    The class has correct, partly correct and blank answers. They cover every day, unless you use --day or
    --challenge.
    """
    write_sample_class(folder, chosen_labs(days, challenges), students)
    grade = ["course", "grade", folder / "submitted", "--roster", folder / "roster.csv"]
    grade += ["--out", folder / "results", *(f"--day={day}" for day in days or ())]
    grade += [f"--challenge={name}" for name in challenges or ()]
    out.print(
        f"Generated {count(students, 'student')} in {folder}, and one more who submitted nothing. Next:",
        style="bold",
    )
    out.print(f"  {shlex.join(map(str, grade))}")
