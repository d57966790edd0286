"""`gradebook.csv`: the final marks, in the shape that the roster's own platform imports."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...labs import Lab, every_lab
from ..choosing import lab_named
from ..grades import Grade, Outcome
from ..identity.class_list import ClassList
from ..identity.headings import Kind
from ..identity.words import key, personal
from ..marks import figure
from ..reading.tables import Row, as_csv
from ..roster import Enrolment

FILE = "gradebook.csv"
# Canvas makes an assignment of every column, except one with these words in its heading.
CANVAS_TOTAL = "Total (Final Points)"

Table = list[list[str]]


def gradebook(grades: Sequence[Grade], enrolment: Enrolment | None = None) -> tuple[str, list[str]]:
    """The file's text, and notices. Unmatched hand-ins are left out: a platform would match them by name."""
    own = defaultdict(list)
    for grade in grades:
        own[grade.work.student].append(grade)
    first = next(iter(own.values()), [])
    labs, worth = [grade.work.lab for grade in first], [grade.max_total for grade in first]
    headings = [*(lab.label for lab in labs), "Total"]
    if enrolment is None:
        return as_csv([["student", *headings], *([name, *_marks(each)] for name, each in own.items())]), []
    roster = enrolment.roster
    marks = [_marks(own[each.student], each.student in enrolment.waiting) for each in enrolment.students]
    if roster.is_canvas and roster.header and "section" in map(key, roster.header.cells):
        return as_csv(_canvas(roster, roster.header, labs, worth, marks)), []
    if roster.header and roster.of_kind(Kind.PARTICIPANT) and (at := _maximum_grade(roster)):
        table, notices = _worksheet(roster, roster.header, at, sum(worth), headings, marks)
        return as_csv(table), notices
    columns = (each for each in roster.columns if each.kind is not Kind.HAND_IN)
    places = sorted({place for column in columns for place in column.places})
    names = (
        _cells(roster.header, places)
        if roster.header
        else [f"student {n}" for n in range(1, len(places) + 1)]
    )
    rows = ([*_cells(row, places), *each] for row, each in zip(roster.rows, marks, strict=True))
    return as_csv([[*(["student"] if names == ["student 1"] else names), *headings], *rows]), []


def _marks(grades: Sequence[Grade], waiting: bool = False) -> list[str]:
    """A student whose work may lie among the unmatched gets an empty cell, and not a 0."""
    days = ["" if waiting and each.status is Outcome.MISSING else figure(each.total) for each in grades]
    return [*days, figure(sum(each.total for each in grades)) if any(days) else ""]


def _cells(row: Row, places: Sequence[int]) -> list[str]:
    """As the roster has them, but for `="0042"`, which is a spreadsheet's way of keeping the zeros."""
    return [re.sub(r'^="(\w*)"$', r"\1", row.untouched(place)) for place in places]


def _canvas(roster: ClassList, header: Row, labs: Sequence[Lab], worth: Sequence[int], marks: Table) -> Table:
    leading = range([*map(key, header.cells)].index("section") + 1)
    places = [at for at in leading if key(header[at]) != "handin"]
    return [
        [*_cells(header, places), *(_assignment(header, lab) for lab in labs), CANVAS_TOTAL],
        ["    Points Possible", *[""] * (len(places) - 1), *map(str, worth), str(sum(worth))],
        *([*_cells(row, places), *each] for row, each in zip(roster.rows, marks, strict=True)),
    ]


def _assignment(header: Row, lab: Lab) -> str:
    """The export's own heading, such as "Day 1 (4711)", which makes Canvas fill in that assignment."""
    titles = {cell: found[1] for cell in header.cells if (found := re.fullmatch(r"(.+) \(\d+\)", cell))}
    own = [
        cell
        for cell, title in titles.items()
        if lab_named([title], every_lab()) == lab.key and not personal(title.replace(lab.title, ""))
    ]
    return own[0] if len(own) == 1 else lab.label


def _maximum_grade(roster: ClassList) -> int | None:
    """In any language, the column of Moodle's worksheet that has one decimal number all the way down."""
    places = range(2, min(len(row.cells) for row in roster.rows))
    same = [at for at in places if len({row[at] for row in roster.rows}) == 1]
    named = [at for at in same if key(roster.heading(at)) == "maximumgrade"]
    decimal = [at for at in same if re.fullmatch(r"\d+[.,]\d+", roster.rows[0].untouched(at))]
    at = next(iter(named or decimal[::-1]), None)
    return at if at and re.fullmatch(r"\d+([.,]\d+)?", roster.rows[0][at]) else None


def _worksheet(
    roster: ClassList, header: Row, maximum: int, worth: int, headings: list[str], marks: Table
) -> tuple[Table, list[str]]:
    """Moodle takes back the whole worksheet, and reads its one grade from the column before the maximum."""
    written = roster.rows[0].untouched(maximum)
    out_of = float(written.replace(",", "."))
    places = [at for at, heading in enumerate(header.cells) if heading not in headings]
    table = [[*_cells(header, places), *headings]]
    for row, own in zip(roster.rows, marks, strict=True):
        cells = _cells(row, places)
        grade = own[-1] and figure(float(own[-1]) * out_of / worth)
        cells[places.index(maximum - 1)] = grade.replace(".", ",") if "," in written else grade
        table.append([*cells, *own])
    scaled = f"In {FILE}, “{header[maximum - 1]}” is scaled from {worth} points to Moodle's {figure(out_of)}."
    return table, [scaled] * (out_of != worth)
