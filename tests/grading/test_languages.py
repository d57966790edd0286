"""A class that submits notebooks in English and in Chinese, and notebooks from the earlier releases."""

import csv
import json
import subprocess
import sys
import tarfile
import zipfile
from functools import cache
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from course.building.build import student_notebook_text
from grader.classroom.choosing import choose
from grader.classroom.files import file_entry
from grader.classroom.gradescope.archive import course_files
from grader.classroom.marking.guides import guide_to
from grader.classroom.reading.written import wording_of, written_answer
from grader.classroom.reading.written_cells import first_line
from grader.documents import read_notebook
from grader.labs import all_labs
from grader.translation import languages, load_translation

DAYS = all_labs()
FIRST = DAYS[0]
RELEASES = ("9bb60f7", "d98a36f")
EDITIONS = ("en", "zh", *RELEASES)
ANSWER = "因为第二个窗口是空的。\n\n应该保存状态。"
RELEASED_PLACEHOLDER = "*Double-click here, and replace this line with your answer.*"
GRADE = ("grade", "class", "--out", "out", "--no-sandbox", "--day", 1)


@cache
def supplied(lab, edition):
    """Return the learner's notebook in a language, or from a release."""
    if edition not in RELEASES:
        return student_notebook_text(lab, load_translation(edition))
    with tarfile.open(Path(__file__).parents[1] / "released" / f"workspace-{edition}.tar.xz") as archive:
        name = next(name for name in archive.getnames() if name.endswith(f"notebooks/{lab.slug}.ipynb"))
        return archive.extractfile(name).read().decode()


def text(source):
    return nbformat.v4.new_markdown_cell(source)


def code(source):
    return nbformat.v4.new_code_cell(source)


def insert(offset, *new):
    return lambda cells, at: cells.__setitem__(slice(at + offset, at + offset), [x.copy() for x in new])


def append(offset, typed):
    return lambda cells, at: cells[at + offset].update(source=cells[at + offset].source + typed)


# What a student does around the cell for the written answer, and the answer that must be found.
PLACES = {
    "untouched": (lambda cells, at: None, ""),
    "emptied": (lambda cells, at: cells[at].update(source=""), ""),
    "deleted": (lambda cells, at: cells.pop(at), ""),
    "own cell": (lambda cells, at: cells[at].update(source=ANSWER), ANSWER),
    "after the placeholder": (append(0, ANSWER), ANSWER),
    "on the question's line": (append(-1, ANSWER), ANSWER),
    "under the question": (append(-1, f"\n{ANSWER}"), ANSWER),
    "new cell above": (insert(0, text(ANSWER)), ANSWER),
    "new cell below": (insert(1, text(ANSWER)), ANSWER),
    "code cell": (insert(1, code("lab.run()"), code(ANSWER)), ANSWER),
    "code cell that parses": (insert(1, code("因为窗口是空的")), "因为窗口是空的"),
    "code cell like a call": (insert(1, code("原因: harness没有状态(见上)")), "原因: harness没有状态(见上)"),
    "code with Chinese names": (insert(1, code("结果 = lab.run()"), code("结果"), code("print('好')")), ""),
}
LOSSES = {"nothing": (), "metadata": ("metadata",), "ids": ("id",), "both": ("metadata", "id")}


def submission(edition, place="own cell", lost="nothing", answer=None, lab=FIRST):
    book = nbformat.reader.reads(supplied(lab, edition))
    cells = {cell.id: cell for cell in book.cells}
    cells["answer"].source = answer or cells["answer"].source
    cells["explain"].source = (
        cells["explain"].metadata.get("nightrun", {}).get("given") or RELEASED_PLACEHOLDER
    )
    PLACES[place][0](book.cells, list(cells).index("explain"))
    for cell in book.cells:
        if "metadata" in LOSSES[lost]:
            cell.metadata = book.metadata = {}
        if "id" in LOSSES[lost]:
            del cell["id"]
            book.nbformat_minor = 4
    return json.dumps(book, ensure_ascii=False)


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize(
    "lab", [pytest.param(x, id=x.slug, marks=[] if x is FIRST else [pytest.mark.exhaustive]) for x in DAYS]
)
def test_the_written_answer_is_found_wherever_it_was_typed_and_nothing_else_is(lab, edition):
    found = {
        (place, lost): written_answer(lab, read_notebook(submission(edition, place, lost, lab=lab)))
        for place in PLACES
        for lost in LOSSES
    }
    assert found == {(place, lost): PLACES[place][1] for place, lost in found}


@pytest.mark.parametrize("language", languages())
@pytest.mark.parametrize("lab", DAYS, ids=lambda lab: lab.slug)
def test_every_cell_of_a_lesson_is_known_by_its_text_alone(lab, language):
    cells = read_notebook(supplied(lab, language)).cells
    starts = {first_line(cell.source) for cell in cells if "explain" not in cell.labels}
    assert starts - set(wording_of(lab).first_lines) == set()


def test_a_damaged_file_that_names_its_day_in_chinese_blames_no_other_day(tmp_path, write):
    write(tmp_path, {"第2天.ipynb": "{"})
    choices = choose([file_entry(tmp_path / "第2天.ipynb")], DAYS)
    assert [day for day, choice in choices.items() if choice.unreadable] == [2]


@pytest.mark.slow
def test_a_mixed_class_gets_the_same_points_and_its_sheets_keep_chinese(course, write, table, right, wrong):
    files = {
        "Ada/day 1.ipynb": submission("en", answer=right),
        "Bo/day 1.ipynb": submission("en", "untouched", answer=wrong),
        "张三/第 1 天 - 副本.ipynb": submission("zh", "code cell", "both", answer=right),
        "李四_第1天.ipynb": submission("zh", "untouched", "both", answer=wrong),
    }
    write(Path("class"), files)
    Path("名单.csv").write_text(
        "姓名,第 1 天：第二个窗口为什么从头再来\nAda,\nBo,\n张三,\n李四,\n", encoding="utf-8"
    )
    grade = (*GRADE, "--roster", "名单.csv", "--lang", "zh")
    assert course(*grade).code == 0
    scores = {row[0]: int(row[2]) for row in table("out/grades.csv")[1:]}
    assert scores["张三"] == scores["Ada"] > scores["李四"] == scores["Bo"] > 0
    sheet = table("out/written.csv")
    assert {row[0]: row[2] for row in sheet[1:]} == {"Ada": ANSWER, "张三": ANSWER, "Bo": "", "李四": ""}

    for row in sheet:
        if row[0] == "张三":
            row[3], row[5] = "2", "证据不够，请引用一次运行。"
    with open("评分.csv", "w", encoding="gbk", newline="") as file:  # as Excel saves it in China
        csv.writer(file).writerows(sheet)
    assert course(*grade, "--marks", "评分.csv").code == 0
    heading, *marks = table("out/gradebook.csv")
    assert heading[:2] == ["姓名", "第 1 天：第二个窗口为什么从头再来"]
    final = {"Ada": "", "张三": str(scores["Ada"] + 2), "Bo": str(scores["Bo"]), "李四": str(scores["Bo"])}
    assert {row[0]: row[1] for row in marks} == final
    feedback = Path("out/feedback/张三.html").read_text(encoding="utf-8")
    assert all(part in feedback for part in (ANSWER, "证据不够，请引用一次运行。", "第 1 天 - 副本.ipynb"))


def test_lang_changes_only_the_question_and_the_guide(course, write, all_right):
    write(Path("class"), {"张三/a.ipynb": submission("zh"), "ada/a.ipynb": submission("en")})

    def results(*options):
        assert course(*GRADE, *options).code == 0
        page = BeautifulSoup(Path("out/index.html").read_text(encoding="utf-8"), "html.parser")
        guide = [part.extract() for part in page.select(".guide p, .guide ol")]
        return guide, [str(page), *(path.read_bytes() for path in sorted(Path("out").glob("*.csv")))]

    (english, rest), (chinese, same) = results(), results("--lang", "zh")
    assert rest == same
    assert [part.get("lang") for part in english + chinese] == [None] * 3 + ["zh"] * 3
    assert english[0].text.startswith("A colleague") and chinese[0].text.startswith("同事")


@pytest.mark.parametrize("lab", DAYS, ids=lambda lab: lab.slug)
def test_all_of_a_guide_is_translated(lab):
    english, chinese = (
        [guide.question, *guide.points, guide.model]
        for guide in (guide_to(lab), guide_to(lab, load_translation("zh")))
    )
    assert len(english) == len(chinese) and set(english).isdisjoint(chinese) and "**" not in chinese[0]


@pytest.mark.parametrize("command", [GRADE, ("nbgrader", "out")], ids=["grade", "nbgrader"])
def test_an_unknown_language_is_refused_before_anything_is_written(course, command):
    refused = course(*command, "--lang", "xx")
    assert refused.code == 2 and "zh (简体中文)" in refused.err and not Path("out").exists()


def run_nbgrader(*arguments):
    done = subprocess.run([sys.executable, "-m", "nbgrader", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("language", ["en", "zh"])
def test_nbgraders_steps_find_the_same_written_answer(course, language):
    from grader.classroom.nbgrader_cells import gather_written_answer, restore

    assert course("nbgrader", ".", "--day", 1, "--lang", language).code == 0
    run_nbgrader("generate_assignment", FIRST.name)
    released = nbformat.read(f"release/{FIRST.name}/{FIRST.name}.ipynb", 4).cells
    blank = next(cell.source for cell in released if cell.id == "explain")
    assert blank in supplied(FIRST, language)

    def found(*case):
        cells = nbformat.reader.reads(submission(*case)).cells
        restore(cells, released)
        gather_written_answer(cells, released, Path(), FIRST.name)
        (at,) = (at for at, cell in enumerate(cells) if cell.metadata.get("tags") == ["explain"])
        return cells[at - 2].source, cells[at].source

    cases = [(edition, place, lost) for edition in EDITIONS for place in PLACES for lost in LOSSES]
    assert {x: found(*x) for x in cases} == {x: ("lab.quiz()", PLACES[x[1]][1] or blank) for x in cases}

    asked = next(cell for cell in released if "nightrun" in cell.metadata)
    asked.source += " Your instructor added this."
    assert released.index(asked) + 1 == [cell.id for cell in released].index("explain")
    gather_written_answer(cells := nbformat.from_dict(released), released, Path(), FIRST.name)
    assert [cell.source for cell in cells if cell.id == "explain"] == [blank]


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.sandbox
@pytest.mark.parametrize("language", ["en", "zh"])
def test_an_nbgrader_course_in_either_language_grades_a_mixed_class(
    course, write, rows, monkeypatch, tmp_path, right, wrong, language
):
    from nbgrader.api import Gradebook

    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    students = {
        "ada": ("en", "own cell", "nothing", right),
        "bo": ("en", "untouched", "nothing", wrong),
        "张三": ("zh", "code cell that parses", "both", right),
        "李四": ("zh", "untouched", "nothing", wrong),
        "王五": ("zh", "untouched", "both", wrong),
    }
    assert course("nbgrader", ".", "--day", 1, "--lang", language).code == 0
    guide = Path("marking", f"{FIRST.name}.md").read_text(encoding="utf-8")
    assert guide_to(FIRST, load_translation(language)).model in guide
    assert ("Marking guide" in guide) == (language == "en")
    name = f"{FIRST.name}/{FIRST.name}.ipynb"
    write(Path("submitted"), {f"{student}/{name}": submission(*case) for student, case in students.items()})
    run_nbgrader("generate_assignment", FIRST.name)
    assert ('"id": "contract"' in Path("release", name).read_text(encoding="utf-8")) == (language == "zh")
    run_nbgrader("autograde", FIRST.name)

    assert course("grade", ".", "--out", "out", "--day", 1).code == 0
    ours = {student: int(row["score"]) for student, row in rows(Path("out")).items()}
    assert ours["张三"] == ours["ada"] > ours["李四"] == ours["王五"] == ours["bo"] > 0
    with Gradebook("sqlite:///gradebook.db", "nightrun") as book:
        assert {x: book.find_submission(FIRST.name, x).score for x in students} == ours
        to_mark = {x for x in students if book.find_submission(FIRST.name, x).needs_manual_grade}
    assert to_mark == {"ada", "张三"}


def test_gradescopes_copy_of_the_grader_reads_chinese_and_hides_the_guides(course, write):
    assert course("gradescope", "a.zip", "--day", 1).code == 0
    with zipfile.ZipFile("a.zip") as archive:
        archive.extractall("source")
    write(
        Path(), {"a.ipynb": submission("zh", "untouched", "both"), "b.ipynb": submission("zh", lost="both")}
    )
    script = """
import json, pathlib, grader.labs as labs
from grader.classroom import choosing, files
assert labs.data_root() == pathlib.Path.cwd()
paths = (pathlib.Path("../..", name) for name in ("a.ipynb", "b.ipynb"))
print(json.dumps([choosing.choose([files.file_entry(x)], labs.every_lab())[1].written for x in paths]))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd="source/course")
    assert json.loads(output) == ["", ANSWER]
    guide = guide_to(FIRST, load_translation("zh")).points[0].encode()
    assert not any(guide in path.read_bytes() for _, path in course_files())
