"""From the written answers to a final mark."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from course.store.lab_copy import supplied_files
from grader.classroom.marking.guides import guide_to
from grader.classroom.marking.sheet import CHANGED

FORMATS = Path(__file__).parent.parent / "formats"
GRADE = ("grade", "class", "--out", "out", "--no-sandbox", "--day", 1)
HOSTILE = '=1+1;@x "quoted"\n- </blockquote></textarea><script>document.title="ran"</script><img src=x>'
HOSTILE += "\n| run | passed |\n|---|---|\n| a | 3 |\n| b | 9 |\nstudent|day|answer|points|max_points|comment"
ANSWERS = {"0042": "The openings were the same.", "bo": HOSTILE, "cy": None}
HEADER = "student,day,answer,points,max_points,comment\n"


@pytest.fixture
def full(course, tmp_path, write, notebook, all_right):
    """Hand in a class with right code, and return its score."""
    write(tmp_path / "class", {f"{name}/a.ipynb": notebook(written=text) for name, text in ANSWERS.items()})
    return all_right


def table(name):
    with Path("out", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def totals():
    return {row[0]: float(row[-1]) for row in table("gradebook.csv")[1:] if row[-1]}


def fill_in(name, marks, source="out/written.csv"):
    """Save a copy of the sheet with these points and comments, by student."""
    rows = table(Path(source).resolve())
    for row in rows:
        row[3], row[5] = marks.get(row[0], (row[3], row[5]))
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return "--marks", name


class ClassPage:
    def __init__(self, chromium, course):
        self.course, self.saves = course, 0
        self.page = chromium.new_page(viewport={"width": 360, "height": 700})
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(Path("out/index.html").resolve().as_uri())

    def row(self, student):
        return self.page.get_by_role("region", name=f"{student}, Day 1")

    def points(self, student):
        return self.row(student).get_by_label("Points")

    def state(self, student):
        return self.row(student).locator(".state").inner_text()

    def save(self):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Save written.csv").click()
        self.saves += 1
        download.value.save_as(name := f"saved-{self.saves}.csv")
        return "--marks", name

    def merge(self, *options):
        result = self.course(*GRADE, *options)
        assert result.code == 0, result.err
        self.page.reload()
        assert not self.errors
        return result.err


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
    marker = ClassPage(chromium, course)
    page, ada, bo = marker.page, marker.row("0042"), marker.row("bo")
    assert guide_to(lab).model[:40] in page.inner_text("main") and "A colleague" in page.inner_text(".guide")
    assert bo.locator("blockquote").text_content() == HOSTILE
    marker.points("0042").fill("4")
    assert "1 out of range" in page.get_by_role("status").inner_text()
    marker.points("0042").fill("2")
    marker.points("bo").fill("1")
    bo.get_by_label("Comment").fill(HOSTILE)
    place = bo.bounding_box()["y"]
    page.reload()
    assert page.get_by_role("status").inner_text() == "2 of 2 marked. 2 not saved."
    assert abs(bo.bounding_box()["y"] - place) < 2 < page.evaluate("scrollY")

    first = marker.save()
    assert marker.state("0042").startswith("Saved")
    marker.points("0042").fill("2,5")  # after the save, and before the merge
    marker.merge(*first)
    assert totals() == {"0042": full + 2, "bo": full + 1, "cy": full}
    assert marker.points("0042").input_value() == "2,5" and marker.state("bo") == "Merged."
    assert marker.state("0042") == "Typed, but not saved yet. The merged mark is 2."
    assert "2 points replaced by 2.5 points" in marker.merge(*marker.save(), *first)
    assert marker.state("0042") == "Merged." and f"{full + 2.5} of {full + 3} points" in feedback("0042")
    assert feedback("bo").count(" ".join(HOSTILE.split())) == 2  # the answer and the comment
    assert table(Path(marker.save()[1]).resolve()) == table("written.csv")
    assert table("written.csv")[2][2].startswith("'=1+1;'@x")
    assert bo.get_by_label("Comment").input_value() == HOSTILE and page.title() != "ran"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    write(tmp_path / "class", {"0042/a.ipynb": notebook(written="Something else.")})
    assert "changed since" in marker.merge()
    assert "changed since" in marker.merge(*marker.save())  # saving is not looking at the answer again
    ada.get_by_label("Keep this mark").check()
    assert "changed since" not in marker.merge(*marker.save()) and totals()["0042"] == full + 2.5


@pytest.mark.exhaustive
def test_the_page_never_drops_a_draft(course, full, chromium, tmp_path, write):
    roster = ("--roster", write(tmp_path, {"roster.csv": "id,hand-in\n0042,\nrob,\n"}) / "roster.csv")
    assert course(*GRADE, *roster).code == 0
    marker = ClassPage(chromium, course)
    saves = []
    for points in ("1", "3", "1", "2"):
        marker.points("0042").fill(points)
        saves += marker.save()
    marker.merge(*roster, *saves[6:], *saves[2:4])
    marker.merge(*roster, *saves)
    assert totals() == {"0042": full + 2} and marker.state("0042") == "Merged."

    for button, wanted in (("Use the merged mark", "0.5"), ("Keep my mark", "3")):
        marker.points("0042").fill("3")
        marker.merge(*roster, *fill_in("theirs.csv", {"0042": ("0.5" if wanted == "0.5" else "1", "")}))
        assert (
            "Another mark was merged" in marker.state("0042") and marker.points("0042").input_value() == "3"
        )
        marker.row("0042").get_by_role("button", name=button).click()
        marker.merge(*roster, *marker.save())
        assert totals() == {"0042": full + float(wanted)}
    marker.points("0042").fill("")
    assert "3 points replaced by no points" in marker.merge(*roster, *marker.save()) and not totals()

    marker.points("bo").fill("1.5")  # a submission that is nobody's yet
    write(tmp_path, {"roster.csv": "id,hand-in\n0042,\nrob,bo\n"})
    marker.merge(*roster)
    assert marker.points("rob").input_value() == "1.5"

    key = json.dumps(["nightrun-mark", f"{tmp_path}/out/index.html", "cy", "1"], separators=(",", ":"))
    draft = {"points": "1", "comment": "Old.", "stands": True, "answer": "", "served": '["",""]'}
    marker.page.evaluate("([key, text]) => localStorage.setItem(key, text)", [key, json.dumps(draft)])
    marker.page.reload()  # with a draft of release d98a36f
    marker.merge(*roster, *marker.save())
    assert "1 of 3 points.Old." in feedback("cy") and totals() == {"rob": full + 1.5}


def test_two_markers_change_their_own_copies(course, full):
    course(*GRADE)
    course(*GRADE, *(first := fill_in("all.csv", {"0042": ("1", ""), "bo": ("1", "")})))
    one, other = (
        fill_in("a.csv", {"0042": ("3", "")}),
        fill_in("b.csv", {"0042": ("1", "Why?"), "bo": ("", "")}),
    )
    rival = fill_in("c.csv", {"0042": ("2", "")})
    result = course(*GRADE, *one, *rival)
    assert result.code == 2 and all(
        x in result.err for x in ("3 points (a.csv, row 2)", "2 points (c.csv, row 2)")
    )
    said = course(*GRADE, *other, *one, *first).err
    assert "0042, Day 1: 1 point replaced by 3 points (a.csv, row 2)." in said
    assert "bo, Day 1: 1 point replaced by no points (b.csv, row 3)." in said
    assert totals() == {"0042": full + 3, "cy": full} and "Why?" in feedback("0042")
    assert "3 points (merged earlier)" in course(*GRADE, *rival).err


def test_a_sheet_without_versions_never_replaces_a_mark(course, full, tmp_path, write):
    write(tmp_path, {"one.csv": HEADER + "bo,1,,1,3,\n", "two.csv": HEADER + "bo,1,,2,3,\n"})
    assert course(*GRADE, "--marks", "one.csv").code == 0
    assert "conflict" in course(*GRADE, "--marks", "two.csv").err
    shutil.copy("two.csv", "out/written.csv")  # unless it is the folder's own, as release d98a36f wrote it
    assert course(*GRADE, "--marks", "one.csv").code == 0 and totals()["bo"] == full + 2


def test_a_mark_follows_its_submission(course, full, tmp_path, write):
    def settle(roster, *options):
        write(tmp_path, {"roster.csv": "id,hand-in\n0042,\n" + roster})
        result = course(*GRADE, "--roster", "roster.csv", *options)
        assert result.code == 0 and "no longer have a row" not in result.err
        return totals()

    settle("rob,\nbob,\n")
    sheet = fill_in("early.csv", {"bo": ("2", "Good.")})
    assert settle("rob,\nbob,\n", *sheet) == {}
    assert settle("rob,bo\nbob,\n") == {"rob": full + 2}
    later = fill_in("later.csv", {"rob": ("3", "Good.")})
    assert settle("rob,\nbob,bo\n", *later, *sheet) == {"bob": full + 3}
    assert "Good." in feedback("bob") and "Good." not in feedback("rob")


def test_a_column_that_was_sorted_alone_is_refused(course, full):
    course(*GRADE)
    rows = table("written.csv")
    rows[1][0], rows[2][0], rows[1][3] = rows[2][0], rows[1][0], "3"
    with open("sorted.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    assert course(*GRADE, "--marks", "sorted.csv").err.count("sort only one column") == 2


def test_merging_says_how_many_answers_were_marked(course, full):
    assert "Merged" not in course(*GRADE).err
    options = fill_in("mine.csv", {"0042": ("2", "Good."), "bo": ("1", "")})
    assert "Merged the marks for 2 written answers." in course(*GRADE, *options).err
    again = course(*GRADE, *options).err
    assert "no new marks" in again and "Merged" not in again


def test_a_sheet_filled_in_where_it_lies_outlasts_later_runs(course, full, tmp_path, write, notebook):
    said = course(*GRADE).err
    assert "not marked yet: 2 students.\n" in said and "`--checks-only`.\n    0042\n    bo\n" in said
    assert totals() == {"cy": full}
    sheet = Path("out/written.csv")
    sheet.write_text(sheet.read_text().replace("same.,,3,", "same.,2,3,Good."))
    for options in ((), ("--day", 2), ()):
        assert course(*GRADE[: 5 if options else 7], *options).code == 0
    assert totals()["0042"] == full + 2 and "Good." in feedback("0042")
    assert table("grades.csv")[1][2] == str(full)

    write(tmp_path / "class", {"0042/a.ipynb": notebook(written="Something else.")})
    assert re.search(r"changed since it was marked: 1 student.\n.*\n +0042", course(*GRADE).err)
    assert "0042" not in totals()
    assert "changed since" in course(*GRADE, "--marks", sheet).err
    sheet.write_text(sheet.read_text().replace(CHANGED, ""))
    assert "changed since" not in course(*GRADE).err and totals()["0042"] == full + 2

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
        "bo,1,,2,5,3,": "cells moved",
        "bo,9,,1,3,": "not a day",
        "eve,1,,1,3,": "not a student",
        "4.2E+11,1,,1,3,": "rounded",
        "bo,1,The openings were the same.,1,3,": "by 0042",
    }
    assert course(*GRADE).code == 0
    before = {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    write(tmp_path, {"marks.csv": HEADER + "\n".join(["cy,1,,1,3,", *rows])})
    result = course(*GRADE, "--marks", "marks.csv")
    assert result.code == 2 and before == {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    for number, (line, words) in enumerate(zip(result.err.splitlines(), rows.values(), strict=False), 3):
        assert f"row {number}:" in line and words in line
    assert len(result.err.splitlines()) == len(rows) + 1


@pytest.mark.parametrize("version", [1, 2])
def test_stored_marks_open_and_are_never_overwritten_unread(course, full, version):
    Path("out").mkdir()
    stored = Path(shutil.copy(FORMATS / f"grades-marks-{version}.json", "out/marks.json"))
    assert "changed" not in course(*GRADE).err and totals()["0042"] == full + 2.5
    assert "See me." in stored.read_text() and "Name the run too." in feedback("0042")
    for text, words in (
        (stored.read_text().replace('"version": 2', '"version": 3'), "newer"),
        ("{", "damaged"),
    ):
        stored.write_text(text)
        assert words in course(*GRADE).err and stored.read_text() == text
