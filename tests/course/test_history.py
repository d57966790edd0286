"""The history of an answer, and `course history`."""

import json
import shutil
from pathlib import Path

import pytest

from course.workspace import Workspace, WorkspaceError
from grader.answers import MARKER, starter_cell

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(autouse=True)
def only_day_one(monkeypatch, lab):
    """A workspace of one day is much quicker to make."""
    for name in ("every_lab", "all_labs"):
        monkeypatch.setattr(f"course.workspace.{name}", lambda: [lab])


def test_each_text_is_kept_once_and_whatever_runs_is_current(workspace, lab, versions):
    for text in ("a = 1", "b = 2", "a = 1\r\n", "def (", f"{MARKER}\nb = 2\n\n", starter_cell(lab)):
        workspace.save_answer(lab, text)
        assert workspace.answer(lab) == text
    assert versions() == ["a = 1", "b = 2", "def ("]
    assert workspace.work(lab).answer.current is None


def test_a_run_first_keeps_what_the_file_and_the_saved_notebook_hold(workspace, lab, versions, save_cell):
    save_cell("in_notebook = 1")
    workspace.answer_file(lab).write_text("in_file = 1")
    workspace.save_answer(lab, "was_run = 1")
    assert versions() == ["in_notebook = 1", "in_file = 1", "was_run = 1"]


def test_a_restart_leaves_a_saved_cell_as_it_was_saved(workspace, lab, save_cell):
    for text in ("right = 1", "wrong = 1"):
        workspace.save_answer(lab, text)
    save_cell("right = 1")
    before = workspace.notebook(lab).read_bytes()
    assert workspace.update() == []
    assert workspace.notebook(lab).read_bytes() == before


def test_a_file_that_is_not_utf_8_is_backed_up_before_it_is_replaced(workspace, lab):
    content = "# 我的答案\n".encode("gb18030")
    workspace.answer_file(lab).write_bytes(content)
    workspace.update()
    assert workspace.answer_file(lab).read_bytes() == content
    workspace.save_answer(lab, "x = 1")
    assert [path.read_bytes() for path in workspace.root.glob("backups/*/*.py")] == [content]


def test_the_answer_in_a_torn_notebook_is_kept(workspace, lab, versions, save_cell):
    save_cell("mine = 1")
    text = workspace.notebook(lab).read_text()
    workspace.notebook(lab).write_text(text[: text.index("mine = 1") + 200])
    assert versions() == ["mine = 1"]


def test_a_deleted_notebook_comes_back_with_the_written_answer(workspace, lab, save_cell):
    save_cell("Because 因为.", "explain")
    workspace.update()
    workspace.notebook(lab).unlink()
    workspace.update()
    assert "Because 因为." in workspace.notebook(lab).read_text()


def test_the_command_lists_shows_and_restores(course, workspace, lab, answer, passed, save_cell):
    assert "no versions yet" in course("history", 1).out
    workspace.save_answer(lab, answer)
    workspace.record_check(lab, answer, passed)
    workspace.save_answer(lab, "def run_windows(ops, windows, steps):\n    return '[b]'")
    save_cell("never_run = 1")
    rows = [line.split()[:2] for line in course("history", 1).out.splitlines()]
    assert ["1", "passed"] in rows and ["2", "current"] in rows
    assert course("history", 1, "--show", 2).out.endswith("return '[b]'\n")
    assert "`course history 1 --restore 1`" in course("check", 1).out

    assert "Reload Notebook" in course("history", 1, "--restore", 1).err
    assert workspace.answer(lab) == answer and workspace.saved_cell(lab) == answer.rstrip()
    assert course("history", 1, "--show", 3).out == "never_run = 1\n"
    for number in (0, -1, 4):
        result = course("history", 1, "--restore", number)
        assert result.code == 2 and "from 1 to 3" in result.err


def test_the_written_answer_has_a_history_too(course, workspace, lab, save_cell):
    for text in ("First thought.", "Second thought."):
        save_cell(text, "explain")
        assert "--written" in course("history", 1).out
    course("history", 1, "--written", "--restore", 1)
    assert "First thought." in workspace.notebook(lab).read_text()
    assert course("history", 1, "--written", "--show", 2).out == "Second thought.\n"


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "damaged"), ("[]", "damaged"), ('{"version": 1}', "damaged"), ('{"version": 2}', "newer version")],
)
def test_a_history_that_cannot_be_read_is_named_and_nothing_is_replaced(workspace, lab, content, words):
    workspace.save_answer(lab, "mine = 1")
    file = workspace.root / ".course" / "history" / f"{lab.slug}.json"
    file.write_text(content)
    with pytest.raises(WorkspaceError, match=f"{file.name}.*{words}"):
        workspace.save_answer(lab, "other = 1")
    assert file.read_text() == content
    file.unlink()
    assert workspace.work(lab).answer.current_text == "mine = 1"


def test_the_samples_of_the_present_formats_open(tmp_path, lab):
    (tmp_path / ".course" / "history").mkdir(parents=True)
    shutil.copy(FORMATS / "progress-2.json", tmp_path / ".course" / "progress.json")
    shutil.copy(FORMATS / "history-1.json", tmp_path / ".course" / "history" / f"{lab.slug}.json")
    workspace = Workspace.create(tmp_path)
    status = workspace.progress(lab)
    assert (status.passed, status.score, status.hints) == ("attempt = 1\n", 20, 2)
    assert workspace.answer(lab) == "attempt = 2\n"
    assert "In my own words." in workspace.notebook(lab).read_text()


def test_an_earlier_workspace_is_read_before_it_is_upgraded(course, tmp_path, monkeypatch):
    root = shutil.copytree(FORMATS / "workspace-1", tmp_path / "old")
    monkeypatch.chdir(root)
    assert "passed, and edited afterwards" in course("status").out.splitlines()[0]
    assert "3 versions" in course("history", 1).out
    assert json.loads((root / ".course" / "progress.json").read_text())["version"] == 2
    assert "passed, and edited afterwards" in course("status").out.splitlines()[0]
