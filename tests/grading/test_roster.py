import io
import itertools

import openpyxl
import pytest

from grader.classroom import matching
from grader.classroom.files import Entry
from grader.classroom.identity.roster_file import RosterFile, read_roster
from grader.classroom.identity.submission import Submission
from grader.classroom.reading import tables
from nightrun.core.types import HarnessError

PLAIN = "name,id\nZoë Roy,zroy\nAl Bo,abo\n"


@pytest.fixture
def match(tmp_path):
    def run(roster, *students, **options):
        (path := tmp_path / "roster.csv").write_bytes(roster.encode() if isinstance(roster, str) else roster)
        submissions = [Submission(name, [Entry((name,))], name=name) for name in students]
        result = matching.match(read_roster(RosterFile(path, **options)), submissions)
        found = [*result.students, *result.unmatched]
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
        PLAIN.replace("name,id\n", "name,id,note\n").replace("abo", 'abo,"a|b|c\n|-|-|\n|1|2|\n|3|4|"'),
        PLAIN + "Total,2\n",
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
def test_the_encoding_can_be_named(match, encoding):
    name = {"cp1251": "Зоя Рой", "gb18030": "王芳"}.get(encoding, "Zoë Roy")
    assert match(f"name\n{name}\n".encode(encoding), name, encoding=encoding) == {name: (name,)}


def test_the_platforms_own_exports(match):
    canvas = 'Student,ID,SIS Login ID\n    Points Possible,,\n"Roy, Zoë",12,zr\n"Bo, Al",13,ab\n'
    assert match(canvas, "royzoe") == {"Roy, Zoë": ("royzoe",), "Bo, Al": ()}
    moodle = "First name,Surname,Email address\nZoë,Roy,zr@example.org\n"
    assert match(moodle, "Zoë Roy") == {"Zoë Roy": ("Zoë Roy",)}
    assert match(moodle, "zr") == {"zr@example.org": ("zr",)}
    assert match("id\n42\n", "0042") == {"42": ("0042",)}
    classroom = (
        'Last Name,First Name,Email Address,Day 1\nDate,,,"Sep 10, 2026"\nPoints,,,29\nRoy,Zoë,z@x.org,\n'
    )
    assert match(classroom, "day-01-two-windows - Zoë Roy") == {"Zoë Roy": ("day-01-two-windows - Zoë Roy",)}
    assert match("name\nRoy, Zoë\nBo, Al\n", "Zoë Roy") == {"Roy, Zoë": ("Zoë Roy",), "Bo, Al": ()}


def test_a_doubtful_match_is_never_guessed(match):
    found = match("name,id\nAl Bo,1\nAl Bo,2\n", "Al Bo")
    file, note = found.pop("Al Bo")
    assert (file, found) == ("Al Bo", {"Al Bo (1)": (), "Al Bo (2)": ()})
    assert "Matches several" in note and "Al Bo (1) or Al Bo (2)" in note and "`hand-in`" in note
    found = match("id\nal\n", "AL", "al")
    assert found["al"] == ("al",) and "Another submission" in found["AL"][1]


@pytest.mark.parametrize(
    ("roster", "words"),
    [
        ("", "no students"),
        ("Vardas,Naudotojas\nAda,ada\n", "“Vardas, Naudotojas”.*--id-column or --name-column"),
        ("id\n", "no students"),
        (b"PK\x03\x04", "as CSV"),
        ('name,id\n"Al,1\nBo,2\n', "never closed"),
        ("name,id\nAl,2.02E+11\n", "rounded"),
    ],
)
def test_a_roster_that_is_none_is_an_error(match, roster, words):
    with pytest.raises(HarnessError, match=words):
        match(roster, "ada")


@pytest.mark.parametrize(
    ("roster", "ids"),
    [
        ("序号,学号,姓名\n1,2021001,张三\n2,2021002,李四\n合计,,2\n".encode("gbk"), []),
        ("Eil.;Numeris;Vardas;Balas\n1;2021001;Ada;7\n2;2021002;Bo;9\n;;Iš viso;16\n", ["numeris"]),
        ("Kurssi:,Nightrun\nSukunimi,Etunimi,Numero\nKing,Ada,2021001\nDoe,Bo,2021002\n", ["Numero"]),
        ("id,score\n2021001,1\n2021002,2\nYhteensä,3\n", []),
        ("Ada King,2021001\nBo Doe,2021002\n", ["2"]),
        ("name,id\nSum,2021001\nname,id\nMean,2021002\nExported by the registry,\n", []),
    ],
    ids=range(6),
)
def test_columns_are_found_by_a_known_heading_or_by_the_option(match, roster, ids):
    assert match(roster, "2021002", "1", id_columns=ids) == {
        "2021001": (),
        "2021002": ("2021002",),
        "1": ("1", "Not on the roster."),
    }


@pytest.mark.parametrize("headings", ["Vorname,Nachname", "Prénom,Nom", "Etunimi,Sukunimi", "Name,Vorname"])
def test_a_name_in_two_columns(match, headings):
    names = headings.split(",") if "Etunimi" in headings else []
    roster = f"{headings},Nr\nAda,King,1001\nAda,Doe,1002\nBo,Li,1003\n"
    found = match(roster, "King Ada", "Bo", name_columns=names)
    assert [*found.values()][:3] == [("King Ada",), (), ()] and "Not on the roster" in found["Bo"][1]


def test_a_workbook_is_read_from_the_sheet_that_lists_the_class(match):
    book = openpyxl.Workbook()
    book.active.append(["Name of the course", "Nightrun"])
    sheet = book.create_sheet()
    for row in (["Class list"], ["id", "name"], [42, "Zoë Roy"], [43.0, "Al Bo"]):
        sheet.append(row)
    sheet["A3"].number_format = "0000"
    book.save(data := io.BytesIO())
    assert match(data.getvalue(), "0042") == {"0042": ("0042",), "43": ()}


def test_a_workbooks_empty_cells_count_towards_its_limit(match, monkeypatch):
    book = openpyxl.Workbook()
    for row in (["id"], ["ada"]):
        book.active.append(row)
    for row in range(3, 13):
        book.active.cell(row, 16384).number_format = "0.00"
    book.save(data := io.BytesIO())
    assert match(data.getvalue(), "ada") == {"ada": ("ada",)}
    monkeypatch.setattr(tables, "MAX_CELLS", 10_000)
    with pytest.raises(HarnessError, match="over 10,000 cells"):
        match(data.getvalue(), "ada")


def test_matching_reads_each_row_a_fixed_number_of_times(match, monkeypatch):
    def reads(size):
        names = [f"{a}x {b}y" for a, b in itertools.product("ABCDEFGHIJKLMNOPQRST", repeat=2)][:size]
        roster = "id,name,hand-in\n" + "".join(f"{2021000 + at},{x},h{at}\n" for at, x in enumerate(names))
        calls.clear()
        match(roster, *(name if at % 3 else f"{name}zz" for at, name in enumerate(names)))
        return len(calls)

    calls, cell = [], tables.Row.__getitem__
    monkeypatch.setattr(tables.Row, "__getitem__", lambda row, at: calls.append(at) or cell(row, at))
    assert reads(400) <= 11 * reads(40)


CLASS = "id,name,username\n2021001,Ada King,ada\n2021002,Li Bo,lb\n2021003,Li Bo Wen,lbw\n2021004,张三,zs\n"


@pytest.mark.parametrize(
    ("name", "row"),
    [
        *((name, 0) for name in ("KingAda2021001", "s2021001", "01 Ada King final v2", "ada_hw1 (2)")),
        *((name, 0) for name in ("2021001_Ada", "ada king 2026-03-01", "2021001 Ada Maria King")),
        ("Li Bo day1", 1),
        ("Li Bo Wen day1", 2),
        *((name, 3) for name in ("张三作业1", "2021004张三", "2021004_zhangsan")),
        *((name, None) for name in ("ada2", "ada_smith", "Ada King Smith", "张三丰", "2021001_Eve_Other")),
        *((name, None) for name in ("2021002_Ada King", "2021009_Ada King", "Ada King and Li Bo")),
    ],
)
def test_what_a_typed_name_settles(match, name, row):
    students = [*match(CLASS, name).values()][:4]
    assert students == [(name,) * (at == row) for at in range(4)]


def test_the_instructors_word_settles_a_doubt(match):
    found = match(
        "name,id,hand-in\nAl Bo,1,\nAl Bo,2,Al Bo\nCy Di,3,pair\nEd Fa,4,x; pair\n", "Al Bo", "pair"
    )
    assert [*found.values()] == [(), ("Al Bo",), ("pair",), ("pair",)]
