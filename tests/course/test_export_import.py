"""Moving work between workspaces with `course export` and `course import`."""

import json
import tarfile
from pathlib import Path

import pytest

from course.store.history import History, Origin
from course.workspace import Workspace
from grader.answers import reference_cell
from grader.labs import find_lab

TESTS = Path(__file__).parents[1]
SAMPLE = TESTS / "formats" / "work-1.json"


def work_file(path, labs):
    path.write_text(json.dumps({"format": "nightrun-work", "version": 1, "labs": labs}))
    return path


def history(texts, current=None):
    made = History()
    for text in texts:
        made.add(text, Origin.RUN)
    made.current = made.number_of(current)
    return made


@pytest.mark.parametrize(
    ("mine", "unrun", "theirs", "current"),
    [
        (("", None), "", ("ab", "b"), "b"),  # nothing is here
        (("a", None), "", ("a", "a"), "a"),  # the day was started over
        (("a", "a"), "", ("ab", "b"), "b"),  # the file continues this work
        (("a", "a"), "", ("b", "b"), "a"),  # the two are unrelated
        (("ac", "c"), "", ("ab", "b"), "c"),  # both have moved on
        (("ab", "b"), "", ("a", "a"), "b"),  # the file is older
        (("ab", "a"), "", ("ab", "b"), "a"),  # the learner has gone back since the last import
        (("ac", "a"), "c", ("ab", "b"), "a"),  # the notebook has an edit that was not run
        (("a", "a"), "", ("ab", None), "a"),  # the file's day was started over
    ],
)
def test_the_merge_rule(mine, unrun, theirs, current):
    merged = history(*mine)
    for _ in range(2):
        merged.merge(history(*theirs), unrun)
        assert [version.text for version in merged.versions] == list(dict.fromkeys(mine[0] + theirs[0]))
        assert merged.current_text == current


def test_work_moves_to_another_workspace_and_back(
    course, workspace, lab, answer, passed, save_cell, tmp_path, monkeypatch
):
    for text in ("def run_windws(:", answer):
        workspace.save_answer(lab, text)
    workspace.record_check(lab, answer, passed)
    save_cell("Because 因为.", "explain")
    course("hint", 1)
    assert "1 lab" in course("export", tmp_path / "work.json").out

    other = Workspace.create(tmp_path / "other")
    monkeypatch.chdir(other.root)
    assert "Version 2 passes the checks" in course("import", tmp_path / "work.json").out
    assert other.work(lab) == workspace.work(lab)
    assert other.answer(lab) == other.answers_for(find_lab(2))[1] == answer
    assert other.saved_cell(lab) == answer.rstrip() and "Because 因为." in other.notebook(lab).read_text()
    assert "Day 1: nothing new" in course("import", tmp_path / "work.json").out

    other.save_answer(lab, "continued = 1")
    assert course("export", tmp_path / "work.json").code == 0
    monkeypatch.chdir(workspace.root)
    assert "Version 3 is current" in course("import", tmp_path / "work.json").out
    assert (workspace.answer(lab), workspace.progress(lab).passed) == ("continued = 1", answer)


def test_the_sample_opens_and_its_false_pass_is_not_believed(course, workspace, lab, tmp_path):
    sample = json.loads(SAMPLE.read_text())["labs"]
    sample["day-08-unknown"] = sample[lab.slug]
    result = course("import", work_file(tmp_path / "in.json", sample))
    assert result.code == 0 and "says that version 1 passed, but here it gets" in result.out
    assert workspace.progress(lab).passed is None and workspace.answer(lab).endswith("return 3\n")
    assert workspace.progress(find_lab("guard")).hints == 1

    course("export", tmp_path / "out.json")
    exported = json.loads((tmp_path / "out.json").read_text())["labs"]
    assert exported["day-08-unknown"]["answer"] == sample[lab.slug]["answer"]
    assert exported[lab.slug]["answer"] == sample[lab.slug]["answer"] | {"passed": None}
    for name in ("hints", "goals", "quiz", "mysteries"):
        assert exported[lab.slug][name] == sample[lab.slug][name]


def test_an_import_replaces_no_work_and_says_how_to_use_the_files(course, workspace, lab, save_cell):
    save_cell("never_run = 1")
    save_cell("Mine.", "explain")
    before = workspace.notebook(lab).read_bytes()
    shown = course("import", SAMPLE).out
    assert "`course history 1 --restore 4`" in shown and "`course history 1 --written --restore 2`" in shown
    assert workspace.notebook(lab).read_bytes() == before


def test_an_answer_that_was_only_saved_is_exported_as_current(course, lab, save_cell, tmp_path):
    save_cell("never_run = 1")
    course("export", tmp_path / "work.json")
    assert json.loads((tmp_path / "work.json").read_text())["labs"][lab.slug]["answer"]["current"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.exhaustive_except("utf-8-sig")
def test_a_downloaded_notebook_is_imported_under_any_name(
    course, workspace, lab, save_cell, tmp_path, encoding
):
    page = Workspace.create(tmp_path / "page")
    assert "no answer in it yet" in course("import", page.notebook(lab)).err
    save_cell("def run_windws(): 'é'", workspace=page)
    save_cell("Because 因为.", "explain", workspace=page)
    (tmp_path / "download (1).json").write_text(page.notebook(lab).read_text(), encoding)
    assert course("import", tmp_path / "download (1).json").code == 0
    assert workspace.answer(lab) == workspace.saved_cell(lab) == "def run_windws(): 'é'"
    assert workspace.work(lab).explanation.current_text == "Because 因为."
    assert list(workspace.all_work()) == [lab.slug]


def test_a_script_goes_to_the_lab_whose_function_it_defines(course, workspace, tmp_path):
    (tmp_path / "mine.py").write_text(reference_cell(find_lab(3)))
    course("import", tmp_path / "mine.py")
    assert list(workspace.all_work()) == [find_lab(3).slug]


def test_the_old_imports_of_a_notebook_and_of_a_work_file_are_rewritten(course, workspace, tmp_path):
    second, third = find_lab(2), find_lab(3)
    with tarfile.open(TESTS / "released" / "workspace-9bb60f7.tar.xz") as archive:
        member = next(each for each in archive if each.name.endswith(f"{second.slug}.ipynb"))
        (tmp_path / "old.ipynb").write_bytes(archive.extractfile(member).read())
    course("import", tmp_path / "old.ipynb")
    assert course("check", 2).code == 0

    old = {"answer": {"versions": [{"text": "from harness.notes import x"}], "current": 1}}
    course("import", work_file(tmp_path / "old.json", {third.slug: old}))
    assert workspace.answer_file(third).read_text() == "from harness.disk.notes import x"


def test_a_bad_file_is_named_and_nothing_of_it_is_imported(course, workspace, lab, tmp_path):
    sample = SAMPLE.read_text()
    cases = {
        sample[:400]: "JSON is invalid at line",
        sample.replace('"version": 1', '"version": 2'): "newer version",
        sample.replace('"version": 1,', ""): "no valid format version",
        sample.replace('"current": 3', '"current": 4'): "there is no version 4",
        sample.replace('"hints": 1', '"hints": "many"'): "challenges/guard > hints",
        sample.replace("2026-12-01T09:30:00Z", "Tuesday"): "explanation > versions",
        sample.replace("In my own", "\\ud800"): "explanation > versions",
        sample.replace("challenges/guard", "../../outside"): "damaged at labs",
        "": "contains no work",
        "name,mark\nAda,3\n": "contains no work",
        " " * 20_000_001: "over 20 MB",
    }
    for content, words in cases.items():
        (tmp_path / "bad.json").write_text(content)
        result = course("import", tmp_path / "bad.json")
        assert result.code == 2 and words in result.err
    assert "no file at" in course("import", tmp_path).err
    assert workspace.all_work() == {}


def test_export_replaces_no_file_that_holds_anything_else(course, workspace, lab, tmp_path):
    (tmp_path / "page.json").write_bytes(SAMPLE.read_bytes())
    for path, words in (
        (workspace.notebook(lab), "not a work file"),
        (tmp_path / "page.json", "contains work"),
    ):
        before = path.read_bytes()
        result = course("export", path)
        assert result.code == 2 and words in result.err and path.read_bytes() == before
    course("import", tmp_path / "page.json")
    assert course("export", tmp_path / "page.json").code == 0
