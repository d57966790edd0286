"""From the written answers to a final mark."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from course.commands import grade
from course.store.lab_copy import supplied_files
from grader.checks import run_checks
from grader.classroom.marking.guides import guide_to
from grader.classroom.marking.sheet import CHANGED

FORMATS = Path(__file__).parent.parent / "formats"
GRADE = ("grade", "class", "--out", "out", "--day", 1)
HOSTILE = '=1+1;@x "quoted"\n- </blockquote></textarea><script>document.title="ran"</script><img src=x>'
ANSWERS = {"0042": "The openings were the same.", "bo": HOSTILE, "cy": None}
HEADER = "student,day,answer,points,max_points,comment\n"


@pytest.fixture(scope="module")
def report(lab, right):
    return run_checks(lab, right, timeout=120)


@pytest.fixture
def full(course, tmp_path, write, notebook, report, no_sandbox, monkeypatch):
    """Hands in a class with the same right code, which is checked once, and gives its score."""
    monkeypatch.setattr(grade, "check_all", lambda answers, *_: dict.fromkeys(answers, report))
    write(tmp_path / "class", {f"{name}/a.ipynb": notebook(written=text) for name, text in ANSWERS.items()})
    return report.score


def table(name):
    with Path("out", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def totals():
    return {row[0]: float(row[-1]) for row in table("gradebook.csv")[1:]}


def feedback(student):
    page = BeautifulSoup(Path(f"out/feedback/{student}.html").read_text(), "html.parser")
    return " ".join(page.get_text().split())


def test_every_day_has_a_guide_that_learners_do_not_get(labs):
    for lab in labs:
        guide = guide_to(lab)
        assert len(guide.points) == lab.written_points and len(guide.model) > 200
        assert "sentences" in guide.question and "Explain why" not in guide.question
        assert not any("marking" in name for name in supplied_files(lab, {}))


def test_marking_in_a_browser(course, full, chromium, tmp_path, write, notebook, lab):
    assert course(*GRADE).code == 0
    page = chromium.new_page(viewport={"width": 360, "height": 700})
    page.goto((tmp_path / "out/index.html").as_uri())
    ada, bo = (page.get_by_role("region", name=f"{name}, Day 1") for name in ("0042", "bo"))

    def merge():
        with page.expect_download() as download:
            page.get_by_role("button", name="Save written.csv").click()
        download.value.save_as(tmp_path / "saved.csv")
        result = course(*GRADE, "--marks", "saved.csv")
        assert result.code == 0
        page.reload()
        return result.err

    assert guide_to(lab).model[:40] in page.inner_text("main") and "A colleague" in page.inner_text(".guide")
    assert bo.locator("blockquote").text_content() == HOSTILE
    ada.get_by_label("Points").fill("4")
    assert "1 out of range" in page.get_by_role("status").inner_text()
    ada.get_by_label("Points").fill("2,5")
    bo.get_by_label("Points").fill("1")
    bo.get_by_label("Comment").fill(HOSTILE)
    page.reload()
    assert page.get_by_role("status").inner_text() == "2 of 2 marked."
    assert "changed" not in merge()
    assert totals() == {"0042": full + 2.5, "bo": full + 1, "cy": full}
    assert f"{full + 2.5} of {full + 3} points" in feedback("0042")
    assert feedback("bo").count(" ".join(HOSTILE.split())) == 2  # the answer and the comment
    assert list(csv.reader(io.StringIO(Path("saved.csv").read_text("utf-8-sig")))) == table("written.csv")
    assert table("written.csv")[2][2].startswith("'=1+1;'@x")
    assert bo.get_by_label("Comment").input_value() == HOSTILE and page.title() != "ran"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    write(tmp_path / "class", {"0042/a.ipynb": notebook(written="Something else.")})
    assert "changed since" in course(*GRADE).err
    page.reload()
    assert "changed since" in merge()  # saving the sheet is not looking at the answer again
    ada.get_by_label("The mark still stands").check()
    assert "changed since" not in merge() and totals()["0042"] == full + 2.5


def test_a_sheet_filled_in_where_it_lies_outlasts_later_runs(course, full, tmp_path, write, notebook):
    assert "without 2 unmarked" in course(*GRADE).out
    sheet = Path("out/written.csv")
    sheet.write_text(sheet.read_text().replace("same.,,3,", "same.,2,3,Good."))
    for options in ((), ("--day", 2), ()):
        assert course(*GRADE[: 4 if options else 6], *options).code == 0
    assert totals()["0042"] == full + 2 and "Good." in feedback("0042")
    assert table("grades.csv")[1][2] == str(full)

    write(tmp_path / "class", {"0042/a.ipynb": notebook(written="Something else.")})
    assert "0042, Day 1" in course(*GRADE).err and totals()["0042"] == full + 2
    assert "changed since" in course(*GRADE, "--marks", sheet).err
    sheet.write_text(sheet.read_text().replace(CHANGED, ""))
    assert "changed since" not in course(*GRADE).err

    shutil.rmtree("class/0042")
    assert (
        "no longer have a row: 0042" in course(*GRADE).err and "Good." in Path("out/marks.json").read_text()
    )


@pytest.mark.parametrize(
    "sheet",
    [
        (HEADER + "0042,1,,2.5,3,Très bien\nbo,1,,,3,\nTotal,2,,2.5,6,\n").encode("cp1252"),
        'Marks\n\nStudent;Day;Points;Comment\n42;1.0;"2,5";Très bien\n;;2,5;\n'.encode("utf-16"),
        "comment\tpoints\tday\tstudent\nTrès bien\t2.5/3\tDay 1\t'0042\n",
    ],
    ids=range(3),
)
def test_a_sheet_is_read_however_it_was_saved(course, full, tmp_path, write, sheet):
    write(tmp_path, {"mine.csv": sheet, "theirs.csv": HEADER + "0042,1,,,3,\nBO,1,,1,3,\n"})
    assert course(*GRADE, "--marks", "mine.csv", "--marks", "theirs.csv").code == 0
    assert totals() == {"0042": full + 2.5, "bo": full + 1, "cy": full} and "Très bien" in feedback("0042")


def test_each_bad_row_is_named_and_nothing_changes(course, full, tmp_path, write):
    rows = {
        "bo,1,,3.5,3,": "from 0 to 3",
        "bo,1,,-1,3,": "from 0 to 3",
        "bo,1,,nan,3,": "from 0 to 3",
        "bo,1,,2,5,3,": "shifted",
        "bo,9,,1,3,": "not a day",
        "eve,1,,1,3,": "not one student",
        "4.2E+11,1,,1,3,": "rounded",
        "bo,1,The openings were the same.,1,3,": "by 0042",
        "cy,1,,2,3,": "row 2 gives cy another mark",
    }
    assert course(*GRADE).code == 0
    before = {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    write(tmp_path, {"marks.csv": HEADER + "\n".join(["cy,1,,1,3,", *rows])})
    result = course(*GRADE, "--marks", "marks.csv")
    assert result.code == 2 and before == {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    for number, (line, words) in enumerate(zip(result.err.splitlines(), rows.values(), strict=False), 3):
        assert f"row {number}:" in line and words in line
    assert len(result.err.splitlines()) == len(rows) + 1


def test_stored_marks_open_and_are_never_overwritten_unread(course, full):
    Path("out").mkdir()
    stored = Path(shutil.copy(FORMATS / "grades-marks-1.json", "out/marks.json"))
    assert "changed" not in course(*GRADE).err and totals()["0042"] == full + 2.5
    for text, words in (
        (stored.read_text().replace('"version": 1', '"version": 2'), "newer"),
        ("{", "damaged"),
    ):
        stored.write_text(text)
        assert words in course(*GRADE).err and stored.read_text() == text


def test_the_gradebook_keeps_the_rosters_own_columns(course, full, tmp_path, write):
    roster = 'Nr;Matrikel;Name;Quiz;E-Mail\n1;0042;"King,  Ada";7;a@example.edu\n2;0043;=Li;8;l@example.edu\n'
    write(tmp_path, {"roster.csv": roster})
    assert "not in gradebook.csv: 2 hand-ins" in course(*GRADE, "--day", 2, "--roster", "roster.csv").err
    assert table("gradebook.csv") == [
        ["Matrikel", "Name", "E-Mail", "Day 1", "Day 2", "Total"],
        ["0042", "King,  Ada", "a@example.edu", str(full), "0", str(full)],
        ["0043", "'=Li", "l@example.edu", "0", "0", "0"],
    ]


def test_the_gradebook_for_canvas(course, full, tmp_path, write):
    leading = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    export = [
        ",".join([*leading, "Day 1 quiz (7)", "Nightrun Day 1 (8)", "Current Score"]),
        ",,,,,Manual Posting,,",
        "    Points Possible,,,,,5,29,(read only)",
        *('"King, Ada",11,0042,ak,A,4,,80', '"Doe, Bo",12,,bo,A,,,', '"Li, Cy",13,,x1,A,,,'),
        '"Student, Test",99,,f00,A,,,',
    ]
    write(tmp_path, {"roster.csv": "\n".join(export)})
    assert course(*GRADE, "--roster", "roster.csv").code == 0
    assert table("gradebook.csv") == [
        [*leading, "Nightrun Day 1 (8)", "Total (Final Points)"],
        ["    Points Possible", "", "", "", "", str(full + 3), str(full + 3)],
        ["King, Ada", "11", "0042", "ak", "A", str(full), str(full)],
        ["Doe, Bo", "12", "", "bo", "A", str(full), str(full)],
        ["Li, Cy", "13", "", "x1", "A", "", ""],  # the hand-in "cy" may be hers
    ]


@pytest.mark.parametrize(
    ("headings", "word", "mark"),
    [
        ("Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade)", "Participant ", "."),
        ("ID,Vollständiger Name,Status,Bewertung,Bestwertung,Zuletzt geändert", "Teilnehmer/in", ","),
    ],
)
def test_the_gradebook_for_moodle(course, full, tmp_path, write, notebook, headings, word, mark):
    status, most = "Submitted for grading - 2 hours 5 mins late", f"{(full + 3) / 2:.2f}".replace(".", mark)
    rows = [f'{word}12,Jo Doe,No submission,,"{most}",-', f'{word}13,Jo Doe,{status},,"{most}",-']
    write(
        tmp_path,
        {"roster.csv": "\n".join([headings, *rows]), "m/Jo Doe_13_assignsubmission_file/a.ipynb": notebook()},
    )
    assert "scaled" in course("grade", "m", *GRADE[2:], "--roster", "roster.csv").err
    assert table("gradebook.csv") == [
        [*headings.split(","), "Day 1", "Total"],
        [f"{word}12", "Jo Doe", "No submission", "0", most, "-", "0", "0"],
        [f"{word}13", "Jo Doe", status, f"{full / 2:g}".replace(".", mark), most, "-", str(full), str(full)],
    ]
    assert "late, by 2 hours 5 mins" in table("grades.csv")[2][5]
