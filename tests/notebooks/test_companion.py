"""A learner's ordinary mistakes, in a real kernel inside a workspace."""

import html
import os
import re

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from course.building import build
from course.workspace import Workspace
from grader.answers import MARKER, reference_cell, starter_cell
from grader.attempts import read_answer
from grader.labs import all_labs

pytestmark = pytest.mark.slow

LAB = all_labs()[0]
RIGHT = reference_cell(LAB)


def with_body(body):
    return re.sub(r"raise NotImplementedError.*", body, starter_cell(LAB))


class Kernel:
    def __init__(self, root):
        self.workspace = Workspace.create(root)
        environment = os.environ | {"IPYTHONDIR": str(root / "ipython")}
        self.manager, self.client = start_new_kernel(600, cwd=root / "notebooks", env=environment)

    def run(self, source, on_output=None):
        """Run a cell, and return the words that it shows. Its reply and raw HTML are kept."""
        shown = []

        def collect(message):
            content = message["content"]
            data = content.get("data", {})
            if message["msg_type"] in ("display_data", "execute_result", "stream", "error"):
                shown.append(data.get("text/html") or data.get("text/plain") or content.get("text", ""))
                shown.extend(content.get("traceback", []))
            if on_output:
                on_output(message)

        self.reply = self.client.execute_interactive(source, output_hook=collect, timeout=600)["content"]
        self.html = re.sub(r"<style.*?</style>", "", "\n".join(shown))
        return html.unescape(re.sub(r"<.*?>", "", self.html))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    kernel = Kernel(tmp_path_factory.mktemp("companion") / "我的 workspace")
    yield kernel
    kernel.client.stop_channels()
    kernel.manager.shutdown_kernel()


@pytest.fixture
def kernel(running):
    """The day begun afresh and set up again, with the right answer saved but not checked."""
    running.workspace.reset(LAB)
    running.run(next(cell.source for cell in build.student_notebook(LAB).cells if cell.id == "setup"))
    assert running.run(RIGHT).count("Saved as") == 1
    return running


def follow(kernel, message):
    """Run the call that a message names, and return the text that the kernel puts in its place."""
    kernel.run(re.search(r"lab\.restore\(\d+\)", message)[0])
    (payload,) = kernel.reply["payload"]
    assert payload["replace"]
    return payload["text"]


def test_a_scratch_cell_does_not_replace_the_answer(kernel):
    scratch = f"def {LAB.function}(*args): pass"
    assert "the checks do not use it" in kernel.run(scratch)
    assert kernel.workspace.answer(LAB) == RIGHT
    assert kernel.workspace.work(LAB).answer.number_of(scratch)


def test_an_answer_that_does_not_parse_is_saved_and_its_line_named(kernel):
    broken = with_body("for in")
    kernel.run(broken)
    assert kernel.workspace.answer(LAB) == broken
    assert f"line {len(broken.splitlines())}" in kernel.run("lab.check()").lower()


@pytest.mark.parametrize("source", [starter_cell(LAB), f"{MARKER}\n"], ids=["starter", "emptied"])
def test_a_hollow_cell_says_how_to_get_the_work_back(kernel, source):
    shown = kernel.run(source)
    assert "still hollow" in kernel.run("lab.check()")
    assert follow(kernel, shown) == kernel.workspace.answer(LAB).rstrip() == RIGHT.rstrip()


def test_a_cell_that_replaces_an_edit_in_the_file_says_how_to_get_it_back(kernel):
    edited = f"{RIGHT}# edited in the file"
    kernel.workspace.update()  # which puts the answer into the saved notebook
    kernel.workspace.answer_file(LAB).write_text(edited)
    assert "The answer cell was saved with version" in kernel.run(f"open_lab({LAB.name!r});")
    shown = kernel.run(RIGHT)
    assert "edited outside the notebook" in shown and kernel.workspace.answer(LAB) == RIGHT
    assert follow(kernel, shown) == kernel.workspace.answer(LAB) == edited


def test_the_history_is_listed_as_text_and_a_wrong_call_changes_nothing(kernel):
    kernel.run(f"{RIGHT}# <img src=x>")
    shown = kernel.run("lab.history()")
    assert (
        re.search(r"Version \d+: run as code, .*, current", shown)
        and "<img" in shown
        and "<img" not in kernel.html
    )
    assert "Choose one from 1 to" in kernel.run("lab.restore(999)")
    assert "cell that contains nothing else" in kernel.run("x = 1\nlab.restore(1)")
    assert kernel.workspace.answer(LAB).endswith("<img src=x>")


def test_a_deleted_answer_cell_comes_back_with_its_marker(kernel):
    kernel.workspace.answer_file(LAB).write_text(RIGHT.replace(f"{MARKER}\n", ""))
    kernel.run("lab.restore()")
    assert [each["text"] for each in kernel.reply["payload"]] == [RIGHT.rstrip()]


@pytest.mark.exhaustive
def test_leaving_a_passed_answer_is_announced_and_undone_in_one_step(kernel):
    assert "lab.restore" not in kernel.run(f"{RIGHT}# an ordinary edit")
    kernel.run(RIGHT)
    assert "checks passed" in kernel.run("lab.check()")
    assert "which passed" in kernel.run(with_body("return 5"))
    assert "passed. To restore it" in kernel.run("lab.check()")
    kernel.run("lab.undo()")
    assert kernel.workspace.answer(LAB).rstrip() == RIGHT.rstrip()


def test_a_failed_check_shows_its_own_prints_and_an_experiment_its_runs(kernel):
    kernel.run(
        RIGHT.replace(
            "    for _ in range(windows):",
            "    print('asked for', windows)\n    for _ in range(windows - 1):",
        )
    )
    shown = kernel.run("lab.check()")
    assert "printed during this check" in shown and "asked for" in shown and "lab.debug(1)" in shown
    assert "asked for 2" in kernel.run("runs = lab.run()")
    table = kernel.run("lab.watch().renamed('theirs') | runs")
    assert re.search("whose code.*theirs.*reference.*baseline.*yours", table, re.DOTALL)


@pytest.mark.parametrize("body", ["return 1 / 0", "while True: pass"])
@pytest.mark.exhaustive_except("return 1 / 0")
def test_debug_hands_over_the_arguments_of_a_call_that_never_returned(kernel, body):
    kernel.run(with_body(body))
    assert "They are now variables" in kernel.run("lab.debug(1)")
    assert kernel.run("type(windows), callable(ops.open_window)") == "(int, True)"
    assert "Choose one from 1 to" in kernel.run("lab.debug(99)")


@pytest.mark.exhaustive
def test_checking_a_failing_answer_twice_asks_whether_its_cell_was_run(kernel):
    kernel.run(with_body("return 2"))
    assert "same answer" not in kernel.run("lab.check()")
    assert "same answer" in kernel.run("lab.check()")


@pytest.mark.exhaustive
def test_an_edit_that_was_not_run_is_noticed_in_a_notebook_saved_since(kernel):
    notebook = build.student_notebook(LAB)
    next(cell for cell in notebook.cells if cell.id == "answer").source = with_body("return 3")
    nbformat.write(notebook, kernel.workspace.notebook(LAB))
    assert "now contains different code" in kernel.run("lab.check()")
    kernel.run(RIGHT)
    assert "now contains different code" not in kernel.run("lab.check()")


def test_a_cell_run_too_early_says_what_to_run(kernel):
    assert "Run All Above" in kernel.run("lab.replay(not_made_yet)")


@pytest.mark.parametrize("body", ["exit()", "input()", "while True: pass"])
@pytest.mark.exhaustive_except("exit()", "input()")
def test_the_kernel_outlives_a_bad_answer(kernel, body):
    source = with_body(body)
    kernel.run(source)
    assert f"line {len(source.splitlines())}" in kernel.run("lab.check()").lower()
    assert kernel.run("repr(_) == '0'") == "True"


def test_exit_called_in_the_kernel_ends_only_the_cell(kernel):
    kernel.run("exit()")
    assert kernel.reply["ename"] == "SystemExit"
    assert kernel.run("lab.lab.day") == "1"


def test_an_error_in_the_answer_is_a_note_and_its_text_stays_text(kernel):
    kernel.run(with_body("raise ValueError('<img src=x>')"))
    assert "<img src=x>" in kernel.run("runs = lab.run()\nruns")
    assert "<img" not in kernel.html
    assert kernel.reply["status"] == "ok"
    assert "Nothing to show yet" in kernel.run("lab.replay(runs)")


@pytest.mark.exhaustive
def test_a_run_on_a_failing_answer_says_that_it_fails(kernel):
    kernel.run(with_body("return 1"))
    assert "checks failed" in kernel.run("lab.check()")
    assert "fails some checks" in kernel.run("lab.run()")


def test_an_interrupted_experiment_says_so(kernel):
    kernel.run(with_body("import time; time.sleep(500)"))
    sent = []

    def interrupt(message):
        if message["msg_type"] == "update_display_data" and not sent:
            sent.append(kernel.manager.interrupt_kernel())

    assert "Nothing is lost" in kernel.run("lab.run()", interrupt)
    assert kernel.reply["status"] == "error"


def test_the_source_of_the_exercise_is_shown_hollow(kernel):
    assert "NotImplementedError" in kernel.run(f"lab.source({LAB.module!r}, {LAB.function!r})")


def test_under_nbgrader_the_labelled_cell_is_marked_with_the_chosen_seed(kernel):
    notebook = build.student_notebook(LAB)
    answer = next(cell for cell in notebook.cells if cell.id == "answer")
    answer.source = RIGHT.replace(MARKER, "")
    nbformat.write(notebook, kernel.workspace.notebook(LAB))
    assert read_answer(LAB, kernel.workspace.notebook(LAB)) == answer.source
    kernel.run(with_body("return 1"))
    patched = "import os, unittest.mock\nwith unittest.mock.patch.dict(os.environ, {}): display(lab.check())"
    assert "checks passed" in kernel.run(patched.format("NBGRADER_EXECUTION='autograde', NIGHTRUN_SEED='7'"))
    assert "Set it to a whole number" in kernel.run(patched.format("NIGHTRUN_SEED='seven'"))
