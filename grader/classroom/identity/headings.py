"""Headings that say what a roster's column is. Columns under any others are judged by what they hold."""

from enum import Enum

from .words import key


class Kind(Enum):
    NAME = "name"
    ID = "id"
    EMAIL = "email"
    PARTICIPANT = "participant"  # "Participant 12" in Moodle's grading worksheet
    FIRST = "first"
    LAST = "last"
    HAND_IN = "hand-in"  # the instructor's own word on whose a hand-in is
    OTHER = "other"


# Where two columns match the hand-ins equally well, the earlier heading names the students.
_KNOWN = (
    (Kind.NAME, "student"),
    (Kind.ID, "studentid id username user login loginid sisloginid userid netid sisuserid idnumber"),
    (
        Kind.ID,
        "studentnumber studentno identifier integrationid 学号 學號 学籍番号 학번 matrikelnummer idnummer",
    ),
    (Kind.EMAIL, "email emailaddress mail"),
    (Kind.NAME, "name fullname studentname students 姓名 氏名 이름 фио"),
    (Kind.FIRST, "firstname givenname forename first vorname prenom 名 имя"),
    (Kind.LAST, "lastname surname familyname last nachname apellidos cognome 姓 фамилия"),
    (Kind.HAND_IN, "handin"),
    (Kind.OTHER, "section group team class status grade score points mark total notes comment comments"),
    (Kind.OTHER, "institution department major programme program year role phone lastaccess availability"),
    (
        Kind.OTHER,
        "rootaccount tutor teacher instructor advisor marker partner 序号 班级 性别 专业 成绩 gruppe",
    ),
)
_HEADINGS = {heading: kind for kind, headings in _KNOWN for heading in headings.split()}
_ORDER = {heading: place for place, heading in enumerate(_HEADINGS)}
_TOTALS = """pointspossible studenttest teststudent total totals subtotal grandtotal sum average classaverage
    overallaverage mean median count summe gesamt mittelwert durchschnitt moyenne totale promedio media totaal
    итого всего 合计 总计 合計 總計 平均 平均分 합계 평균"""


def kind_of(heading: str) -> Kind | None:
    return _HEADINGS.get(key(heading))


def precedence(heading: str) -> int:
    return _ORDER.get(key(heading), len(_ORDER))


def is_total(cell: str) -> bool:
    """Also the two rows that Canvas adds, which are no student's either."""
    return key(cell).rstrip("0123456789") in _TOTALS.split()
