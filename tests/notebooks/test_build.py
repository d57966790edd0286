"""The lesson format."""

import pytest

from course.building import build
from grader.labs import all_labs
from nightrun.core.types import HarnessError

LAB = all_labs()[0]
EMPTY_CELLS = "".join(f'```python tags=["{tag}"]\n```\n\n' for tag in build.PLACEHOLDERS)


@pytest.fixture
def cells_of(tmp_path, monkeypatch):
    monkeypatch.setattr("course.building.LESSONS", tmp_path)

    def cells_of(text):
        build.lesson_path(LAB).write_text(text, encoding="utf-8")
        return build.student_notebook(LAB).cells

    return cells_of


def test_only_python_is_run(cells_of):
    cells = cells_of(f"{EMPTY_CELLS}Try:\n\n```bash\nls\n```\n\n~~~python\n1\n~~~\n\n```python\n2\n```\n")
    assert [(cell.cell_type, cell.source) for cell in cells[len(build.PLACEHOLDERS) :]] == [
        ("markdown", "Try:\n\n~~~bash\nls\n~~~\n\n~~~python\n1\n~~~"),
        ("code", "2"),
    ]


def test_ids_are_distinct_and_outlast_a_new_cell(cells_of):
    lesson = EMPTY_CELLS + "```python\n1\n```\n\n" * 2
    before, after = ([cell.id for cell in cells_of(start + lesson)] for start in ("", "# New\n\n"))
    assert after[1:] == before
    assert len(set(after)) == len(after)


def test_a_missing_cell_is_named(cells_of):
    with pytest.raises(HarnessError, match='0 cells tagged "quiz"'):
        cells_of(EMPTY_CELLS.replace('"quiz"', '"quizz"'))
