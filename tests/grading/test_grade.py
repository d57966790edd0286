"""`course grade` from end to end."""

import errno
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from grader.answers import starter_cell
from grader.checks import list_checks, run_checks
from grader.classroom import batch, files, results

pytestmark = pytest.mark.slow

NAME = "day-01-two-windows.ipynb"
FORMATS = Path(__file__).parent.parent / "formats"
SANDBOXED = ("grade", "class", "--out", "out", "--day", 1, "--timeout", 120)
GRADE = (*SANDBOXED, "--no-sandbox")


def doing(line):
    return f"import os, sys\ndef run_windows(ops, windows, steps):\n    {line}\n"


@pytest.mark.sandbox
def test_a_messy_class_is_graded_to_the_end(
    course, tmp_path, write, zipped, notebook, rows, lab, right, wrong
):
    full = sum(check.points for check in list_checks(lab))
    cases = {
        "clean": ({NAME: notebook()}, full, "graded", ""),
        "zipped": (
            {"w.zip": zipped({"w/x.ipynb.txt": notebook().decode().encode("utf-16")})},
            full,
            "graded",
            "",
        ),
        "magic": ({NAME: notebook(f"%%time\n{right}")}, full, "graded", "magics"),
        "partly": ({"windows.py": wrong}, full - 2, "graded", ""),
        "twice": ({NAME: notebook(wrong), "old.py": right}, full - 2, "graded", f"old.py would score {full}"),
        "blank": ({NAME: notebook(starter_cell(lab))}, 0, "graded", "Not attempted"),
        "torn": ({NAME: notebook()[:300]}, 0, "unreadable", "JSON is invalid"),
        "syntax": ({NAME: notebook(doing("for for"))}, 0, "unreadable", "Line 3"),
        "renamed": ({NAME: notebook(right.replace("def run_", "def my_"))}, 0, "unreadable", "my_windows"),
        "imports": ({"a.py": doing("import nightrun.windows")}, 0, "unreadable", "imports `nightrun`"),
        "borrows": ({"a.py": doing("helper()")}, 0, "crashed", "`helper`"),
        "spins": ({"a.py": doing("while True: pass")}, 0, "timeout", "still running"),
        "exits": ({"a.py": doing("os._exit(0)")}, 0, "crashed", "ends the whole program"),
        "floods": ({"a.py": doing("while True: print('x' * 5000)")}, 0, "crashed", "printed so much"),
        "pages": ({"day1.pages": "x"}, 0, "unreadable", "day1.pages is not a notebook"),
        "prose": ({"answer.txt": "See my email."}, 0, "unreadable", "answer.txt contains no answer"),
        "absent": ({}, 0, "missing", ""),
        "stranger": ({NAME: notebook()}, full, "graded", "Not on the roster"),
    }
    if sys.platform == "linux":
        cases["hungry"] = ({"a.py": doing("bytearray(8 << 30)")}, 0, "crashed", "out of memory")
    for student, (own, *_) in cases.items():
        write(tmp_path / "class" / student, own)
    write(tmp_path, {"roster.csv": "\n".join(["ID", *(name for name in cases if name != "stranger")])})

    assert course(*SANDBOXED, "--roster", "roster.csv").code == 0
    found = rows(tmp_path / "out")
    assert found.keys() == cases.keys()
    for student, (_, score, status, note) in cases.items():
        row = found[student]
        assert (student, row["score"], row["max_score"], row["status"]) == (
            student,
            str(score),
            str(full),
            status,
        )
        assert note in row["notes"] if note else not row["notes"]
    assert "Expected the marker OPEN" in (tmp_path / "out/feedback/partly.html").read_text()
    page = (tmp_path / "out/index.html").read_text()
    assert "In my own words." in page
    failing = page.partition("a step that was not verified is marked OPEN")[2].partition("</tr>")[0]
    assert ">partly<" in failing and ">twice<" in failing and ">clean<" not in failing
    assert ">blank<" in page.partition("Left the code blank")[2].partition("</tr>")[0]


def test_students_text_stays_text(course, tmp_path, write, notebook, rows):
    markup = "<script>alert(1)</script>"
    work = notebook(doing(f"print('{markup}'); raise ValueError('`{markup}`;=1+1')"), written=markup)
    write(tmp_path / "class", {f"=cmd|<img src=x>/{NAME}": work, "a b/x.pdf": "", "A-B/@x.pdf": ""})
    assert course(*GRADE).code == 0
    found = rows(tmp_path / "out")
    assert ";'=1+1" in found["'=cmd|<img src=x>"]["notes"] and found["A-B"]["notes"].startswith("'@x.pdf")
    pages = {path.name.lower(): path.read_text() for path in (tmp_path / "out").rglob("*.html")}
    assert len(pages) == 4 and "&lt;script&gt;" in pages["index.html"]
    assert not any(markup in page or "<img" in page for page in pages.values())
    assert {name for name, page in pages.items() if "<script" in page} == {"index.html"}
    assert pages["index.html"].count("<script") == 1  # its own
    for sheet in ("written.csv", "gradebook.csv"):
        assert "\n'=cmd|" in (tmp_path / "out" / sheet).read_text()


@pytest.fixture
def graded(course, tmp_path, write):
    """An output folder with earlier results, and a function that reads all of it."""
    write(tmp_path / "class", {"ada/x.pdf": "", "bo/x.pdf": ""})
    assert course(*GRADE).code == 0
    return lambda: {path: path.is_file() and path.read_bytes() for path in (tmp_path / "out").rglob("*")}


def test_an_interrupted_run_leaves_earlier_results_whole(course, graded, tmp_path, monkeypatch):
    def interrupt(grades):
        raise KeyboardInterrupt

    before = graded()
    (tmp_path / "class" / "cy").mkdir()
    monkeypatch.setattr(results, "spreadsheet", interrupt)  # every page is written by then
    assert course(*GRADE).code == 130
    assert graded() == before


def test_a_new_run_keeps_what_the_instructor_wrote(course, graded, tmp_path, write):
    out = write(tmp_path / "out", {"grades.csv": "my marks", "feedback/mine.html": "mine"})
    shutil.rmtree(tmp_path / "class" / "bo")
    assert "grades.edited-1.csv" in course(*GRADE).err
    assert (out / "grades.edited-1.csv").read_text() == "my marks"
    assert sorted(path.name for path in (out / "feedback").iterdir()) == ["ada.html", "mine.html"]


@pytest.mark.parametrize(
    ("record", "words"),
    [('{"format": "nightrun-grades", "version": 2}', "newer"), ('{"format": "ni', "damaged")],
)
def test_newer_or_torn_results_are_never_overwritten(course, graded, tmp_path, record, words):
    (tmp_path / "out" / "grades.json").write_text(record)
    before = graded()
    result = course(*GRADE)
    assert (result.code, graded()) == (2, before) and words in result.err


def test_the_first_format_still_opens(course, graded, tmp_path, rows):
    columns = list(rows(tmp_path / "out")["ada"])
    shutil.rmtree(tmp_path / "out")
    out = shutil.copytree(FORMATS / "grades-1", tmp_path / "out")
    assert list(rows(out)["generated-absent"]) == columns
    result = course(*GRADE)
    assert result.code == 0 and "edited" not in result.err


def test_the_seed_is_drawn_once_and_is_never_the_practice_seed(course, graded, tmp_path, monkeypatch):
    def seed(*options):
        result = course(*GRADE, *options)
        return json.loads((tmp_path / "out/grades.json").read_text())["seed"], result.err

    monkeypatch.delenv("NIGHTRUN_SEED")
    shutil.rmtree(tmp_path / "out")
    first = seed()[0]
    assert first == seed()[0] != 0
    assert seed("--seed", 7)[0] == seed()[0] == 7
    assert "students practise with" in seed("--seed", 0)[1]
    second, notice = seed()  # as in the results of an earlier release
    assert second not in (0, first) and "pass --seed 0" in notice


def test_without_a_sandbox_nothing_runs(course, tmp_path, write, right, monkeypatch):
    write(tmp_path / "class", {"ada/a.py": f"{right}\nopen({str(tmp_path / 'ran')!r}, 'w')"})
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    result = course(*SANDBOXED)
    assert result.code == 2 and "bubblewrap" in result.err and "--no-sandbox" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["class"]
    assert course(*GRADE).code == 0 and (tmp_path / "ran").exists()


@pytest.mark.exhaustive
def test_an_answer_that_empties_the_temporary_folder_costs_only_its_own_marks(
    course, tmp_path, write, rows, right, monkeypatch
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    empties = f"[shutil.rmtree(each, True) for each in glob.glob({str(scratch / '*')!r})]"
    work = {f"{name}/a.py": f"{right}\nNAME = {name!r}" for name in ("ada", "cy", "di")}
    write(tmp_path / "class", work | {"bo/a.py": "import glob, shutil\n" + doing(empties)})
    assert course(*GRADE, "--jobs", 2).code == 0
    found = rows(tmp_path / "out")
    assert [row["score"] == row["max_score"] for row in found.values()] == [True, False, True, True]
    assert "removed the grader's temporary folder" in found["bo"]["notes"]


def test_two_runs_do_not_share_a_folder(course, graded, tmp_path):
    with results.locked_folder(tmp_path / "out"):
        assert "Another run" in course(*GRADE).err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("nowhere", "--out", "out"), "does not exist"),
        (("class/ada", "--out", "out"), "no submissions"),
        (("class", "--out", "class"), "a separate folder"),
        (("class", "--out", "out", "--day", 99), "no Day 99"),
        (("class", "--out", "out", "--challenge", "3"), "no challenge called"),
        (("class", "--out", "out", "--encoding", "klingon"), "no encoding"),
        (("class", "--out", "out", "--groups", "team"), "Pass --roster"),
        (("class", "--out", "out", "--id-column", "nr"), "Pass --roster"),
        (("class", "--out", "out", "--out-of", 0), "above 0"),
        (("class", "--out", "out", "--timeout", 0), "above 0"),
        (("class", "--out", "out", "--roster", "none.csv"), "Cannot read the roster"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(course, tmp_path, arguments, words):
    (tmp_path / "class" / "ada").mkdir(parents=True)
    result = course("grade", *arguments)
    assert result.code == 2 and words in result.err and not (tmp_path / "out").exists()


@pytest.mark.exhaustive
def test_the_seed_reaches_the_checks(course, tmp_path, write, right, monkeypatch):
    def page(*arguments):
        course(*GRADE, *arguments)
        return (tmp_path / "out/feedback/ada.html").read_text()

    write(tmp_path / "class", {"ada/a.py": right.replace("{observation}", "")})
    chosen, default = page("--seed", 7), page()
    monkeypatch.setenv("NIGHTRUN_SEED", "7")
    assert page() == chosen != default


def test_a_full_disk_stops_the_run(course, graded, tmp_path, write, wrong, monkeypatch):
    before = graded()
    write(tmp_path / "class", {"ada/a.py": wrong})
    full = SimpleNamespace(f_blocks=1000, f_bavail=10, f_frsize=4096, f_files=0)
    monkeypatch.setattr(os, "statvfs", lambda path: full)
    result = course(*GRADE)
    assert (result.code, graded()) == (2, before) and "nearly full" in result.err


def test_a_full_disk_is_no_damaged_archive(course, graded, tmp_path, write, zipped, right, monkeypatch):
    def spool(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = graded()
    write(tmp_path / "class", {"ada/a.zip": zipped({"b.zip": zipped({"a.py": right})})})
    monkeypatch.setattr(files, "_spool", spool)
    result = course(*GRADE)
    assert (result.code, graded()) == (2, before) and "No space" in result.err


def test_a_machine_on_which_the_reference_fails_gives_no_marks(course, graded, tmp_path, write, right):
    before = graded()
    write(tmp_path / "class", {"ada/a.py": right})
    result = course(*GRADE, "--timeout", 0.001)
    assert (result.code, graded()) == (2, before) and "reference answer fails" in result.err


@pytest.mark.exhaustive
def test_a_passing_shortage_costs_nothing_and_a_pretended_one_stops_nothing(
    course, tmp_path, write, rows, right, monkeypatch
):
    full = doing(f"raise OSError({errno.ENOSPC}, {os.strerror(errno.ENOSPC)!r})")
    once = {right: full}
    monkeypatch.setattr(batch, "run_checks", lambda lab, x, *rest: run_checks(lab, once.pop(x, x), *rest))
    write(tmp_path / "class", {"ada/a.py": right, "bo/a.py": full})
    assert course(*GRADE).code == 0 and not once
    ada, bo = rows(tmp_path / "out").values()
    assert (ada["score"], bo["score"]) == (ada["max_score"], "0")
