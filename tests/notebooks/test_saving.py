"""Saving a notebook in real JupyterLab, and stopping and starting the course."""

import signal

import pytest
from playwright.sync_api import expect

from course.store.cells import Notebook
from course.workspace import Workspace
from grader.answers import reference_cell
from grader.labs import all_labs

FIRST = all_labs()[0]
RIGHT = reference_cell(FIRST).rstrip()
WRONG = RIGHT.replace("range(windows)", "range(windows - 1)")
SETUP, ANSWER, CHECKS, WRITTEN = range(4)


@pytest.fixture(autouse=True)
def workspace(tmp_path):
    """Day 1 has only the cells that are named above."""
    made = Workspace.create(tmp_path / "workspace")
    notebook = Notebook.parse(made.notebook(FIRST).read_bytes())
    cells = [cell for cell in notebook.cells if cell["id"] in ("setup", "answer", "checks", "explain")]
    made.notebook(FIRST).write_bytes(Notebook(notebook.document | {"cells": cells}).to_bytes())
    return made


class SlowSaves:
    """Holds back the server's replies to saves, as a busy machine does, until they are released."""

    def __init__(self, page):
        self.held, self.is_slow = [], True
        page.route("**/api/contents/**", self._answer)

    def _answer(self, route):
        if self.is_slow and route.request.method == "PUT":
            self.held.append((route, route.fetch()))
        else:
            route.continue_()

    def release(self):
        self.is_slow = False
        for route, response in self.held:
            route.fulfill(response=response)


def write(notebook, words):
    notebook.cells.nth(WRITTEN).dblclick()
    notebook.type(notebook.cells.nth(WRITTEN), words)


def test_slow_saves_bring_no_dialog_and_ctrl_c_waits_for_the_written_answer(start_jupyterlab, workspace):
    with start_jupyterlab(autosave=True) as jupyterlab:
        notebook, page = jupyterlab.offered(), jupyterlab.page
        saves = SlowSaves(page)
        write(notebook, "Because")
        jupyterlab.wait_until(lambda: saves.held)  # the file has changed, and the page does not know it yet
        page.keyboard.type(" nothing")
        page.keyboard.press("Control+s")
        page.keyboard.type(" was on disk.")
        jupyterlab.process.send_signal(signal.SIGINT)
        assert "Waiting for JupyterLab to save" in jupyterlab.process.stdout.readline()
        expect(page.get_by_text("File Changed")).to_have_count(0)
        saves.release()
        jupyterlab.wait_until(lambda: jupyterlab.process.poll() is not None)
        assert jupyterlab.process.stdout.read() == ""
    assert workspace.work(FIRST).explanation.current_text == "Because nothing was on disk."


@pytest.mark.exhaustive
def test_a_real_change_on_disk_is_still_reported_and_so_is_the_failed_save(start_jupyterlab, workspace):
    with start_jupyterlab(autosave=True) as jupyterlab:
        notebook, page = jupyterlab.offered(), jupyterlab.page
        write(notebook, "Before.")
        jupyterlab.wait_until(lambda: not page.evaluate("jupyterapp.shell.currentWidget.model.dirty"))
        workspace.restore(FIRST, workspace.add_version(FIRST, RIGHT))
        page.keyboard.type(" After.")
        page.get_by_role("button", name="Cancel").click()
        jupyterlab.process.send_signal(signal.SIGINT)
        while jupyterlab.process.poll() is None:
            if page.get_by_text("File Changed").is_visible():
                page.keyboard.press("Escape")
            page.wait_for_timeout(100)
        assert "could not be saved" in jupyterlab.process.stdout.read()
    assert workspace.saved_cell(FIRST) == RIGHT


@pytest.mark.exhaustive
def test_a_correction_that_was_saved_and_not_run_is_there_after_a_restart(
    start_jupyterlab, workspace, tmp_path
):
    with start_jupyterlab(autosave=False) as jupyterlab:
        notebook = jupyterlab.offered()
        for source in (RIGHT, WRONG):
            notebook.type(notebook.cells.nth(ANSWER), source)
            notebook.run_to_end(notebook.cells.nth(ANSWER))
        history = workspace.root / ".course" / "history" / f"{FIRST.slug}.json"
        notebook.type(notebook.cells.nth(ANSWER), "saved_and_typed_over = 1")
        jupyterlab.page.keyboard.press("Control+s")
        jupyterlab.wait_until(lambda: "saved_and_typed_over" in history.read_text())
        notebook.type(notebook.cells.nth(ANSWER), RIGHT)
        notebook.command("docmanager:save")

    # The second start also has a token in the learner's own settings.
    (tmp_path / "config" / "jupyter_server_config.py").write_text("c.ServerApp.token = 'theirs'")
    with start_jupyterlab(autosave=False) as jupyterlab:
        notebook = jupyterlab.offered()
        assert notebook.text_of("answer") == RIGHT
        notebook.command("notebook:run-all-cells")
        expect(notebook.cells.nth(CHECKS)).to_contain_text("checks passed")
