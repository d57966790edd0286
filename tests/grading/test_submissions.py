"""Finding each student's answer in what they really hand in. No answer is run here."""

import ast
import io
import json
import os
import tarfile

import pytest

from course.workspace import Workspace
from grader.answers import MARKER, reference_cell, starter_cell
from grader.attempts import read_answer
from grader.classroom import contents, limits
from grader.classroom.choosing import choose
from grader.classroom.layout import open_submissions
from grader.classroom.sample import filled_notebook
from grader.labs import harness_source

NAME = "day-01-two-windows.ipynb"


def code(source, **fields):
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": [], **fields}


def program(source):
    """What a cell does: its statements, but for the module's docstring."""
    return [
        " ".join(ast.unparse(node).split()) for node in ast.parse(source).body if type(node) is not ast.Expr
    ]


@pytest.fixture
def chosen(tmp_path, write, labs):
    def read(student_files):
        write(tmp_path / "class" / "ada", student_files)
        with open_submissions(tmp_path / "class", labs) as ((ada,), _):
            return choose(ada.files, labs)

    return read


@pytest.fixture
def students(tmp_path, write, labs):
    def read(class_files, start=""):
        with open_submissions(write(tmp_path / "class", class_files) / start, labs) as (found, _):
            return {each.student: bool(choose(each.files, labs)[1].graded) for each in found}

    return read


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows": lambda text: text.replace("\n", "\r\n").replace("Day", "Dé").encode("cp1252", "replace"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("name", [NAME, "Copy of Untitled (1).IPYNB", "a/b/c.ipynb.txt", "homework", "x.py"])
def test_name_place_and_encoding_do_not_matter(chosen, notebook, right, name, save):
    choice = chosen({name: save(right if name == "x.py" else notebook().decode())})[1]
    assert "{mine}" in choice.graded.attempt.source and ast.parse(choice.graded.attempt.source)
    assert ["is not UTF-8" in note for note in choice.notes] == [True] * (save is SAVED["windows"])


def strip_labels(cells, at):
    for cell in cells:
        cell["metadata"] = {}
        del cell["id"]


def split(cells, at):
    head, define, body = "".join(cells[at]["source"]).partition("def run_windows")
    cells[at : at + 1] = [cells[at] | {"source": head}, code(define + body)]


def split_with_labels(cells, at):
    head, loop, body = "".join(cells[at]["source"]).partition("\n    for _ in range(windows)")
    cells[at : at + 1] = [cells[at] | {"source": head}, cells[at] | {"source": loop[1:] + body, "id": "half"}]


def change(edit):
    return lambda cells, at: cells[at].update(source=edit("".join(cells[at]["source"])))


EDITS = {
    "no labels": (strip_labels, ""),
    "no marker": (change(lambda text: text.replace(MARKER, "")), ""),
    "duplicated": (lambda cells, at: cells.append(cells[at]), ""),
    "reversed": (lambda cells, at: cells.reverse(), ""),
    "hollow copy below": (lambda cells, at: cells.append(code("def run_windows(): pass")), ""),
    "null metadata": (lambda cells, at: cells[at].update(metadata=None), ""),
    "split": (split, "imports were taken"),
    "markdown": (lambda cells, at: cells[at].update(cell_type="markdown"), "not a code cell"),
    "magics": (change(lambda text: f"%%time\n!pip install x\n{text}"), "magics"),
    "help": (change(lambda text: f"{text}\nrun_windows?\n??ops"), "magics"),
    "timed": (change(lambda text: text.replace(" reply = ops", " %time reply = ops")), "magics"),
    "split in the function": (split_with_labels, ""),
    "hard spaces": (change(lambda text: text.replace("    ", "\xa0" * 4)), "invisible"),
    "curly quotes": (change(lambda text: text.replace('f"[step {step.n', "f“[step {step.n")), "curly"),
    "indented": (change(lambda text: "  " + text.replace("\n", "\n  ")), "indent"),
    "merged": (change(lambda text: f"{text}\nlab.check()"), "lesson's own code"),
}


@pytest.mark.parametrize(("edit", "note"), EDITS.values(), ids=EDITS)
def test_an_edited_notebook_gives_the_same_answer(chosen, notebook, right, lab, tmp_path, edit, note):
    choice = chosen({NAME: notebook(edit=edit)})[1]
    source = choice.graded.attempt.source
    assert program(source) == program(right)
    assert note in choice.notes[0] if note else not choice.notes
    assert (choice.others, choice.written) == ((), "In my own words.")
    # This is how nbgrader's test cell reads it.
    assert read_answer(lab, tmp_path / "class" / "ada" / NAME) == source


@pytest.mark.parametrize("separator", ["\n\n", "\n# In[3]:\n", "\n# %%\n"])
def test_a_notebook_exported_as_a_script(chosen, notebook, right, separator):
    cells = [
        "".join(cell["source"]) for cell in json.loads(notebook())["cells"] if cell["cell_type"] == "code"
    ]
    assert program(chosen({"export.py": separator.join(cells)})[1].graded.attempt.source) == program(right)


def test_a_damaged_notebook_gives_what_is_whole(chosen, notebook, right):
    data = notebook()
    choice = chosen({NAME: data[: data.index(b"lab.check()")]})[1]
    assert choice.graded.attempt.source == right and "damaged" in choice.notes[0]
    conflict = b'<<<<<<< HEAD\n"execution_count": 1,\n=======\n"execution_count": 2,\n>>>>>>> theirs'
    assert (
        chosen({NAME: data.replace(b'"execution_count": null,', conflict)})[1].graded.attempt.source == right
    )


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        (NAME, b"", "empty"),
        (NAME, b'{"cells": [', "JSON is invalid"),
        (NAME, b"[" * 100_000, "no list of cells"),
        (NAME, b"<!DOCTYPE html>", "web page"),
        ("work.ipynb", b'{"cells": []}', "does not define"),
        ("work.pdf", b"%PDF", "not a notebook"),
        ("work.rar", b"Rar!", "should submit a .zip"),
        ("work.zip", b"PK\x03\x04 cut short", "damaged"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_is_named(chosen, name, content, note):
    choice = chosen({name: content})[1]
    assert choice.unreadable and name in choice.notes[0] and note in choice.notes[0]


def test_a_bad_or_stray_file_blames_no_other_day(chosen, notebook):
    days = chosen(
        {NAME: notebook(), "day2.ipynb": b"{", "essay.pdf": b"", "Untitled.ipynb": b'{"cells": []}'}
    )
    assert [day for day, choice in days.items() if choice.unreadable] == [2]
    assert days[1].notes == ()


def test_the_content_decides_the_day(chosen, notebook):
    days = chosen({"day-02-state.ipynb": notebook()})
    assert days[1].graded and not days[2].graded and "is for Day 1" in days[2].notes[0]


def test_which_of_several_attempts_is_graded(chosen, notebook, right, wrong, lab):
    autosave = {NAME: notebook(starter_cell(lab)), f".ipynb_checkpoints/{NAME}": notebook()}
    assert "autosave" in chosen(autosave)[1].notes[0]
    choice = chosen({NAME: notebook(wrong)})[1]
    assert [found.attempt.source for found in (choice.graded, *choice.others)] == [wrong, right]
    assert "(1)" in chosen({NAME.replace(".", " (1)."): notebook()})[1].graded.where


def test_a_function_given_its_name_by_assignment_is_found(chosen, right):
    source = right.replace("def run_windows", "def mine") + "run_windows = mine\n"
    assert chosen({"a.py": source})[1].graded.attempt.tried


def test_the_reference_is_noted_even_with_other_comments(chosen, lab):
    assert "identical" in chosen({"a.py": reference_cell(lab).replace("Run `windows`", "Mine")})[1].notes[0]


def test_a_zipped_workspace_earns_nothing_for_the_courses_own_files(chosen, zipped, tmp_path, labs, right):
    workspace = Workspace.create(tmp_path / "workspace")
    members = {f"clone/nightrun/{lab.module}": (harness_source() / lab.module).read_bytes() for lab in labs}
    members["clone/tests/answers/day-01/style.py"] = right
    for path in filter(lambda path: path.is_file(), workspace.root.rglob("*")):
        members[f"clone/{path.relative_to(tmp_path)}"] = path.read_bytes()
    days = chosen({"all.zip": zipped(members)})
    assert [(day.graded.attempt.tried, day.notes) for day in days.values()] == [(False, ())] * len(labs)

    members[f"clone/{workspace.answer_file(labs[0]).relative_to(tmp_path)}"] = right
    first = chosen({"all.zip": zipped(members)})[1]
    assert (first.graded.attempt.source, first.others, first.notes) == (right, (), ())


def test_each_days_notebook_holds_that_days_answer_alone(chosen, labs):
    days = chosen({f"{lab.day}.ipynb": filled_notebook(lab, reference_cell(lab), lab.title) for lab in labs})
    found = [(day.graded.attempt.source, day.others, day.written) for day in days.values()]
    assert found == [(reference_cell(lab), (), lab.title) for lab in labs]


def test_layouts(students, notebook, zipped):
    work = notebook()
    canvas = {f"kingada_LATE_12_3456_{NAME}": work, "libo_13_3457_all.zip": zipped({f"w\\{NAME}": work})}
    canvas |= {f"libo_14_3458_{NAME}": work, "__MACOSX/._x": b""}
    moodle = {
        f"Zoe\u0308 Roy_77_assignsubmission_file/{NAME}": work,
        f"Al B_78_assignsubmission_file_{NAME}": work,
    }
    loose = {"cy_day1.ipynb": work, "di.zip": zipped({NAME: work}), "ed/.DS_Store": b"", ".hidden/x": b""}
    assert students({"submissions.zip": zipped(canvas), "CS-101.zip": zipped(moodle), **loose}) == {
        **dict.fromkeys(("kingada", "libo (13)", "libo (14)", "Zoë Roy", "Al B", "cy", "di"), True),
        "ed": False,
    }
    assert students({}, "CS-101.zip") == {"Zoë Roy": True, "Al B": True}
    assert students({"z.zip": zipped({f"top/fay/{NAME}": work})}, "z.zip") == {"fay": True}


def test_only_submitted_is_read_in_an_nbgrader_course(students, notebook):
    tree = {f"{top}/day-01-two-windows/{NAME}": notebook() for top in ("source", "release", "submitted/ada")}
    assert students(tree) == {"ada": True}


def test_archives_write_nothing_and_links_lead_nowhere(chosen, tmp_path, write, zipped, notebook):
    other = write(tmp_path / "other", {NAME: notebook()})
    link = tarfile.TarInfo(NAME)
    link.type, link.linkname = tarfile.SYMTYPE, str(other / NAME)
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(link)
    ada = write(tmp_path / "class" / "ada", {"a.tgz": data.getvalue()})
    (ada / NAME).symlink_to(other / NAME)
    os.mkfifo(ada / "pipe.py")
    choice = chosen({})[1]
    assert choice.unreadable and ["link" in note for note in choice.notes] == [True, True]
    assert chosen({"b.zip": zipped({"../../out.ipynb": notebook(), f"{tmp_path}/abs.py": ""})})[1].graded
    assert not [*tmp_path.rglob("out.ipynb"), *tmp_path.rglob("abs.py")]


def test_limits(chosen, zipped, notebook, monkeypatch, tmp_path):
    nested = notebook()
    for name in (NAME, *["inner.zip"] * limits.MAX_NESTING):
        nested = zipped({name: nested})
    assert "which is the limit" in chosen({"a.zip": nested})[1].notes[0]
    assert (
        "over the limit of 64 MB"
        in chosen({"a.zip": zipped({NAME: b" " * (limits.MAX_FILE + 1)})})[1].notes[0]
    )
    os.truncate(tmp_path / "class" / "ada" / "a.zip", limits.MAX_ARCHIVE + 1)
    assert "over the limit of 1,024 MB" in chosen({})[1].notes[0]
    monkeypatch.setattr(contents, "MAX_FILES", 3)
    choice = chosen({"a.zip": zipped({**{f"{n}.py": "" for n in range(9)}, NAME: notebook()})})[1]
    assert choice.graded and "Reading stopped" in choice.notes[0]


def test_limits_that_a_small_file_can_reach(chosen, zipped, notebook, monkeypatch):
    def cells(count):
        return {"a.zip": zipped({NAME: b'{"cells":[' + b"{}," * count + b'{"cell_type":"code"}]}'})}

    assert "1,000,000 values" in chosen(cells(limits.MAX_VALUES))[1].notes[0]
    assert "5,000 cells" in chosen(cells(limits.MAX_CELLS))[1].notes[0]
    monkeypatch.setattr(contents, "ArchiveBudget", lambda: limits.ArchiveBudget(members=25))
    inner = zipped({f"{n}.x": "" for n in range(10)})
    choice = chosen({"a.zip": zipped({f"{n}.zip": inner for n in range(3)})})[1]
    assert choice.unreadable and "2.zip is over the limit" in choice.notes[0]

    def spin(*_):
        while True:
            pass

    monkeypatch.setattr(limits, "MAX_SECONDS", 0.05)
    monkeypatch.setattr(contents, "read_document", spin)
    choice = chosen({NAME: notebook()})[1]
    assert choice.unreadable and "processor time" in choice.notes[0]


def text(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


WRITTEN = {
    "below": lambda cells, at: cells.insert(at + 1, text("One.\n\nTwo.")),
    "above": lambda cells, at: cells.insert(at, text("One.\n\nTwo.")),
    "replaced": lambda cells, at: cells.__setitem__(at, text("One.\n\nTwo.")),
    "runs on": lambda cells, at: cells.__setitem__(
        slice(at, at + 1), [cells[at] | {"source": "One."}, text("Two.")]
    ),
    "code cells": lambda cells, at: cells.__setitem__(
        slice(at, at), [code("One."), code("lab.run()"), code("Two.")]
    ),
    "in the question": lambda cells, at: cells[at - 1]["source"].append("\nOne.\n\nTwo."),
}


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("edit", WRITTEN.values(), ids=WRITTEN)
def test_a_written_answer_is_found_wherever_it_was_typed(chosen, notebook, edit, labelled):
    def change(cells, _):
        edit(cells, [cell["id"] for cell in cells].index("explain"))
        for cell in () if labelled else cells:
            cell.update(metadata={}, id=None)

    assert chosen({NAME: notebook(written=None, edit=change)})[1].written == "One.\n\nTwo."


@pytest.mark.parametrize("typed", ["", "因为窗口是空的。"])
@pytest.mark.parametrize("place", [0, -1], ids=["answer's cell", "question's cell"])
def test_a_notebook_in_another_language_says_what_its_placeholder_is(chosen, notebook, place, typed):
    def translate(cells, _):
        at = [cell["id"] for cell in cells].index("explain")
        for cell, given in ((cells[at - 1], "**请解释。** 为什么？"), (cells[at], "*在这里写下你的回答。*")):
            cell["source"] = cell["metadata"]["nightrun"]["given"] = given
        cells[at + place]["source"] += typed

    assert chosen({NAME: notebook(written=None, edit=translate)})[1].written == typed
