"""Choosing and changing a workspace's language."""

import itertools
import json
import shutil
from pathlib import Path

import nbformat
import pytest

from course.building.build import source_notebook, student_notebook_text
from course.store.cells import Notebook
from course.store.history import LabWork
from course.workspace import Workspace
from grader.classroom.reading.written import written_answer
from grader.documents import read_document
from grader.labs import every_lab, find_lab
from grader.translation import UNTRANSLATED, load_translation, written_placeholder

ENGLISH, CHINESE = UNTRANSLATED, load_translation("zh")
FIRST = find_lab(1)
BOTH_WAYS = pytest.mark.parametrize(
    ("one", "other"), [(ENGLISH, CHINESE), (CHINESE, ENGLISH)], ids=["en", "zh"]
)


@pytest.fixture(autouse=True)
def only_the_first_day(monkeypatch):
    for name in ("every_lab", "all_labs"):
        monkeypatch.setattr(f"course.workspace.{name}", lambda: [FIRST])


def read(workspace):
    return nbformat.read(workspace.notebook(FIRST), 4)


def texts(workspace):
    notebook = read(workspace)
    nbformat.validate(notebook)
    return [(cell.id, cell.source) for cell in notebook.cells]


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def edit(workspace, cell_id, change):
    notebook = read(workspace)
    cell = next(cell for cell in notebook.cells if cell.id == cell_id)
    cell.source = change(cell.source)
    nbformat.write(notebook, workspace.notebook(FIRST))


def do_some_work(workspace, answer):
    """Type in each place where a learner may type."""
    workspace.save_answer(FIRST, answer)
    notebook = read(workspace)
    cells, ids = notebook.cells, [cell.id for cell in notebook.cells]
    written = ids.index("explain")
    cells[0].source = f"My heading\n\n{cells[0].source}"
    cells[ids.index("answer")].source = f"{answer}# not run yet"
    cells[written - 1].source += "\n\nIn the question."
    cells[written].source = "In its cell."
    cells.insert(written + 1, nbformat.v4.new_markdown_cell("In a new cell.", id="new"))
    cells.insert(ids.index("answer") + 1, nbformat.v4.new_code_cell("mine = 1", id="mine"))
    nbformat.write(notebook, workspace.notebook(FIRST))


def test_the_language_is_remembered_and_the_commands_follow_it(course, workspace, lab):
    assert course("init", ".", "--lang", "zh").out.count("Changed the language to 简体中文") == 1
    assert (workspace.root / ".course" / "language").read_bytes() == b"zh\n"  # later releases must read this
    assert "Changed" not in course("init", ".").out
    assert workspace.notebook(lab).read_text() == student_notebook_text(lab, CHINESE)
    assert f"提示 1（共 3 条）：{CHINESE.lab(lab).hints[0]}" in course("hint", 1).out
    edit(workspace, "explain", lambda _: "Because.")
    course("reset", 1)
    assert workspace.notebook(lab).read_text() == student_notebook_text(lab, CHINESE)
    course("init", ".", "--lang", "en")
    assert workspace.notebook(lab).read_text() == student_notebook_text(lab)
    assert f"Hint 1 of 3: {lab.hints[0]}" in course("hint", 1).out


@pytest.mark.parametrize("command", ["init", "start"])
@pytest.mark.parametrize("code", ["xx", "", "../zh"])
def test_an_unknown_language_changes_nothing(course, workspace, tmp_path, command, code):
    before = files(tmp_path)
    for folder in (workspace.root, tmp_path / "new"):
        result = course(command, folder, "--lang", code)
        assert result.code and "Choose one of: en (English), zh (简体中文)" in result.err
    assert files(tmp_path) == before and not (tmp_path / "new").exists()


def test_a_stored_language_that_the_course_lacks_can_be_replaced(course, workspace):
    (workspace.root / ".course" / "language").write_text("xx\n")
    assert "--lang and one of: en, zh" in course("init", ".").err
    assert course("init", ".", "--lang", "en").code == 0
    assert course("hint", 1).code == 0


@BOTH_WAYS
@pytest.mark.exhaustive_except("en")
def test_repeated_changes_give_the_notebook_of_a_learner_who_never_changed(tmp_path, answer, one, other):
    changing, staying = Workspace(tmp_path / "changing"), Workspace(tmp_path / "staying")
    for workspace, translation in ((changing, one), (staying, other)):
        workspace.update(translation)
        do_some_work(workspace, answer)
    cells, work = texts(changing), changing.work(FIRST)
    for translation, expected in [(other, texts(staying)), (one, cells)] * 2:
        changing.update(translation)
        assert texts(changing) == expected
        assert changing.work(FIRST) == work and changing.answer(FIRST) == answer
        document = read_document("day.ipynb", changing.notebook(FIRST).read_bytes())
        assert written_answer(FIRST, document) == "In the question.\n\nIn its cell.\n\nIn a new cell."
    assert changing.update() == []


@pytest.mark.exhaustive
def test_an_edited_paragraph_and_a_note_in_the_contract_are_kept_once(workspace):
    workspace.update(CHINESE)
    supplied = dict(texts(workspace))
    edit(workspace, "contract", lambda text: f"{text}\n\nMy note.")
    edit(workspace, "goals", lambda text: text.replace("学完今天", "学完今天（我加的）"))
    for translation in (ENGLISH, CHINESE, ENGLISH, CHINESE):
        workspace.update(translation)
        assert [text for name, text in texts(workspace) if name not in supplied] == ["My note."]
    now = dict(texts(workspace))
    assert now["contract"] == supplied["contract"]
    assert now["goals"] == f"{supplied['goals']}\n\n**学完今天（我加的）的内容，你将能够**："


def test_only_the_outputs_in_the_previous_language_are_cleared(workspace):
    notebook = read(workspace)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in code:
        cell.outputs = [nbformat.v4.new_output("stream", text="shown")]
    nbformat.write(notebook, workspace.notebook(FIRST))
    workspace.update(CHINESE)
    cleared = [cell.source for cell in read(workspace).cells if cell.get("outputs") == []]
    assert cleared == ["lab.hints()", "lab.quiz()", "lab.mystery()"]


@BOTH_WAYS
def test_a_placeholder_of_either_language_is_not_a_written_answer(workspace, one, other):
    workspace.update(one)
    edit(workspace, "explain", lambda _: written_placeholder(other))
    assert workspace.work(FIRST) == LabWork()
    workspace.update(other)
    assert workspace.work(FIRST) == LabWork()
    assert dict(texts(workspace))["explain"] == written_placeholder(other)


def test_a_chinese_notebook_with_no_edition_is_imported_without_its_placeholder(course, workspace, tmp_path):
    notebook = source_notebook(FIRST, CHINESE)
    next(cell for cell in notebook.cells if cell.id == "answer").source = "def run_windows(): return 1"
    nbformat.write(notebook, tmp_path / "handed-out.ipynb")
    assert course("import", tmp_path / "handed-out.ipynb").code == 0
    work = workspace.work(FIRST)
    assert (len(work.answer.versions), work.explanation.versions) == (1, [])


@BOTH_WAYS
@pytest.mark.exhaustive
def test_work_is_exported_from_one_language_and_imported_into_the_other(
    course, workspace, answer, tmp_path, monkeypatch, one, other
):
    workspace.update(one)
    do_some_work(workspace, answer)
    course("export", tmp_path / "work.json")
    target = Workspace(tmp_path / "target")
    target.update(other)
    expected = dict(texts(target)) | {"answer": answer.rstrip("\n"), "explain": "In its cell."}
    monkeypatch.chdir(target.root)
    course("import", tmp_path / "work.json")
    assert dict(texts(target)) == expected


@pytest.mark.exhaustive
def test_a_change_that_is_killed_at_any_write_is_finished_by_the_next(tmp_path, answer, killed_during):
    original, finished = Workspace.create(tmp_path / "original"), Workspace(tmp_path / "finished")
    do_some_work(original, answer)
    shutil.copytree(original.root, finished.root)
    finished.update(CHINESE)
    for number in itertools.count(1):
        workspace = Workspace(shutil.copytree(original.root, tmp_path / str(number)))
        if not killed_during(lambda workspace=workspace: workspace.update(CHINESE), number):
            break
        workspace.update(CHINESE if number == 1 else None)  # the first write stores the language
        assert texts(workspace) == texts(finished)
        assert len(workspace.work(FIRST).answer.versions) == 2
    assert number > 4


def test_a_notebook_overwritten_by_an_open_page_is_changed_again_by_the_kernel(workspace, answer):
    do_some_work(workspace, answer)
    page = workspace.notebook(FIRST).read_bytes()
    workspace.update(CHINESE)
    expected = texts(workspace)
    assert workspace.refresh(FIRST) == []
    workspace.notebook(FIRST).write_bytes(page)
    assert "Changed the language" in workspace.refresh(FIRST)[0]
    assert texts(workspace) == expected


@pytest.mark.parametrize("at", [0, 3], ids=["prose", "code"])
@pytest.mark.exhaustive
def test_the_kernel_upgrades_a_translated_notebook_of_an_earlier_release(workspace, answer, at):
    workspace.update(CHINESE)
    current = texts(workspace)
    document = json.loads(workspace.notebook(FIRST).read_bytes())
    document["cells"][at] |= {"source": "older"} | ({} if at else {"id": "0123456789"})
    workspace.notebook(FIRST).write_bytes(Notebook(document).with_edition().to_bytes())
    edit(workspace, "explain", lambda _: "Because.")
    assert "Updated" in workspace.refresh(FIRST)[0]
    assert dict(texts(workspace)) == dict(current) | {"explain": "Because."}


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("release", ["9bb60f7", "d98a36f"])
def test_a_released_workspace_is_upgraded_and_translated_at_once(release, tmp_path, monkeypatch):
    monkeypatch.undo()
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / f"workspace-{release}.tar.xz", tmp_path)
    workspace = Workspace(tmp_path)
    question = next(cell.id for cell in read(workspace).cells if "**Explain why.**" in cell.source)
    edit(workspace, question, lambda text: f"{text}\n\nIn the question.")
    workspace.update(CHINESE)
    for lab in every_lab():
        notebook = Notebook.parse(workspace.notebook(lab).read_bytes())
        supplied = Notebook.parse(student_notebook_text(lab, CHINESE).encode())
        differing = {key for key, _ in supplied.fingerprints().items() - notebook.fingerprints().items()}
        assert differing <= {"answer", "explain"}
        assert lab.is_challenge or notebook.text_of("answer") == workspace.progress(lab).passed.rstrip("\n")
    document = read_document("day.ipynb", workspace.notebook(FIRST).read_bytes())
    assert "In the question." in written_answer(FIRST, document)
    assert workspace.update() == []


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_mystery_in_the_terminal_follows_the_workspace(course, workspace):
    workspace.update(CHINESE)
    asked = course("mystery", 1).out
    assert asked.startswith("谜案之夜：第 1 天，种子 0") and "原因是什么？" in asked
    assert "你的答案" in (workspace.root / "mysteries/day-1-seed-0/mystery.html").read_text()
    answered = course("mystery", 1, "--step", 99, "--cause", "A", "--repair", "A").out
    assert "修复前" in answered and "不是第 99 步。" in answered
    options = [line for line in asked.splitlines() if line.startswith(("   A. ", "   D. "))]
    prose = [*options, answered.splitlines()[0], answered.splitlines()[-1]]
    assert len(prose) == 6 and not any(map(str.isascii, prose))
