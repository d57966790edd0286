"""The columns of a roster that say who a student is."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..reading.tables import Row
from .headings import Kind, kind_of, precedence
from .rows import Shape, shape, usual_shape
from .words import joined, key, words

_PARTICIPANT = re.compile(
    r"(?:[^\d]+ |(?:partici|parteci|teilnehm|deelnem|uczest|участ|参[与加]|參與)[^\d]*)\d+", re.I
)


@dataclass(frozen=True)
class Column:
    kind: Kind
    places: tuple[int, ...]  # a name may take several
    precedence: int

    def of(self, row: Row) -> str:
        return " ".join(filter(None, (row[place] for place in self.places)))


def spellings(kind: Kind, value: str) -> set[str]:
    """How a hand-in may be named after this value: "Ada King" is also "kingada", and an address its user."""
    if kind is Kind.EMAIL:
        return {key(value), key(value.partition("@")[0])} - {""}
    if kind is not Kind.NAME:
        return {key(value), key(re.sub(r"\W", "", value))} - {""}
    parts = [word.text for word in words(value)]
    return {joined(parts[at:] + parts[:at]) for at in range(min(len(parts), 6))}


def find_columns(
    header: Row | None, body: Sequence[Row], is_mentioned: Callable[[str], bool]
) -> list[Column]:
    """`is_mentioned` says whether a spelling occurs in the download."""
    places = [at for at in range(max(len(row.cells) for row in body)) if any(row[at] for row in body)]
    headings = {at: header[at] if header else "" for at in places}
    kinds = {at: _kind(headings[at], body, at) for at in places}
    columns = [
        Column(kind, (at,), precedence(headings[at]))
        for at, kind in kinds.items()
        if kind and kind not in (Kind.FIRST, Kind.LAST, Kind.OTHER)
    ]

    def matches(column: Column) -> int:
        return sum(any(map(is_mentioned, spellings(column.kind, column.of(row)))) for row in body)

    halves = [at for half in (Kind.FIRST, Kind.LAST) for at in places if kinds[at] is half]
    unknown = [at for at in places if kinds[at] is None and usual_shape(body, at) is Shape.TEXT]
    if len(halves) == 1:  # "Vorname" beside "Name", or "Prénom" beside "Nom"
        others = [*(at for at in places if kinds[at] is Kind.NAME), *unknown]
        halves += [at for at in others if abs(at - halves[0]) == 1 and _is_half(body, at)][:1]
        columns = [column for column in columns if column.places[0] not in halves]
    if halves:
        columns.append(Column(Kind.NAME, tuple(halves), precedence("")))
    guesses = list(_guesses(body, [at for at in unknown if at not in halves]))
    best = max(guesses, key=matches, default=None)
    if best and (matches(best) or not any(column.kind is Kind.NAME for column in columns)):
        columns.append(best if matches(best) else guesses[0])
    named = [each for each in guesses if each.kind is Kind.NAME]
    if named and not any(column.kind is Kind.NAME for column in columns):
        columns.append(named[0])
    if not columns:  # short numbers may be places on the list or marks, so they count only as a last resort
        numbered = [at for at in places if kinds[at] is None and _is_distinct(body, at)]
        columns = [Column(Kind.ID, (at,), precedence("")) for at in numbered[:1]]
    return sorted(columns, key=lambda column: column.precedence)


def _kind(heading: str, body: Sequence[Row], at: int) -> Kind | None:
    known, usual = kind_of(heading), usual_shape(body, at)
    values = [row[at] for row in body if shape(row[at]) is usual]
    if known in (Kind.OTHER, Kind.HAND_IN):
        return known
    if usual is Shape.EMAIL:
        return Kind.EMAIL if known or _is_distinct(body, at) else Kind.OTHER
    if at == 0 and known in (None, Kind.ID) and all(map(_PARTICIPANT.fullmatch, values)):
        return Kind.PARTICIPANT
    if known is Kind.NAME and (usual is Shape.CODE or all(value.islower() for value in values)):
        return Kind.NAME if any(" " in value for value in values) else Kind.ID
    if known or usual is not Shape.CODE:
        return known
    # Not a mark, a date or a place on the list.
    is_id = all(len(value) > 3 or not value.isdecimal() for value in values)
    is_figure = any(
        re.fullmatch(r"[-+]?\d{1,3}[.,]\d+%?|\d+%|\d{1,4}([-./])\d\d?\1\d{2,4}", x) for x in values
    )
    return Kind.ID if is_id and not is_figure and _is_distinct(body, at) else None


def _guesses(body: Sequence[Row], places: list[int]) -> Iterator[Column]:
    """What text columns under unknown headings could be: a username, a name, or the halves of one."""
    last = precedence("")
    for at, following in itertools.zip_longest(places, places[1:]):
        if following == at + 1 and _is_half(body, at) and _is_half(body, following):
            pair = Column(Kind.NAME, (at, following), last)
            if any(row[at] != row[at].lower() for row in body):  # a script with capitals spaces its names
                yield pair
                continue
        if 2 * len({row[at] for row in body}) > len(body):
            is_username = all(row[at].islower() and " " not in row[at] for row in body if row[at])
            yield Column(Kind.ID if is_username else Kind.NAME, (at,), last)
        if following == at + 1:
            yield Column(Kind.NAME, (at, following), last)


def _is_half(body: Sequence[Row], at: int) -> bool:
    values = [row[at] for row in body if row[at]]
    return 2 * sum(" " in value for value in values) <= len(values) and not all(map(str.islower, values))


def _is_distinct(body: Sequence[Row], at: int) -> bool:
    values = [cells[at] for cells in {row.cells for row in body} if at < len(cells) and cells[at]]
    return len(set(values)) == len(values)
