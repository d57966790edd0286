import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from course.store import lab_copy
from course.workspace import Workspace, WorkspaceError
from grader.answers import starter_cell
from grader.labs import all_labs, data_root, find_lab, harness_source

SAMPLE = Path(__file__).parents[1] / "formats" / "progress-1.json"


def ship_a_newer_starter(monkeypatch):
    for module in ("course.workspace", "course.store.answers"):
        monkeypatch.setattr(f"{module}.starter_cell", lambda lab: "newer_starter = 1\n")


def test_every_lab_has_the_same_frozen_files_and_a_hollow_exercise(workspace):
    frozen = [path.relative_to(harness_source()) for path in (harness_source() / "core").rglob("*.py")]
    assert frozen
    for lab in all_labs():
        harness = workspace.lab_folder(lab) / "harness"
        assert all((harness / name).read_bytes() == (harness_source() / name).read_bytes() for name in frozen)
        assert workspace.answer(lab) == starter_cell(lab)


def test_it_is_found_from_below_and_not_from_above(workspace, lab):
    assert Workspace.find(workspace.lab_folder(lab) / "harness") == workspace
    assert Workspace.find(workspace.root.parent) is None


def test_it_is_not_made_over_the_course_or_a_file(tmp_path):
    (tmp_path / "file").write_text("mine")
    for place in (data_root(), tmp_path / "file"):
        with pytest.raises(WorkspaceError, match=r"Choose another folder|Give the path of"):
            Workspace.create(place)


def test_a_save_that_fails_leaves_the_old_answer_whole(workspace, lab, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    workspace.save_answer(lab, "old = 1")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        workspace.save_answer(lab, "new = 1")
    assert workspace.answer(lab) == "old = 1"
    assert not list(workspace.root.rglob("*.tmp"))


def test_saving_drops_stale_bytecode(workspace, lab):
    stale = workspace.answer_file(lab).parent / "__pycache__" / "windows.cpython-311.pyc"
    stale.parent.mkdir()
    stale.touch()
    workspace.save_answer(lab, "x = 1")
    assert not stale.exists()


def test_only_passed_answers_go_forward(workspace, lab, answer, passed, failed):
    third = find_lab(3)
    carried = workspace.lab_folder(third) / "harness" / lab.module
    workspace.record_check(lab, "wrong = 1", failed)
    assert workspace.reference_days(third) == [1, 2]
    assert carried.read_bytes() == (harness_source() / lab.module).read_bytes()

    workspace.record_check(lab, answer, passed)
    workspace.save_answer(lab, "wrong = 2")
    workspace.record_check(lab, "wrong = 2", failed)
    assert workspace.reference_days(third) == [2]
    assert workspace.answers_for(third) == {1: answer, 3: starter_cell(third)}
    assert carried.read_text() == answer


def test_refresh_keeps_an_edit_to_a_carried_answer(workspace, lab, backups):
    second = find_lab(2)
    (workspace.lab_folder(second) / "harness" / lab.module).write_text("tinkered = 1")
    assert "backups/" in workspace.refresh(second)[0]
    assert backups() == ["tinkered = 1"]
    assert workspace.changed_files(second) == []


def test_a_second_init_keeps_work_and_restores_frozen_files(workspace, lab, answer, passed, backups):
    workspace.save_answer(lab, answer)
    workspace.record_check(lab, answer, passed)
    assert "because its cell was blank" in workspace.update()[0]
    harness = workspace.lab_folder(lab) / "harness"
    (harness / "core" / "types.py").write_text("tinkered = 1")
    (harness / "core" / "git.py").unlink()
    (harness / "mine.py").write_text("mine = 1")

    (notice,) = workspace.update()
    assert "core/types.py" in notice
    assert backups() == ["tinkered = 1"]
    assert workspace.changed_files(lab) == []
    assert (harness / "mine.py").exists()
    assert workspace.answer(lab) == workspace.progress(lab).passed == answer
    assert workspace.update() == []


def test_a_deleted_lab_comes_back_with_its_answer(workspace, lab, answer):
    workspace.save_answer(lab, answer)
    shutil.rmtree(workspace.lab_folder(lab))
    assert workspace.answer(lab) == answer
    workspace.update()
    assert workspace.answer_file(lab).read_text() == answer


def test_an_upgrade_changes_the_course_files_and_untouched_starters(workspace, lab, monkeypatch, backups):
    workspace.save_answer(lab, "mine = 1")
    real = lab_copy.lab_files

    def newer(lab, answers):
        files = real(lab, answers) | {"core/types.py": b"newer", "added.py": b"added"}
        del files["core/git.py"]
        return files

    monkeypatch.setattr(lab_copy, "lab_files", newer)
    ship_a_newer_starter(monkeypatch)
    workspace.update()
    harness = workspace.lab_folder(lab) / "harness"
    assert [(harness / name).read_text() for name in ("core/types.py", "added.py")] == ["newer", "added"]
    assert not (harness / "core" / "git.py").exists()
    assert workspace.answer(lab) == "mine = 1"
    assert workspace.answer(find_lab(2)) == "newer_starter = 1\n"
    assert backups() == []


def test_reset_keeps_the_passed_and_the_latest_answer(workspace, lab, answer, passed, versions):
    workspace.record_check(lab, answer, passed)
    workspace.answer_file(lab).write_text("latest = 1")
    workspace.reset(lab)
    assert versions() == [answer, "latest = 1"]
    assert workspace.answer(lab) == starter_cell(lab)
    assert workspace.reference_days(find_lab(2)) == [1]
    assert workspace.changed_files(find_lab(2)) == []


@pytest.mark.exhaustive
def test_a_moved_workspace_keeps_its_progress(workspace, lab, answer, passed, tmp_path):
    workspace.save_answer(lab, answer)
    workspace.record_check(lab, answer, passed)
    assert "because its cell was blank" in workspace.update()[0]
    moved = Workspace.find(workspace.root.rename(tmp_path / "别处"))
    assert str(tmp_path) not in (moved.root / ".course" / "progress.json").read_text()
    assert moved.answers_for(find_lab(2))[1] == answer
    assert moved.update() == []


def test_hints_come_in_order_and_none_is_lost_to_a_race(workspace, lab):
    many = replace(lab, hints=tuple("abcdefgh"))
    with ThreadPoolExecutor(4) as pool:
        hints = list(pool.map(lambda _: workspace.next_hint(many), range(9)))
    assert sorted(hint.text for hint in hints) == list("abcdefghh")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SAMPLE.read_text()[:80], "damaged"),
        ("", "damaged"),
        ("[]", "damaged"),
        (json.dumps({"version": 1, "days": {"day-01-two-windows": {"hints": "two"}}}), "damaged"),
        (json.dumps({"version": 3}), "newer version"),
    ],
)
def test_progress_that_cannot_be_read_is_named_and_left_alone(tmp_path, lab, content, words):
    file = tmp_path / ".course" / "progress.json"
    file.parent.mkdir()
    file.write_text(content)
    workspace = Workspace(tmp_path)
    for action in (workspace.update, lambda: workspace.save_answer(lab, "x"), lambda: workspace.reset(lab)):
        with pytest.raises(WorkspaceError, match=f"progress.json.*{words}"):
            action()
    assert file.read_text() == content


def test_losing_the_progress_file_loses_no_answer(workspace, lab, answer):
    workspace.save_answer(lab, answer)
    (workspace.root / ".course" / "progress.json").unlink()
    workspace.update()
    assert workspace.answer(lab) == answer


def test_the_first_format_still_opens(tmp_path, lab):
    (tmp_path / ".course").mkdir()
    shutil.copy(SAMPLE, tmp_path / ".course" / "progress.json")
    workspace = Workspace.create(tmp_path)
    assert workspace.answer(lab) == "attempt = 2\n"
    assert workspace.answers_for(find_lab(2))[1] == "attempt = 1\n"
    assert workspace.progress(lab).hints == 2


def test_an_upgrade_says_once_that_a_begun_exercise_has_changed(workspace, lab, monkeypatch):
    workspace.save_answer(lab, "mine = 1")
    assert "because its cell was blank" in workspace.update()[0]
    ship_a_newer_starter(monkeypatch)
    (notice,) = workspace.update()
    assert f"The exercise of Day {lab.day} has changed" in notice
    assert workspace.update() == []


def test_a_workspace_moved_while_in_use_is_not_made_again_at_its_old_place(tmp_path, lab):
    workspace = Workspace.create(tmp_path / "old")
    workspace.root.rename(tmp_path / "new")
    for use in (lambda: workspace.save_answer(lab, "mine = 1"), lambda: workspace.answer(lab)):
        with pytest.raises(WorkspaceError, match="no longer at"):
            use()
    assert not workspace.root.exists()
