"""What an upload of gradebook.csv does, by each platform's own rules for an import. No server is used.

The rules come from Canvas's lib/gradebook_importer.rb, Moodle's mod/assign/feedback/offline, and the help
pages of Moodle, Blackboard and Brightspace. Where those do not say, an empty cell is taken to erase a mark.
"""

import csv
import io
import re
from pathlib import Path

import pytest

GRADE = ("grade", "class", "--out", "out", "--no-sandbox", "--roster", "export.csv", "--day", 1)
# Each student's name, and the mark that the platform has before the upload.
CLASS = {
    "ada": ("Ada", "King", "4.00"),  # graded now, and marked
    "bo": ("Bo", "Doe", ""),  # graded now, with no written answer
    "cy": ("Cy", "Roe", "7.50"),  # her written answer is not marked yet
    "di": ("Di", "Fa", "9.00"),  # graded earlier, and not in this download
    "ed": ("Ed", "Li", ""),  # submitted nothing
    "fi": ("Fi", "Ng", "-1"),  # submitted a file that cannot be read
}


@pytest.fixture
def grade(course, tmp_path, write, notebook, all_right):
    work = {"ada/a.ipynb": notebook(), "bo/a.ipynb": notebook(written=None), "fi/a.pages": "x"}
    write(tmp_path / "class", work | {"cy/a.ipynb": notebook(written="Mine.")})

    def run(export, *options):
        csv.writer(text := io.StringIO()).writerows(export)
        write(tmp_path, {"export.csv": text.getvalue(), "marks.csv": "student,day,points\nada,1,2\n"})
        result = course(*GRADE, "--marks", "marks.csv", *options)
        assert result.code == 0, result.err
        return result.err

    return run


def people():
    return [(user, 500 + at, *about) for at, (user, about) in enumerate(CLASS.items())]


def canvas_export(worth, title="Day 1"):
    leading = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    return [
        [*leading, "Day 1 quiz (7)", f"{title} (8)", "Current Score"],
        [*[""] * 5, "Manual Posting", "", ""],
        ["    Points Possible", *[""] * 4, "5.00", f"{worth}.00", "(read only)"],
        *([f"{last}, {first}", n, "", user, "A", "3", mark, "80"] for user, n, first, last, mark in people()),
        ["Student, Test", 99, "", "f00", "A", "", "", ""],
    ]


def canvas_import(header, rows):
    """Students go by ID and assignments by the id in the heading. Every cell counts, an empty one too."""
    assert header[:2] == ["Student", "ID"] and header[4] == "Section"
    assert [x for x in header[5:] if not re.search("(Current|Final) (Score|Points|Grade)", x)] == [
        "Day 1 (8)"
    ]
    users = {str(number): user for user, number, *_ in people()}
    return {users[row[1]]: row[5] for row in rows if "Points Possible" not in row[0]}


def worksheet_export(worth):
    header = ["Identifier", "Full name", "Email address", "Grade", "Maximum Grade", "Last modified (grade)"]
    rows = (
        [f"Participant {n}", f"{first} {last}", f"{user}@example.edu", mark, f"{worth}.00", "-", "- Good."]
        for user, n, first, last, mark in people()
    )
    return [[*header, "Feedback comments"], *rows]


def worksheet_import(header, rows):
    """Columns go by heading. An empty grade is skipped, and a comment that differs is stored."""
    assert {"Identifier", "Grade", "Last modified (grade)"} <= set(header)
    records = [dict(zip(header, row, strict=True)) for row in rows]
    assert all(each.get("Feedback comments", "- Good.") == "- Good." for each in records)
    users = {f"Participant {number}": user for user, number, *_ in people()}
    return {users[each["Identifier"]]: each["Grade"] for each in records if each["Grade"]}


def moodle_export(worth):
    rows = ([first, last, f"{user}@example.edu", mark or "-", "1"] for user, _, first, last, mark in people())
    return [
        ["First name", "Last name", "Email address", "Assignment: Day 1 (Real)", "Course total (Real)"],
        *rows,
    ]


def moodle_import(header, rows):
    """The instructor maps the address and the assignment. A dash means no grade."""
    address, grade = header.index("Email address"), header.index("Assignment: Day 1 (Real)")
    return {row[address].partition("@")[0]: "" if row[grade] == "-" else row[grade] for row in rows}


def blackboard_export(worth):
    header = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]
    header += ["Total [Total Pts: up to 50 Score] |11", f"Day 1 [Total Pts: {worth} Score] |4711"]
    return [
        header,
        *([last, first, user, n, "", "Yes", "9", mark] for user, n, first, last, mark in people()),
    ]


def blackboard_import(header, rows):
    """Students go by username, and columns by id. A column with no id would become a new one, of text."""
    assert Path("out/gradebook.csv").read_text("utf-8-sig").startswith('"Last Name","')
    assert header[:4] == ["Last Name", "First Name", "Username", "Student ID"]
    assert [heading.rpartition("|")[2] for heading in header[4:]] == ["4711"]
    return {row[2]: row[4] for row in rows}


def brightspace_export(worth):
    item = f"Day 1 Points Grade <Numeric MaxPoints:{worth} Weight:10>"
    rows = ([f"#7000{n}", f"#{user}", last, first, mark, "#"] for user, n, first, last, mark in people())
    return [["OrgDefinedId", "Username", "Last Name", "First Name", item, "End-of-Line Indicator"], *rows]


def brightspace_import(header, rows):
    """Only ids and grade items may be there, and each row ends with the indicator."""
    assert [x.partition(" <")[0] for x in header] == [
        *("OrgDefinedId", "Username", "Day 1 Points Grade", "End-of-Line Indicator")
    ]
    assert {row[-1] for row in rows} == {"#"}
    return {row[1].removeprefix("#"): row[2] for row in rows}


def classroom_export(worth):
    top = [["Last Name", "First Name", "Email Address", "Day 1"], ["Date", "", "", "Sep 10, 2026"]]
    rows = ([last, first, f"{user}@example.edu", mark] for user, _, first, last, mark in people())
    return [*top, ["Points", "", "", worth], *rows]


def classroom_import(header, rows):
    """Google Classroom imports no file, so the instructor copies the column."""
    return {row[2].partition("@")[0]: row[header.index("Day 1")] for row in rows}


PLATFORMS = {
    "canvas": (canvas_export, canvas_import),
    "moodle's worksheet": (worksheet_export, worksheet_import),
    "moodle's gradebook": (moodle_export, moodle_import),
    "blackboard": (blackboard_export, blackboard_import),
    "brightspace": (brightspace_export, brightspace_import),
    "google classroom": (classroom_export, classroom_import),
}


@pytest.mark.parametrize("worth", [10, 100])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_an_upload_gives_the_right_percentage_and_changes_nothing_else(
    grade, table, all_right, lab, platform, worth
):
    export, upload = PLATFORMS[platform]
    full = all_right + lab.written_points
    said = grade(export(worth), *(["--out-of", worth] if platform == "moodle's gradebook" else []))
    header, *rows = table("out/gradebook.csv")
    before = {user: mark for user, (*_, mark) in CLASS.items()}
    after = before | upload(header, rows)
    for user, points in (("ada", all_right + 2), ("bo", all_right)):
        assert float(after.pop(user)) / worth == pytest.approx(points / full, abs=0.0005)
    assert after == {user: before[user] for user in ("cy", "di", "ed", "fi")}
    assert f"scaled from {full} points to {worth}" in said and re.search(r"ada.*: 4.00 to \d", said)
    said = said.replace("#", "")  # Brightspace's usernames have one
    assert re.search(
        r"not marked yet.*\n.*\n +cy\S*\n.*Nothing was submitted.*\n.*\n +ed\S*\n"
        r".*earlier mark.*\n.*\n +di.*\n +fi",
        said,
    )


def test_the_options_give_zeros_only_where_there_is_no_mark(grade, table):
    export = canvas_export(100)
    export[4][6] = "EX"
    said = grade(export, "--zero-missing", "--checks-only")
    assert [row[5] for row in table("out/gradebook.csv")[2:]] == ["100", "EX", "100", "9.00", "0", "-1"]
    assert re.search(r"excused: 1 student.\n.*\n +bo", said)


def test_no_mark_goes_into_an_assignment_of_unknown_worth(grade, table):
    assert "with `--out-of`.\n    ada" in grade(moodle_export(100))
    assert [row[3] for row in table("out/gradebook.csv")] == [row[3] for row in moodle_export(100)]


def test_a_class_that_matches_nobody_gets_no_zeros(grade, table):
    assert "--id-column" in grade([["id"], ["1001"], ["1002"]], "--zero-missing")
    assert table("out/gradebook.csv")[1:] == [["1001", "", ""], ["1002", "", ""]]


def test_grading_a_late_submission_alone_harms_no_mark(grade, table, tmp_path):
    grade(canvas_export(29))
    (tmp_path / "class/ada").rename(tmp_path / "on time")
    export = canvas_export(29)
    export[3][6] = ""
    said = grade(export, "--zero-missing")
    assert "this run did not find: ada, Day 1." in said and "changed since" not in said
    assert table("out/gradebook.csv")[2][5] == ""


def test_an_assignment_with_another_name(grade, course, table, all_right):
    assert "Canvas will offer to create it" in grade(canvas_export(58, "Day 1 draft"))
    assert [row[5] for row in table("out/gradebook.csv")[:4]] == ["Day 1", "29", "28", str(all_right)]
    grade(canvas_export(58, "Homework 3"), "--assignment", "homework 3")
    assert [row[5] for row in table("out/gradebook.csv")[:3]] == ["Homework 3 (8)", "58", "56"]
    assert "“Homework 3 (8)”" in course(*GRADE, "--assignment", "Homework 4").err
    Path("export.csv").write_text("Student,ID,Section,Day 1 (7),Lab: Day 1 (8)\nAda King,1,A,,\n")
    assert "could each be Day 1" in course(*GRADE).err


def test_a_total_is_final_only_if_every_day_is(grade, table):
    roster = [["Nr", "Name", "Quiz", "E-Mail"], [1, "King,  Ada", 7, "ada@x.org"], [2, "=Li", 8, "li@x.org"]]
    assert "not in gradebook.csv: 3 submissions" in grade(roster, "--day", 2)
    assert table("out/gradebook.csv") == [
        ["Name", "E-Mail", "Day 1", "Day 2", "Total"],
        ["King,  Ada", "ada@x.org", "28", "", ""],
        ["'=Li", "li@x.org", "", "", ""],
    ]
    grade(roster, "--day", 2, "--zero-missing")
    assert [row[2:] for row in table("out/gradebook.csv")[1:]] == [["28", "0", "28"], ["0", "0", "0"]]


def test_moodles_worksheet_in_another_language(course, tmp_path, write, notebook, table, all_right):
    header = ["ID", "Vollständiger Name", "Status", "Bewertung", "Bestwertung", "Zuletzt geändert"]
    status = "Submitted for grading - 2 hours 5 mins late"
    rows = [
        ",".join(header),
        'Teilnehmer/in12,Jo Doe,,"1,50","14,50",-',
        f'Teilnehmer/in13,Jo Doe,{status},,"14,50",-',
    ]
    work = {"class/Jo Doe_13_assignsubmission_file/a.ipynb": notebook(written=None)}
    write(tmp_path, {"export.csv": "\n".join(rows), **work})
    assert "download the worksheet again" in course(*GRADE, "--checks-only").err
    assert table("out/gradebook.csv") == [
        [*header, "Day 1", "Total"],
        ["Teilnehmer/in12", "Jo Doe", "", "1,50", "14,50", "-", "", ""],
        ["Teilnehmer/in13", "Jo Doe", status, "14,5", "14,50", "-", str(all_right), str(all_right)],
    ]
    assert "late, by 2 hours 5 mins" in table("out/grades.csv")[2][5]


@pytest.mark.parametrize("title", ["Day 5: Saying so is not passing", "Day 5: A claim is not a pass"])
def test_a_column_is_found_by_the_days_title_in_any_release(grade, title):
    grade(canvas_export(10, title), "--day", 5)
    assert f"{title} (8)" in Path("out/gradebook.csv").read_text(encoding="utf-8-sig").splitlines()[0]
