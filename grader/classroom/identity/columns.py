"""Finds the roster columns that identify a student, from their headings or from the options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ..reading.tables import Row
from .words import joined, key, words


class Kind(Enum):
    NAME = "name"
    ID = "id"
    EMAIL = "email"
    PARTICIPANT = "participant"  # "Participant 12" in Moodle's grading worksheet
    FIRST = "first"
    LAST = "last"
    HAND_IN = "hand-in"  # the column in which the instructor matches a submission by hand


# If two columns match the submissions equally well, the earlier heading here names the students.
_KNOWN = (
    (Kind.NAME, "student"),
    (Kind.ID, "studentid id username user login loginid sisloginid userid netid sisuserid idnumber sid"),
    (Kind.ID, "studentnumber studentno identifier integrationid orgdefinedid identifiant identificador"),
    (Kind.ID, "学号 學號 学籍番号 학번 matrikel matrikelnummer idnummer benutzername"),
    (Kind.EMAIL, "email emailaddress mail emailadresse courriel adressedecourriel correo direcciondecorreo"),
    (Kind.EMAIL, "邮箱 电子邮件 电子邮件地址 email地址"),
    (Kind.NAME, "name fullname studentname students nom nomcomplet nombrecompleto vollstandigername"),
    (Kind.NAME, "姓名 全名 氏名 이름 фио"),
    (Kind.FIRST, "firstname givenname forename first vorname prenom 名 имя"),
    (Kind.LAST, "lastname surname familyname last nachname nomdefamille cognome 姓 фамилия"),
    (Kind.HAND_IN, "handin"),
)
_HEADINGS = {heading: kind for kind, headings in _KNOWN for heading in headings.split()}
_ORDER = {heading: place for place, heading in enumerate(_HEADINGS)}
_PARTICIPANT = re.compile(
    r"(?:[^\d]+ |(?:partici|parteci|teilnehm|deelnem|uczest|участ|参[与加]|參與)[^\d]*)\d+", re.I
)


@dataclass(frozen=True)
class Column:
    kind: Kind
    places: tuple[int, ...]  # column indexes. A name may use several columns

    def of(self, row: Row) -> str:
        return " ".join(filter(None, (row[place] for place in self.places)))


def kind_of(heading: str) -> Kind | None:
    return _HEADINGS.get(key(heading[:100]))


def spellings(kind: Kind, value: str) -> set[str]:
    """Return the forms of this value that a submission's name may use.

    For example, "Ada King" may be "kingada", and an email address may appear without its domain.
    """
    if kind is Kind.EMAIL or "@" in value:
        return {key(value), key(value.partition("@")[0])} - {""}
    if kind is not Kind.NAME:
        return {key(value), key(re.sub(r"\W", "", value))} - {""}
    parts = [word.text for word in words(value)]
    return {joined(parts[at:] + parts[:at]) for at in range(min(len(parts), 6))}


def find_columns(
    header: Row | None, body: Sequence[Row], ids: Sequence[int], names: Sequence[int]
) -> list[Column]:
    """Return the columns that identify students. `ids` and `names` are the indexes that the options chose."""
    headings = header.cells if header else ()
    places = sorted(range(len(headings)), key=lambda at: _ORDER.get(key(headings[at]), 0))
    kinds = {at: kind for at in places if at not in (*ids, *names) and (kind := kind_of(headings[at]))}
    chosen = [Column(Kind.ID, (at,)) for at in ids]
    if names:
        chosen.append(Column(Kind.NAME, tuple(names)))
        kinds = {at: kind for at, kind in kinds.items() if kind not in (Kind.NAME, Kind.FIRST, Kind.LAST)}
    halves = [at for half in (Kind.FIRST, Kind.LAST) for at, kind in kinds.items() if kind is half]
    if len(halves) == 1:  # "Vorname" beside "Name", or "Prénom" beside "Nom"
        halves += [at for at, kind in kinds.items() if kind is Kind.NAME][:1]
    columns = [*chosen, *(Column(kind, (at,)) for at, kind in kinds.items() if at not in halves)]
    if halves:
        columns.append(Column(Kind.NAME, tuple(halves)))
    return [
        _refined(column, values) for column in columns if (values := [*filter(None, map(column.of, body))])
    ]


def _refined(column: Column, values: Sequence[str]) -> Column:
    """Correct a column's kind from its values.

    Moodle's "Identifier" column contains participants, and a "student" column may contain usernames.
    """
    if column == Column(Kind.ID, (0,)) and all(map(_PARTICIPANT.fullmatch, values)):
        return Column(Kind.PARTICIPANT, column.places)
    if column.kind is Kind.NAME and all(re.fullmatch(r"[a-z._-]+|\S*[\d@]\S*", value) for value in values):
        return Column(Kind.ID, column.places)
    return column
