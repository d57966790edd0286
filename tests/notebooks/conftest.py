"""The labs that have a lesson, and a notebook open in real JupyterLab."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from course.notebook.build import lesson_path
from course.workspace import Workspace
from grader.labs import all_labs

PATIENCE = 400_000  # milliseconds: a day's experiments, not yet cached, on a loaded machine


def pytest_generate_tests(metafunc):
    if "lab" in metafunc.fixturenames:
        labs = [lab for lab in all_labs() if lesson_path(lab).exists()]
        metafunc.parametrize("lab", labs, ids=[lab.slug for lab in labs])


class OpenNotebook:
    """One notebook in the browser, driven as a learner would."""

    def __init__(self, page):
        self.page = page
        self.cells = page.locator(".jp-Notebook .jp-Cell")
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0, timeout=PATIENCE)
        self.page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()

    def menu(self, name, item):
        self.page.locator(".lm-MenuBar-item", has_text=name).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def run_all(self):
        self.menu("Run", "Run All Cells")
        last = self.page.locator(".jp-CodeCell .jp-InputPrompt").last
        error = self.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        last.filter(has_text=re.compile(r"\d")).or_(error).first.wait_for(state="attached")
        assert error.all_inner_texts() == []

    def cell(self, text):
        return self.page.locator(".jp-CodeCell").filter(has=self.page.locator(".cm-content", has_text=text))

    def run(self, cell):
        cell.locator(".jp-InputPrompt").click()
        self.page.keyboard.press("Control+Enter")

    def type(self, cell, source):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(source)

    def nudge(self, cell):
        """Move the cell's first control by one notch."""
        control = cell.locator(".jupyter-widgets").locator(".noUi-handle, select, input").first
        control.scroll_into_view_if_needed()
        if control.get_attribute("role") == "slider":
            at_top = control.get_attribute("aria-valuenow") == control.get_attribute("aria-valuemax")
            control.press("ArrowLeft" if at_top else "ArrowRight")
        elif control.get_attribute("type") == "checkbox":
            control.click()
        elif control.get_attribute("type") == "text":
            control.press("End")
            control.press("x")
            control.press("Enter")
        else:
            control.select_option(index=control.evaluate("list => (list.selectedIndex + 1) % list.length"))


@pytest.fixture
def jupyterlab(chromium, tmp_path):
    """Call it to run `course start` on a new workspace and open a day, by default the one that it offers."""
    workspace = Workspace.create(tmp_path / "workspace")
    theme = "JupyterLab Dark" if os.environ.get("THEME") == "dark" else "JupyterLab Light"
    settings = {
        "apputils-extension/themes": {"theme": theme},
        "notebook-extension/tracker": {"windowingMode": "none"},  # every cell is in the page
    }
    for name, content in settings.items():
        path = tmp_path / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(content))

    with contextlib.ExitStack() as stack:

        def start(lab=None, notebook=None):
            if notebook:
                nbformat.write(notebook, workspace.notebook(lab))
            url = stack.enter_context(course_start(workspace.root, tmp_path))
            if lab:
                url = re.sub(r"/lab\b.*\?", f"/lab/tree/notebooks/{lab.slug}.ipynb?", url)
            page = stack.enter_context(
                chromium.new_context(viewport={"width": 1400, "height": 1500})
            ).new_page()
            page.set_default_timeout(PATIENCE)
            page.goto(url)
            return OpenNotebook(page)

        start.workspace = workspace
        yield start


@contextlib.contextmanager
def course_start(root, scratch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "JUPYTER_PORT": str(port),
        "JUPYTERLAB_SETTINGS_DIR": str(scratch / "settings"),
        "JUPYTER_DATA_DIR": str(scratch / "data"),
        "JUPYTER_CONFIG_DIR": str(scratch / "config"),
        "IPYTHONDIR": str(scratch / "ipython"),
        "PYTHONUNBUFFERED": "1",
    }
    command = [sys.executable, "-m", "course", "start", str(root), "--no-browser"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next((line.strip() for line in process.stdout if "http://" in line), None)
            assert url, "`course start` ended without printing an address"
            yield url
        finally:
            process.send_signal(signal.SIGTERM)
