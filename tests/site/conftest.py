"""The whole site, built once and served under a sub-path, and small copies of the course to edit."""

import contextlib
import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from grader.labs import all_labs, data_root

SUB_PATH = "some/course"
# Playwright's own insert_text adds a line in Firefox.
PASTE = """(editor, text) => {
    const clipboardData = new DataTransfer()
    clipboardData.setData("text/plain", text)
    editor.dispatchEvent(Object.assign(new Event("paste", {bubbles: true}), {clipboardData}))
}"""


def run_course(*arguments, cwd=None):
    command = [sys.executable, "-P", "-m", "course", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=1500)


@pytest.fixture(scope="session")
def course():
    return run_course


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """One worker runs all the tests that use it. BUILT_SITE names a build to use instead."""
    if built := os.environ.get("BUILT_SITE"):
        return Path(built).resolve()
    folder = tmp_path_factory.mktemp("built") / "site"
    done = run_course("site", "build", "--strict", "--out", folder)
    assert done.returncode == 0, done.stderr
    return folder


class UnderSubPath(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        inside = path.startswith(f"/{SUB_PATH}/")
        return super().translate_path(path.removeprefix(f"/{SUB_PATH}") if inside else "/outside-the-site")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address(site):
    handler = functools.partial(UnderSubPath, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SUB_PATH}/"
        server.shutdown()


@contextlib.contextmanager
def watched_page(browser, address, search=False):
    """Fails on any console error, and on any request that would leave the site."""
    troubles = []

    def refuse(route):
        troubles.append(f"asked for {route.request.url}")
        route.abort()

    with browser.new_context(base_url=address, reduced_motion="reduce") as context:
        context.set_default_timeout(90_000)
        context.route(lambda url: not url.startswith((address, "blob:")), refuse)
        if not search:  # every page would index the whole site as it loads
            empty = {"config": {"lang": ["en"], "separator": " ", "pipeline": [], "fields": {}}, "docs": []}
            context.route("**/search_index.json", lambda route: route.fulfill(json=empty))
        page = context.new_page()
        page.on(
            "console", lambda said: said.type == "error" and troubles.append(f"{said.text} {said.location}")
        )
        page.on("pageerror", lambda error: troubles.append(str(error)))
        yield page
    assert troubles == []


@pytest.fixture(scope="module")
def browser(request, browser_path):
    """Chromium, unless FIREFOX names that program."""
    if not (program := os.environ.get("FIREFOX")):
        yield request.getfixturevalue("chromium")
        return
    with (
        sync_playwright() as playwright,
        playwright.firefox.launch(channel="moz-firefox", executable_path=program) as firefox,
    ):
        yield firefox


@pytest.fixture
def page(browser, address, request):
    with watched_page(browser, address, "search" in request.node.name) as page:
        yield page


class Exercise:
    """A lesson's editor, used as a reader uses it."""

    def __init__(self, page, lab):
        self.page = page
        self.editor = page.get_by_role("textbox", name="Your answer")
        self.status = page.locator("#editor").get_by_role("status")
        self.marks = page.locator("[data-part=marks]")
        page.goto(f"{lab.slug}/" if lab.is_challenge else f"days/{lab.slug}/")

    def write(self, source):
        self.editor.press("ControlOrMeta+a")
        self.editor.evaluate(PASTE, source)

    def verdict(self):
        """Waits for the run that has been started."""
        self.page.locator("[data-part=marks][aria-busy=false]").wait_for(state="attached", timeout=300_000)
        return self.status.text_content()

    def check(self, source):
        self.write(source)
        self.page.get_by_role("button", name="Run the checks").click()
        return self.verdict()

    def signs(self):
        return self.marks.locator(".nr-check > b").evaluate_all("all => all.map(each => each.ariaLabel)")


@pytest.fixture(scope="session")
def with_editor(site):
    if not (site / "editor").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The site has no editor. It needs npm.")


@pytest.fixture
def exercise(page, with_editor):
    """Call it with a lab."""
    return functools.partial(Exercise, page)


@pytest.fixture(scope="module")
def shared_exercise(browser, address, with_editor):
    """Call it with a lab. Tests of one lab that follow each other share its page, and so Python's start."""
    with contextlib.ExitStack() as pages:

        @functools.lru_cache(maxsize=1)
        def exercise(lab):
            pages.close()
            return Exercise(pages.enter_context(watched_page(browser, address)), lab)

        yield exercise


@pytest.fixture
def copy(tmp_path):
    """A copy of the course with its first day alone, a bare home page and one doc."""
    root, lab = tmp_path / "copy", all_labs()[0]
    skipped = shutil.ignore_patterns("__pycache__", "lessons", "pages")
    for name in ("course", "grader", "nightrun", "site", f"labs/{lab.slug}"):
        shutil.copytree(data_root() / name, root / name, ignore=skipped)
    files = {
        f"course/lessons/{lab.slug}.md": (data_root() / f"course/lessons/{lab.slug}.md").read_text(),
        "site/pages/index.md": "# Home\n\n{{ week() }}\n\n{{ diagram() }}\n",
        "docs/setup.md": "# Set-up\n",
        "pyproject.toml": (data_root() / "pyproject.toml").read_text(),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root
