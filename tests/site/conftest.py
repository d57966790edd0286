"""The built site, served under a sub-path, and small copies of the course to edit.

Building the whole site runs every lesson. So only a test that is marked `exhaustive` gets the whole site,
and the others get a site of the first two days and their challenge, in English.
"""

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
def build(tmp_path_factory):
    """Call it with the options of `course site build`. It builds each site once, even if that fails."""

    @functools.cache
    def attempt(*options):
        folder = tmp_path_factory.mktemp("built") / "site"
        return folder, run_course("site", "build", "--strict", "--out", folder, *options)

    def build(*options):
        folder, done = attempt(*options)
        assert done.returncode == 0, done.stderr
        return folder

    return build


@pytest.fixture
def site(request, build):
    """One worker runs all the tests that use it. BUILT_SITE names a whole site to use instead."""
    if built := os.environ.get("BUILT_SITE"):
        return Path(built).resolve()
    if request.node.get_closest_marker("exhaustive"):
        return build()
    return build("--day=1", "--day=2", "--lang=en")


@pytest.fixture(params=["first-days", pytest.param("whole", marks=pytest.mark.exhaustive)])
def each_site(site):
    """Runs a test on the site of the first two days, and again on the whole site."""
    return site


class UnderSubPath(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        inside = path.startswith(f"/{SUB_PATH}/")
        return super().translate_path(path.removeprefix(f"/{SUB_PATH}") if inside else "/outside-the-site")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def serve():
    """Call it with a site's folder, and it returns the address."""
    with contextlib.ExitStack() as servers:

        @functools.cache
        def serve(site):
            handler = functools.partial(UnderSubPath, directory=site)
            server = servers.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            servers.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/{SUB_PATH}/"

        yield serve


@pytest.fixture
def address(serve, site):
    return serve(site)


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


@pytest.fixture
def another_page(browser, address):
    """A page that shares no storage with `page`, as in another browser."""
    with watched_page(browser, address) as page:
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


@pytest.fixture
def with_editor(site):
    if not (site / "editor").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The site has no editor. It needs npm.")


@pytest.fixture
def exercise(page, with_editor):
    """Call it with a lab."""
    return functools.partial(Exercise, page)


@pytest.fixture(scope="module")
def last_exercise(browser, serve):  # `serve` is named so that it outlasts the page
    with contextlib.ExitStack() as pages:

        @functools.lru_cache(maxsize=1)
        def exercise(address, lab):
            pages.close()
            return Exercise(pages.enter_context(watched_page(browser, address)), lab)

        yield exercise


@pytest.fixture
def shared_exercise(last_exercise, address, with_editor):
    """Call it with a lab. Tests of one lab that follow each other share its page, and so Python's start."""
    return functools.partial(last_exercise, address)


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
        "docs/learners.md": "# Set-up\n",
        "pyproject.toml": (data_root() / "pyproject.toml").read_text(),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root
