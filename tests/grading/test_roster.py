import pytest

from grader.classroom.files import Entry
from grader.classroom.layout import HandIn
from grader.classroom.roster import enrol
from nightrun.core.types import HarnessError

PLAIN = "name,id\nZoë Roy,zroy\nAl Bo,abo\n"


@pytest.fixture
def match(tmp_path):
    def run(roster, *students):
        (path := tmp_path / "roster.csv").write_bytes(roster.encode() if isinstance(roster, str) else roster)
        found, _ = enrol(path, [HandIn(name, [Entry((name,))], name=name) for name in students])
        return {each.student: (*(file.name for file in each.files), *each.notes) for each in found}

    return run


@pytest.mark.parametrize(
    "roster",
    [
        PLAIN,
        *(PLAIN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252", "mac_roman")),
        *(PLAIN.replace("\n", ending) for ending in ("\r\n", "\r", "\n,\n\n")),
        PLAIN.replace("name,id", "Full Name,STUDENT_ID"),
        f"Students\nSpring term, group 2\n\n{PLAIN}",
        "sep=;\n" + PLAIN.replace(",", ";"),
        PLAIN + PLAIN,
        "zroy\nabo\n",
    ],
    ids=repr,
)
def test_a_roster_is_read_however_it_was_saved(match, roster):
    assert match(roster, "ZRoy", "eve") == {
        "zroy": ("ZRoy",),
        "abo": (),
        "eve": ("eve", "Not on the roster."),
    }


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "cp1251", "gb18030"])
def test_the_hand_ins_settle_an_unknown_encoding(match, encoding):
    name = {"cp1251": "Зоя Рой", "gb18030": "王芳"}.get(encoding, "Zoë Roy")
    assert match(f"name\n{name}\n".encode(encoding), name) == {name: (name,)}


def test_the_platforms_own_exports(match):
    canvas = 'Student,ID,SIS Login ID\n    Points Possible,,\n"Roy, Zoë",12,zr\n"Bo, Al",13,ab\n'
    assert match(canvas, "royzoe") == {"Roy, Zoë": ("royzoe",), "Bo, Al": ()}
    moodle = "First name,Surname,Email address\nZoë,Roy,zr@example.org\n"
    assert match(moodle, "Zoë Roy") == {"Zoë Roy": ("Zoë Roy",)}
    assert match(moodle, "zr") == {"zr@example.org": ("zr",)}
    assert match("id\n42\n", "0042") == {"42": ("0042",)}


def test_a_doubtful_match_is_never_guessed(match):
    found = match("name,id\nAl Bo,1\nAl Bo,2\n", "Al Bo")
    assert found == {
        "Al Bo (1)": (),
        "Al Bo (2)": (),
        "Al Bo": ("Al Bo", "Matches several students on the roster."),
    }
    found = match("id\nal\n", "AL", "al")
    assert found["al"] == ("al",) and "another hand-in" in found["AL"][1]


@pytest.mark.parametrize(
    ("roster", "words"),
    [("", "no heading"), ("a,b\n1,2\n", "no heading"), ("id\n", "no students"), (b"PK\x03\x04", "as CSV")],
)
def test_a_roster_that_is_none_is_an_error(match, roster, words):
    with pytest.raises(HarnessError, match=words):
        match(roster, "ada")
