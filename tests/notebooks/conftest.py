"""The labs that have a lesson, and a notebook open in real JupyterLab."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from course.building import lesson_path
from course.workspace import Workspace
from grader.labs import all_challenges, all_labs

# In milliseconds: enough for a day's experiments, not yet cached, on a loaded machine.
PATIENCE = int(os.environ.get("PATIENCE", 400)) * 1000

CLOSE_ALL = """async () => {
    await jupyterapp.restored;
    for (const panel of [...jupyterapp.shell.widgets("main")]) {
        await panel.sessionContext?.ready;
        await panel.sessionContext?.shutdown().catch(() => {}); // a kernel that was lost is gone already
        panel.dispose();
    }
    const {sessions, kernels} = jupyterapp.serviceManager;
    await Promise.all([sessions.refreshRunning(), kernels.refreshRunning()]);
}"""
# Returns whether the kernel answered. Now and then JupyterLab loses one that starts just as another stops.
OPEN = """async ([path, patience]) => {
    const {sessionContext} = await jupyterapp.commands.execute("docmanager:open", {path});
    const kernel = () => sessionContext.session?.kernel;
    let hasAnswered = false;
    sessionContext.ready.then(() => kernel()?.info.then(() => (hasAnswered = true), () => {}));
    for (const deadline = Date.now() + patience; Date.now() < deadline; ) {
        if (sessionContext.isReady && (!kernel() || kernel().isDisposed)) return false;
        if (hasAnswered) return true;
        await new Promise(done => setTimeout(done, 50));
    }
    return false;
}"""


def pytest_generate_tests(metafunc):
    if "lab" in metafunc.fixturenames:
        labs = [lab for lab in all_labs() if lesson_path(lab).exists()]
        metafunc.parametrize("lab", labs, ids=[lab.slug for lab in labs])
    if "challenge" in metafunc.fixturenames:
        metafunc.parametrize("challenge", all_challenges(), ids=lambda lab: lab.name)


class OpenNotebook:
    """One notebook in the browser, driven as a learner would."""

    def __init__(self, page):
        self.page = page
        self.cells = page.locator(".jp-Notebook .jp-Cell")
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0, timeout=PATIENCE)
        # The toolbar's indicator says "idle" too early, while JupyterLab still drops cells that are run.
        self.page.locator("#jp-main-statusbar").get_by_text("(ipykernel) | Idle").wait_for()

    def menu(self, name, item):
        self.page.locator(".lm-MenuBar-item", has_text=name).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def run_all(self):
        self.menu("Run", "Run All Cells")
        last = self.page.locator(".jp-CodeCell .jp-InputPrompt").last
        error = self.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        last.filter(has_text=re.compile(r"\d")).or_(error).first.wait_for(state="attached")
        assert error.all_inner_texts() == []

    def outputs(self):
        """By the cell's id, as they would be saved."""
        saved = self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()")
        return {cell["id"]: cell.get("outputs", []) for cell in saved["cells"]}

    def cell(self, text):
        return self.page.locator(".jp-CodeCell").filter(has=self.page.locator(".cm-content", has_text=text))

    def run(self, cell):
        cell.locator(".jp-InputPrompt").click()
        self.page.keyboard.press("Control+Enter")

    def type(self, cell, source):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(source)

    def command(self, *names):
        for name in names:
            self.page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)

    def text_of(self, cell_id):
        cells = self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()")["cells"]
        return "".join(next(cell["source"] for cell in cells if cell["id"] == cell_id))

    def restart_kernel(self):
        self.menu("Kernel", "Restart Kernel…")
        self.page.get_by_role("button", name="Confirm Kernel Restart").click()
        self.page.locator("#jp-main-statusbar").get_by_text("(ipykernel) | Idle").wait_for(state="hidden")
        self.wait_until_idle()

    def run_to_end(self, cell):
        cell.locator(".jp-InputPrompt").click()
        self.command("notebook:run-cell")

    def new_cell(self, source):
        """At the notebook's end, and run."""
        self.cells.last.locator(".jp-InputPrompt").click()
        self.command("notebook:insert-cell-below")
        cell = self.cells.nth(self.cells.count() - 1)
        self.type(cell, source)
        self.run_to_end(cell)
        return cell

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


class JupyterLab:
    """The page that `course start` offers. Loading it costs more than a day's test, so a module shares it."""

    def __init__(self, page, workspace, process):
        self.process = process
        self.page = page
        self.workspace = workspace

    def offered(self):
        return OpenNotebook(self.page)

    def open(self, lab, notebook):
        """Close what is open, with its kernel, and open this notebook as the day's."""
        self.close()
        nbformat.write(notebook, self.workspace.notebook(lab))
        return self.reopen(lab)

    def close(self):
        """With its kernel, and without saving."""
        self.page.locator("#jp-main-dock-panel .jp-MainAreaWidget").first.wait_for(state="attached")
        self.page.evaluate(CLOSE_ALL)

    def wait_until(self, condition):
        """Wait for something outside the page, which keeps running meanwhile."""
        deadline = time.monotonic() + PATIENCE / 1000
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            self.page.wait_for_timeout(50)

    def reopen(self, lab):
        for _ in range(3):
            if self.page.evaluate(OPEN, [f"notebooks/{lab.slug}.ipynb", PATIENCE // 4]):
                return OpenNotebook(self.page)
            self.close()
        pytest.fail("The notebook's kernel did not start.")


@pytest.fixture(scope="module")
def jupyterlab(chromium, tmp_path_factory):
    with in_jupyterlab(chromium, tmp_path_factory.mktemp("jupyterlab"), autosave=False) as opened:
        yield opened


@pytest.fixture
def start_jupyterlab(chromium, tmp_path):
    """For a `with` block: a JupyterLab that the test may stop. Each start has the same workspace."""
    return lambda autosave, options=(): in_jupyterlab(chromium, tmp_path, autosave, options=options)


@contextlib.contextmanager
def in_jupyterlab(chromium, scratch, autosave, theme="light", height=700, options=()):
    settings = "settings/@jupyterlab/{}.jupyterlab-settings".format
    files = {
        settings("apputils-extension/themes"): {"theme": f"JupyterLab {theme.title()}"},
        settings("notebook-extension/tracker"): {"windowingMode": "none"},  # every cell is in the page
        settings("docmanager-extension/plugin"): {"autosave": autosave},
        "config/jupyter_lab_config.json": {"LabApp": {"expose_app_in_browser": True}},
    }
    for name, content in files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_text(json.dumps(content))
    viewport = {"width": 1400, "height": height}
    with (
        course_start(scratch / "workspace", scratch, options) as (url, process),
        chromium.new_context(viewport=viewport, reduced_motion="reduce") as browser,
    ):
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(url)
        yield JupyterLab(page, Workspace(scratch / "workspace"), process)
        page.screenshot(path=scratch / "last-seen.png")  # for whoever looks into a failure


@contextlib.contextmanager
def course_start(root, scratch, options=()):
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
    command = [sys.executable, "-m", "course", "start", str(root), "--no-browser", *options]
    with subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell that starts pytest in the background has it ignore Ctrl-C, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            url = next((line.strip() for line in process.stdout if "http://" in line), None)
            assert url, "`course start` ended without printing an address"
            assert "Ctrl-C" in process.stdout.readline()
            yield url, process
        finally:
            process.send_signal(signal.SIGTERM)


@pytest.fixture
def patience():
    return PATIENCE
