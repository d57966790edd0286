"""Decides whether the numbers in a download are the roster's ids.

A platform's ids often collide with a school's ids.
"""

from collections.abc import Container, Sequence

from .columns import Column, Kind
from .roster import Roster
from .submission import Platform, Submission
from .words import key, significant_words


def number_columns(
    roster: Roster, submissions: Sequence[Submission], platform: Platform, common: Container[str]
) -> list[Column]:
    """Return the roster columns that contain the same kind of number as this platform's submissions."""
    if platform is Platform.CANVAS and roster.is_canvas:
        return [column for column in roster.of_kind(Kind.ID) if key(roster.heading(column.places[0])) == "id"]
    if platform is Platform.MOODLE:  # Moodle's number identifies a participant in one assignment only
        columns = roster.of_kind(Kind.PARTICIPANT)
    else:
        columns = [c for c in roster.of_kind(Kind.ID) if any(c.of(row).isdecimal() for row in roster.rows)]
    pairs = [_numbers_and_students(roster, each, common) for each in submissions if each.platform is platform]
    pairs = [(numbers, students) for numbers, students in pairs if numbers]
    named = [(numbers, students) for numbers, students in pairs if students]

    def agrees(column: Column) -> bool:
        if named:
            count = sum(bool(roster.numbered([column], numbers) & students) for numbers, students in named)
            return count >= (len(named) / 2 if platform is Platform.CANVAS else 1)  # One match may be chance.
        return 2 * sum(bool(roster.numbered([column], numbers)) for numbers, _ in pairs) > len(pairs)

    if (agreeing := list(filter(agrees, columns))) or len(named) > 2:
        return agreeing
    # One or two mismatches may be other people with the same names. Two numbers of the wrong length are not.
    if len(named) == 2 and platform is not Platform.MOODLE:
        lengths = {len(key(number)) for numbers, _ in named for number in numbers}
        return [each for each in columns if lengths & {len(key(each.of(row))) for row in roster.rows}]
    return columns


def _numbers_and_students(
    roster: Roster, submission: Submission, common: Container[str]
) -> tuple[list[str], frozenset[int]]:
    """Return the numbers in a submission's name, and the students whose names appear in it."""
    if submission.platform is not Platform.NONE:
        numbers = [*filter(None, [submission.number, *submission.other_numbers])]
        return numbers, roster.match_full_name(submission.name, prefer_names=True)[1]
    found = significant_words(submission.name)
    named = (each.students for each in roster.mentions(found) if each.column.kind is Kind.NAME)
    numbers = [word.text for word in found if word.text.isdecimal() and word.text not in common]
    return numbers, frozenset[int]().union(*named)
