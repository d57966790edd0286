"""Builds `gradebook.csv` from the marks that are final. Every other cell keeps its value from the export."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum

from ...labs import Lab
from ..grades import Grade, Outcome
from ..marks import Field, format_points
from ..matching import Matching
from ..reading.tables import Row, as_csv
from .formats import GradebookFormat, MarkColumn, number

FILE = "gradebook.csv"
MAX_NAMES = 10  # in one notice. The class page lists all the names


class HoldReason(Enum):
    """The reason why a mark is not final, and so is not written to the gradebook."""

    UNMARKED = "The written answer is not marked yet"
    CHANGED = "The written answer has changed since it was marked"
    DISPUTED = "The written answer has two different marks"
    MISSING = "Nothing was submitted"
    UNREADABLE = "No answer was found in the submission"
    UNMATCHED = "One of the unmatched submissions may be this student's work"
    EARLIER = "No answer was found this time, but there is an earlier mark"
    EXCUSED = "The export says that the student is excused"
    NO_WORTH = "The export does not say what the assignment is worth"

    @property
    def advice(self) -> str:
        """Return what the instructor can do about this reason."""
        return _ADVICE[self]


_ADVICE = {
    HoldReason.UNMARKED: "Mark the answers on the class page. To leave them out, add `--checks-only`.",
    HoldReason.CHANGED: "Mark the new answers on the class page.",
    HoldReason.DISPUTED: "Mark the answers again on the class page.",
    HoldReason.MISSING: "To give 0 points, add `--zero-missing`.",
    HoldReason.UNREADABLE: "Read the notes on the class page. To give 0 points, add `--zero-missing`.",
    HoldReason.UNMATCHED: "The class page says how to match a submission to a student.",
    HoldReason.EARLIER: "To replace the earlier mark, add the student's submission and grade again.",
    HoldReason.EXCUSED: "You do not need to do anything.",
    HoldReason.NO_WORTH: "Give the assignment's maximum points with `--out-of`.",
}


@dataclass(frozen=True)
class Policy:
    zero_missing: bool = False
    checks_only: bool = False


@dataclass
class Gradebook:
    text: str = ""
    final: int = 0  # how many marks were written
    held: dict[HoldReason, dict[str, list[Lab]]] = field(default_factory=dict)  # by student
    notices: list[str] = field(default_factory=list)

    def holds_back(self, student: str) -> bool:
        return any(student in students for students in self.held.values())


def gradebook(
    grades: Sequence[Grade], matching: Matching | None, form: GradebookFormat, policy: Policy
) -> Gradebook:
    """Build the gradebook.

    Unmatched submissions are left out, because a platform would match them by name.
    """
    own: dict[str, dict[Lab, Grade]] = defaultdict(dict)
    for grade in grades:
        own[grade.work.student][grade.work.lab] = grade
    worth = {x.work.lab: x.max_score if policy.checks_only else x.max_total for x in grades}
    full = {column: sum(worth[lab] for lab in column.labs) for column in form.marks}
    unscalable = [lab for column in form.marks if column.needs_worth for lab in column.labs]
    if matching:
        rows = dict(zip((each.student for each in matching.students), matching.roster.rows, strict=True))
    else:
        rows = {student: Row(0, (student,), (student,)) for student in own}

    book, table, replaced = Gradebook(), [*_headings(matching, form, full)], []
    for student, row in rows.items():
        is_waiting = matching is not None and student in matching.waiting
        marks = {
            lab: _mark(grade, _exported(row, form, lab, own[student]), is_waiting, policy)
            for lab, grade in own[student].items()
        }
        marks |= {lab: HoldReason.NO_WORTH for lab in unscalable if not isinstance(marks[lab], HoldReason)}
        for lab, mark in marks.items():
            if isinstance(mark, HoldReason):
                book.held.setdefault(mark, {}).setdefault(student, []).append(lab)
            else:
                book.final += 1
        cells = []
        for column in form.columns:
            if not isinstance(column, MarkColumn):
                cells.append(_copied(row, column))
                continue
            old = "" if column.place is None else row.untouched(column.place)
            cells.append(new := _cell(column, marks, full[column], old))
            if number(old) not in (None, number(new)):
                replaced.append(f"{student}, “{column.heading}”: {old} to {new}")
        table.append(cells)
    book.text = as_csv(table, form.quote_all)
    book.notices = [*form.notices, *_scaling_notices(full), *_not_final_notices(book, list(worth))]
    if replaced:
        book.notices.append(f"{FILE} changes these marks from the export: {'; '.join(replaced)}.")
    return book


def _mark(grade: Grade, exported: Sequence[str], is_waiting: bool, policy: Policy) -> float | HoldReason:
    """Return one day's final mark, or the reason why the mark is not final."""
    if any(cell.upper() == "EX" for cell in exported):
        return HoldReason.EXCUSED
    if not grade.work.choice.graded:
        if is_waiting:
            return HoldReason.UNMATCHED
        if any(cell not in ("", "-") for cell in exported) or (grade.is_absent and grade.mark.edits):
            return HoldReason.EARLIER
        if not policy.zero_missing:
            return HoldReason.MISSING if grade.status is Outcome.MISSING else HoldReason.UNREADABLE
    if policy.checks_only:
        return grade.score
    if grade.mark.has_conflict(Field.POINTS):
        return HoldReason.DISPUTED
    if grade.awaits_marking:
        return HoldReason.UNMARKED
    return HoldReason.CHANGED if grade.changed else grade.total


def _exported(row: Row, form: GradebookFormat, lab: Lab, grades: dict[Lab, Grade]) -> list[str]:
    """Return the export's cells for this lab.

    Skip a total that this run replaces, because it is not the mark for one day.
    """
    return [
        row[column.place]
        for column in form.marks
        if column.place is not None
        and lab in column.labs
        and (number(row[column.place]) is None or not any(grades[x].work.choice.graded for x in column.labs))
    ]


def _cell(column: MarkColumn, marks: dict[Lab, float | HoldReason], full: int, old: str) -> str:
    """Return the scaled mark for one cell, or the old value if any part of the mark is not final."""
    parts = [mark for lab in column.labs if not isinstance(mark := marks[lab], HoldReason)]
    if len(parts) < len(column.labs):
        return old
    text = format_points(sum(parts) * (column.out_of or full) / full)
    return text.replace(".", ",") if column.decimal_comma else text


def _copied(row: Row, place: int) -> str:
    """Return the roster's cell. Unwrap `="0042"`, which spreadsheets use to keep leading zeros."""
    return re.sub(r'^="(\w*)"$', r"\1", row.untouched(place))


def _headings(
    matching: Matching | None, form: GradebookFormat, full: dict[MarkColumn, int]
) -> Iterator[list[str]]:
    header = matching.roster.header if matching else None

    def heading(column: int | MarkColumn) -> str:
        if isinstance(column, MarkColumn):
            return column.heading
        if header:
            return _copied(header, column)
        return "student" if column == form.columns[0] else f"column {column + 1}"

    yield [*map(heading, form.columns)]
    if form.has_points_row:
        points = [
            format_points(x.out_of or full[x]) if isinstance(x, MarkColumn) else "" for x in form.columns
        ]
        yield ["    Points Possible", *points[1:]]


def _scaling_notices(full: dict[MarkColumn, int]) -> Iterator[str]:
    for column, points in full.items():
        if column.out_of and column.out_of != points:
            maximum = format_points(column.out_of)
            yield f"In {FILE}, “{column.heading}” is scaled from {points} points to {maximum}."


def _not_final_notices(book: Gradebook, graded: Sequence[Lab]) -> Iterator[str]:
    """Yield the notices that list the marks that are not final."""
    if book.held:
        yield f"Some marks are not final, so they were not written to {FILE}:"
    for hold in (each for each in HoldReason if each in book.held):
        names = [
            f"{student} ({describe_labs(labs, graded)})" if len(graded) > 1 else student
            for student, labs in book.held[hold].items()
        ]
        students = "1 student" if len(names) == 1 else f"{len(names)} students"
        if len(names) > MAX_NAMES:
            names[MAX_NAMES:] = [f"and {len(names) - MAX_NAMES} more, listed on the class page"]
        yield f"  {hold.value}: {students}."
        yield f"  {hold.advice}"
        yield from (f"    {name}" for name in names)


def describe_labs(labs: Sequence[Lab], graded: Sequence[Lab]) -> str:
    """Name some of the graded labs briefly, as in "all days" or "Days 1 to 3, Day 5"."""
    if set(labs) == set(graded) and not any(lab.is_challenge for lab in graded):
        return "all days"
    ranges: list[list[int]] = []
    for day in sorted(lab.day for lab in labs if not lab.is_challenge):
        if ranges and ranges[-1][-1] == day - 1:
            ranges[-1].append(day)
        else:
            ranges.append([day])
    names = [f"Days {days[0]} to {days[-1]}" if len(days) > 1 else f"Day {days[0]}" for days in ranges]
    return ", ".join([*names, *(lab.label for lab in labs if lab.is_challenge)])
