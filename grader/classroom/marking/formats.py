"""Chooses the columns of `gradebook.csv`, in the format that the roster's platform imports."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nightrun.core.types import HarnessError

from ...labs import Lab, every_lab
from ...translation import languages, load_translation
from ..choosing import lab_named
from ..identity.columns import Kind
from ..identity.roster import Roster
from ..identity.words import key, words
from ..reading.days import day_label
from ..reading.released import released_texts
from ..reading.tables import Row, escape_formulas

# Canvas creates an assignment from every column, unless the heading contains these words.
CANVAS_TOTAL = "Total (Final Points)"

# The headings of assignments in the platforms' exports.
_BLACKBOARD = re.compile(r"(?P<title>.+?) ?\[Total Pts: (?P<worth>[\d.,]+) ?(?P<display>[^\]]*)\] ?\|\w+")
_BRIGHTSPACE = re.compile(r"(?P<title>.+) Points Grade(?: <.*?MaxPoints:(?P<worth>[\d.,]+).*>)?")
_MOODLE = re.compile(r"(?P<title>.+) \(Real\)")
# Also matches Blackboard's headings that have no points.
_CANVAS = re.compile(r"(?P<title>.+?) ?(?:\(\d+\)|\|\w+)")
_ALLOWED_TITLE_WORDS = {"nightrun", "assignment", "homework", "hw", "lab", "challenge"}


@dataclass(frozen=True)
class MarkColumn:
    """A gradebook column that receives marks."""

    heading: str
    labs: tuple[Lab, ...]  # the column contains the sum of these labs' marks
    place: int | None = None  # the column's index in the export, if the export has this column
    out_of: float | None = None  # the maximum points on the platform, if known
    decimal_comma: bool = False
    needs_worth: bool = False  # it is a platform's assignment, and `out_of` is not known


@dataclass(frozen=True)
class GradebookFormat:
    """The layout of `gradebook.csv`."""

    columns: Sequence[int | MarkColumn]  # a number is the index of a roster column to copy
    has_points_row: bool = False
    quote_all: bool = False
    notices: Sequence[str] = field(default_factory=tuple)

    @property
    def marks(self) -> list[MarkColumn]:
        return [column for column in self.columns if isinstance(column, MarkColumn)]


def gradebook_format(
    roster: Roster | None, labs: Sequence[Lab], assignment: str | None = None, out_of: float | None = None
) -> GradebookFormat:
    """Choose the gradebook's columns. `assignment` is the export's column that gets the total."""
    total = MarkColumn("Total", tuple(labs))
    days = [MarkColumn(lab.label, (lab,), out_of=out_of) for lab in labs]
    if roster is None:
        return GradebookFormat([0, *days, total])
    if roster.header and roster.of_kind(Kind.PARTICIPANT) and (maximum := _maximum_grade(roster)):
        return _moodle_worksheet(roster, roster.header, maximum, labs)

    headings = [key(cell) for cell in roster.header.cells] if roster.header else []
    identity = sorted({at for each in roster.columns if each.kind is not Kind.HAND_IN for at in each.places})
    offered = {at: _assignment(roster, at) for at in range(len(headings)) if at not in identity}
    if assignment:
        days = [_in_export(roster, total, _column_named(roster, offered, assignment), out_of)]
    else:
        days = [
            _in_export(roster, day, _column_for_lab(roster, offered, day.labs[0]), out_of) for day in days
        ]
    new = [day.heading for day in days if day.place is None]
    advice = f"{roster.path} has no assignment called {' or '.join(new)}."
    other = "If the assignment has another name, pass that name to --assignment."

    if roster.is_canvas and "section" in headings:
        leading = [at for at in range(headings.index("section") + 1) if headings[at] != "handin"]
        notices = [f"{advice} Canvas will offer to create it. {other}"] if new else []
        return GradebookFormat([*leading, *days, replace(total, heading=CANVAS_TOTAL)], True, notices=notices)
    if "endoflineindicator" in headings:  # Brightspace accepts only these columns
        ids = [at for at in identity if headings[at] in ("orgdefinedid", "username")]
        days = [replace(x, heading=f"{x.heading} Points Grade") if x.place is None else x for x in days]
        notices = [f"{advice} Let Brightspace create it when you import. {other}"] if new else []
        return GradebookFormat([*ids, *days, headings.index("endoflineindicator")], notices=notices)
    if headings[:3] == ["lastname", "firstname", "username"]:  # Blackboard
        why = (
            "Blackboard would import the marks as text, and leave them out of its totals. "
            "Create the column in Blackboard, and export again."
        )
        return GradebookFormat(
            [*identity, *days], quote_all=True, notices=[f"{advice} {why} {other}"] if new else []
        )
    return GradebookFormat([*identity, *days, total])


def _assignment(roster: Roster, place: int) -> dict[str, str]:
    """Return the title of a column, and what its heading or the row of points says about its marks."""
    heading = unicodedata.normalize("NFKC", roster.heading(place))
    matches = (pattern.fullmatch(heading) for pattern in (_BLACKBOARD, _BRIGHTSPACE, _MOODLE, _CANVAS))
    about = next((found.groupdict("") for found in matches if found), {"title": heading})
    return {"worth": roster.points[place] if roster.points else "", "display": ""} | about


def _column_for_lab(roster: Roster, offered: dict[int, dict[str, str]], lab: Lab) -> int | None:
    """Return the column that is named after this lab only. "Day 1 quiz" does not match Day 1."""
    names = [lab.label, lab.name, released_texts()["titles"].get(lab.name, "")]
    for translation in map(load_translation, languages()):
        names.append(translation.translate(lab.title))
        if not lab.is_challenge:
            names.append(day_label(translation).format(day=lab.day))
    allowed = _ALLOWED_TITLE_WORDS | {word.text for name in names for word in words(name)}
    places = [
        at
        for at, about in offered.items()
        if {word.text for word in words(about["title"])} <= allowed
        and lab_named([about["title"]], every_lab()) == lab.key
    ]
    if len(places) > 1:
        shown = " and ".join(f"“{roster.heading(at)}”" for at in places)
        advice = "Grade that day alone, and name its column with --assignment."
        raise HarnessError(f"In {roster.path}, {shown} could each be {lab.label}. {advice}")
    return places[0] if places else None


def _column_named(roster: Roster, offered: dict[int, dict[str, str]], name: str) -> int:
    places = [
        at for at, about in offered.items() if key(name) in (key(about["title"]), key(roster.heading(at)))
    ]
    if len(places) != 1:
        shown = ", ".join(f"“{roster.heading(at)}”" for at in places or offered) or "none"
        raise HarnessError(
            f"--assignment “{name}” must name one column of {roster.path}. Choose from: {shown}."
        )
    return places[0]


def _in_export(roster: Roster, column: MarkColumn, place: int | None, out_of: float | None) -> MarkColumn:
    """Return the column with the heading, index and maximum points that it has in the export."""
    if place is None or roster.header is None:
        return column
    about, heading = _assignment(roster, place), roster.header.untouched(place)
    if about["display"] not in ("", "Score"):
        advice = "Set its primary display to Score, and export again."
        raise HarnessError(f"In {roster.path}, “{heading}” does not contain points. {advice}")
    has_comma = bool(re.fullmatch(r"\d+,\d\d?", about["worth"]))
    worth, is_platforms = number(about["worth"]) or out_of, key(about["title"]) != key(heading)
    return MarkColumn(heading, column.labs, place, worth, has_comma, needs_worth=is_platforms and not worth)


def number(cell: str) -> float | None:
    """Return the number in a cell of an export, such as 29, 1,000.00 or 14,50."""
    if not re.fullmatch(r"-?\d[\d.,]*", cell):
        return None
    whole, fraction = re.fullmatch(r"(.*?)(?:(?:\.|,(?!\d{3}$))(\d+))?", cell).groups("0")  # type: ignore[union-attr]
    return float(f"{re.sub('[.,]', '', whole)}.{fraction}")


def _maximum_grade(roster: Roster) -> int | None:
    """Return the column of Moodle's worksheet that has the same decimal number in every row."""
    places = range(2, min(len(row.cells) for row in roster.rows))
    same = [at for at in places if len({row[at] for row in roster.rows}) == 1]
    named = [at for at in same if key(roster.heading(at)) == "maximumgrade"]
    decimal = [at for at in same if re.fullmatch(r"\d+[.,]\d+", roster.rows[0].untouched(at))]
    at = next(iter(named or decimal[::-1]), None)
    return at if at and number(roster.rows[0][at]) else None


def _moodle_worksheet(roster: Roster, header: Row, maximum: int, labs: Sequence[Lab]) -> GradebookFormat:
    """Return the layout for Moodle's worksheet.

    Moodle imports the complete worksheet, and reads the grade from the column before the maximum grade.
    """
    written = roster.rows[0].untouched(maximum)
    grade = MarkColumn(
        header.untouched(maximum - 1), tuple(labs), maximum - 1, number(written), "," in written
    )
    extra = [*(MarkColumn(lab.label, (lab,)) for lab in labs), MarkColumn("Total", tuple(labs))]

    def is_copied(at: int) -> bool:
        """Return whether to copy this column.

        Skip a column that needs `'` to block a formula, because Moodle would store the `'` in a comment.
        """
        texts = (row.untouched(at) for row in roster.rows)
        is_ours = header[at] in (each.heading for each in extra)
        return not is_ours and (at <= maximum or all(escape_formulas(text) == text for text in texts))

    places = filter(is_copied, range(len(header.cells)))
    notice = (
        "Moodle skips a grade that has changed since this worksheet was downloaded. "
        "Before a second upload, download the worksheet again and pass it to --roster."
    )
    return GradebookFormat([*(grade if at == grade.place else at for at in places), *extra], notices=[notice])
