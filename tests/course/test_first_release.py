"""A workspace as the first release left it opens, and comes up to date with the work kept."""

import shutil
from pathlib import Path

from course.store.cells import Notebook
from course.workspace import Workspace

SAMPLE = Path(__file__).parents[1] / "formats" / "workspace-1"


def test_a_workspace_of_the_first_format_is_upgraded_and_loses_nothing(tmp_path, lab):
    root = shutil.copytree(SAMPLE, tmp_path / "work")
    (backup,) = root.glob("backups/*/*")
    workspace = Workspace.find(root / "notebooks")
    assert workspace.changed_files(lab)

    workspace.update()

    assert workspace.changed_files(lab) == []
    assert workspace.answer(lab) == "attempt = 2\n"
    assert workspace.progress(lab).passed == "attempt = 1\n"
    assert backup.read_text() == "attempt = 0\n"
    work = workspace.work(lab)
    assert [version.text for version in work.answer.versions] == [f"attempt = {n}\n" for n in range(3)]
    assert (work.answer.current, work.answer.passed, work.hints) == (3, 2, 2)
    assert work.answer.versions[0].local_time == "2026-12-01 09:00"
    assert work.explanation.current_text == "My written answer."
    notebook = Notebook.parse(workspace.notebook(lab).read_bytes())
    assert notebook.text_of("answer") == "attempt = 2"
    texts = ["".join(cell["source"]) for cell in notebook.cells]
    assert {"My written answer.", "A note of my own."} <= set(texts)
    assert "# Day 1, in an early edition" not in texts
