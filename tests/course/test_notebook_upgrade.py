"""A course upgrade in mid-week, on a small notebook that stands for each day's."""

import json

import nbformat
import pytest

from course.store.cells import Notebook
from course.workspace import Workspace


def cell(text, name, **grading):
    metadata = {"nbgrader": {"grade_id": name, **grading}} if grading else {}
    return {"cell_type": "markdown", "id": name, "metadata": metadata, "source": text}


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()


def stamped(edition):
    return Notebook.parse(edition).with_edition().to_bytes()


def replace_cells(path, cells):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"cells": cells}))


ANSWER, WRITTEN = cell("hollow", "answer", solution=True), cell("Why?", "written", solution=True)
FIRST = notebook(cell("intro", "c0"), cell("predict", "c1"), ANSWER, cell("old", "c2"), WRITTEN)
# A cell at the top shifts the ids of all that follow.
SECOND = notebook(
    cell("news", "c0"), cell("intro", "c1"), cell("predict", "c2"), ANSWER, cell("new", "c3"), WRITTEN
)


@pytest.fixture
def ship(monkeypatch, lab):
    monkeypatch.setattr("course.workspace.every_lab", lambda: [lab])

    def ship(edition):
        for module in ("course.store.notebook_copy", "course.workspace"):
            monkeypatch.setattr(f"{module}.course_notebook", lambda *_: stamped(edition))

    return ship


@pytest.fixture
def workspace(ship, tmp_path):
    ship(FIRST)
    return Workspace.create(tmp_path)


@pytest.fixture
def path(workspace, lab):
    return workspace.notebook(lab)


def texts(path):
    document = json.loads(path.read_bytes())
    assert len({each["id"] for each in document["cells"]}) == len(document["cells"])
    nbformat.validate(document)
    return ["".join(each["source"]) for each in document["cells"]]


def edit(path):
    cells = json.loads(FIRST)["cells"]
    for index, text in {1: "I predict 6", 2: "my answer", 4: "Because."}.items():
        cells[index]["source"] = text
    cells.insert(3, cell("my note", "c3"))
    cells.insert(0, cell("my heading", "mine"))
    replace_cells(path, cells)
    return path.read_text()


def test_without_an_upgrade_an_edited_notebook_is_not_touched(workspace, path):
    before = edit(path)
    assert workspace.update() == []
    assert path.read_text() == before


def test_an_untouched_notebook_is_replaced(workspace, path, ship, backups):
    ship(SECOND)
    workspace.update()
    assert path.read_bytes() == stamped(SECOND)
    assert backups() == []


def test_an_edited_notebook_keeps_answers_and_own_cells_in_place(workspace, path, ship, backups):
    before = edit(path)
    ship(SECOND)
    (notice,) = workspace.update()
    expected = ["my heading", "news", "intro", "I predict 6", "my answer", "my note", "new", "Because."]
    assert texts(path) == expected
    assert "kept your answers" in notice and "backups/" in notice
    assert backups() == [before]

    ship(SECOND.replace(b'"new"', b'"newest"'))
    workspace.update()
    assert texts(path) == [*expected[:6], "newest", "Because."]


def test_a_written_answer_survives_the_removal_of_its_question(workspace, path, ship):
    edit(path)
    ship(notebook(ANSWER))
    workspace.update()
    assert {"my answer", "Because."} <= set(texts(path))


def test_an_answer_typed_into_the_question_survives_a_new_wording(ship, tmp_path, lab):
    ship(notebook(ANSWER, cell("**Explain why.** Old.", "c1"), WRITTEN))
    workspace = Workspace.create(tmp_path)
    path = workspace.notebook(lab)
    replace_cells(path, [ANSWER, cell("**Explain why.** Old.\n\nBecause.", "c1"), WRITTEN])
    ship(notebook(ANSWER, cell("**Explain why.** New.", "c2"), WRITTEN))
    workspace.update()
    assert texts(path) == ["hollow", "**Explain why.** Old.\n\nBecause.", "**Explain why.** New.", "Why?"]


def test_a_deleted_answer_cell_comes_back_with_the_stored_answer(workspace, path, lab):
    workspace.save_answer(lab, "stored = 1")
    replace_cells(path, [each for each in json.loads(FIRST)["cells"] if each != ANSWER])
    workspace.update()
    assert texts(path) == ["intro", "predict", "stored = 1", "old", "Why?"]


def test_a_deleted_notebook_comes_back_with_the_stored_answer(workspace, path, lab):
    workspace.save_answer(lab, "stored = 1")
    path.unlink()
    workspace.update()
    assert "stored = 1" in texts(path)


def test_a_torn_notebook_is_named_and_left_alone(workspace, path, ship):
    path.write_bytes(FIRST[:50])
    ship(SECOND)
    assert "not a readable notebook" in workspace.update()[0]
    assert path.read_bytes() == FIRST[:50]


def test_reset_keeps_the_notebook_and_gives_a_fresh_one(workspace, path, lab, backups):
    before = edit(path)
    workspace.reset(lab)
    assert backups() == [before]
    assert path.read_bytes() == stamped(FIRST)
