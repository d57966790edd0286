"""Whether the numbers in a download are the roster's. A platform's own ids often collide with a school's."""

from collections.abc import Container, Sequence

from .class_list import ClassList
from .columns import Column, Kind
from .hand_in import HandIn, Platform
from .words import key, own_words


def number_columns(
    roster: ClassList, hand_ins: Sequence[HandIn], platform: Platform, common: Container[str]
) -> list[Column]:
    """The roster's columns that hold the same kind of number as this platform's hand-ins do."""
    if platform is Platform.CANVAS and roster.is_canvas:
        return [column for column in roster.of_kind(Kind.ID) if key(roster.heading(column.places[0])) == "id"]
    if platform is Platform.MOODLE:  # its number is the participant's in one assignment, and no other id
        columns = roster.of_kind(Kind.PARTICIPANT)
    else:
        columns = [c for c in roster.of_kind(Kind.ID) if any(c.of(row).isdecimal() for row in roster.rows)]
    claims = [_claim(roster, each, common) for each in hand_ins if each.platform is platform]
    claims = [(numbers, students) for numbers, students in claims if numbers]
    named = [(numbers, students) for numbers, students in claims if students]

    def agrees(column: Column) -> bool:
        if named:
            count = sum(bool(roster.numbered([column], numbers) & students) for numbers, students in named)
            return count >= (len(named) / 2 if platform is Platform.CANVAS else 1)  # one may be chance
        return 2 * sum(bool(roster.numbered([column], numbers)) for numbers, _ in claims) > len(claims)

    if (agreeing := list(filter(agrees, columns))) or len(named) > 2:
        return agreeing
    # One or two that disagree may be namesakes, unless both numbers have another length than the roster's.
    if len(named) == 2 and platform is not Platform.MOODLE:
        lengths = {len(key(number)) for numbers, _ in named for number in numbers}
        return [each for each in columns if lengths & {len(key(each.of(row))) for row in roster.rows}]
    return columns


def _claim(roster: ClassList, hand_in: HandIn, common: Container[str]) -> tuple[list[str], frozenset[int]]:
    """The numbers that a hand-in carries, and the students whose name it does."""
    if hand_in.platform is not Platform.NONE:
        numbers = [*filter(None, [hand_in.number, *hand_in.other_numbers])]
        return numbers, roster.whole(hand_in.name, prefer_names=True)[1]
    found = own_words(hand_in.name)
    named = (each.students for each in roster.mentions(found) if each.column.kind is Kind.NAME)
    numbers = [word.text for word in found if word.text.isdecimal() and word.text not in common]
    return numbers, frozenset[int]().union(*named)
