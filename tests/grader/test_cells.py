"""Labs, answer cells and assembly: everything that runs no answer."""

import ast
import json
import os
import subprocess
import sys

import pytest

from grader.answers import MARKER, is_hollow, is_reference, starter_cell
from grader.assembly import assemble, lab_files
from grader.attempts import read_answer
from grader.labs import all_labs, find_lab, harness_source, load_lab
from grader.problems import AnswerError
from nightrun.core.types import HarnessError

ATTEMPT = "def run_windows(ops, windows, steps):\n    ops.open_window()\n"
MINIMAL = 'title = "T"\nmodule = "m.py"\nfunction = "f"\nadds = ["m.py"]\n'


def notebook(path, *cells):
    cells = [
        {
            "cell_type": "code",
            "source": source.splitlines(True),
            "metadata": {"nbgrader": {"grade_id": label}},
        }
        for source, label in cells
    ]
    path.write_text(json.dumps({"cells": cells}))
    return path


def test_an_unknown_day_lists_the_known_ones():
    with pytest.raises(HarnessError, match=r"no Day 99.*1"):
        find_lab(99)


def test_a_lab_loads_without_its_teaching_parts(tmp_path):
    (folder := tmp_path / "day-08-extra").mkdir()
    (folder / "lab.toml").write_text(MINIMAL)
    (lab,) = all_labs(tmp_path)
    assert (lab.day, lab.slug, lab.hints, lab.quiz) == (8, "day-08-extra", (), ())


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("title = ", "lab.toml"), ('title = "T"', "`module` is missing"), (MINIMAL + 'hints = "x"', "`hints`")],
)
def test_a_bad_lab_file_is_a_clear_error(tmp_path, text, complaint):
    (folder := tmp_path / "day-08-extra").mkdir()
    (folder / "lab.toml").write_text(text)
    with pytest.raises(HarnessError, match=complaint):
        load_lab(folder)


def test_the_starter_is_the_reference_without_the_body(lab, reference):
    starter = starter_cell(lab)
    assert starter.startswith(MARKER) and "from ." not in starter
    *kept, hollow = ast.parse(starter).body
    *original, whole = ast.parse(reference).body
    assert list(map(ast.dump, kept)) == list(map(ast.dump, original))
    assert ast.dump(hollow.args) == ast.dump(whole.args)
    assert ast.get_docstring(hollow) == ast.get_docstring(whole)
    assert [ast.unparse(node) for node in hollow.body[1:]] == [
        "raise NotImplementedError('Day 1 exercise: write run_windows')"
    ]


@pytest.mark.parametrize(
    ("source", "hollow"),
    [
        ("", True),
        ("def run_windows(ops, windows, steps): ...", True),
        ("def run_windows(ops, windows, steps):\n    pass\n    return None", True),
        (ATTEMPT + "    raise NotImplementedError", False),
        ("def run_windows(ops, windows, steps): ...\n" + ATTEMPT, False),
        ("def run_windows(:", False),
        ("def other(): ...", False),
    ],
)
def test_what_counts_as_hollow(lab, source, hollow):
    assert is_hollow(lab, source) is hollow


def test_the_reference_is_known_through_comments_only(lab, reference):
    assert is_reference(lab, reference.replace(MARKER, "") + "\n# mine\n")
    assert not is_reference(lab, reference.replace("range(steps)", "range(steps + 1)"))


def test_a_python_file_may_come_from_windows(lab, tmp_path):
    (path := tmp_path / "answer.py").write_bytes(ATTEMPT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_answer(lab, path) == ATTEMPT


def test_the_answer_cell_is_found_in_a_notebook(lab, reference, tmp_path):
    path = tmp_path / "day.ipynb"
    assert read_answer(lab, notebook(path, (reference, "answer"), (ATTEMPT, None))) == reference
    assert read_answer(lab, notebook(path, (reference, None), (ATTEMPT, None))) == reference
    assert read_answer(lab, notebook(path, (starter_cell(lab), "answer"), (ATTEMPT, None))) == ATTEMPT
    with pytest.raises(AnswerError, match="No cell"):
        read_answer(lab, notebook(path, ("x = 1", None)))


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.ipynb", b'{"cells": ['), ("a.ipynb", b"[]"), ("a.py", b"\xff\xfe"), ("a.txt", b""), ("a.py", None)],
)
def test_an_unreadable_file_is_named(lab, tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(AnswerError, match=name):
        read_answer(lab, tmp_path / name)


def test_a_lab_is_a_copy_of_the_source_but_for_the_answer(lab):
    files = lab_files(lab, {1: ATTEMPT, 99: "ignored"})
    assert files.pop("windows.py") == ATTEMPT.encode()
    assert all(content == (harness_source() / name).read_bytes() for name, content in files.items())
    assert "core/types.py" in files and not any("__pycache__" in name for name in files)
    assert not {later.module for later in all_labs()[1:]} & set(files)


def test_an_answer_of_the_same_size_and_age_never_runs_from_old_bytecode(lab, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    for number in "12":
        harness = assemble(lab, tmp_path, {1: f"print({number})"})
        os.utime(harness / "windows.py", (1e9, 1e9))
        command = [sys.executable, "-c", "import harness.windows"]
        assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip() == number
