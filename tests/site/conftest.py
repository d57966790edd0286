"""The whole site, built once and served under a sub-path, and small copies of the course to edit."""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from grader.labs import all_labs, data_root

SUB_PATH = "some/course"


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
        return Path(built)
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


@pytest.fixture
def page(chromium, address, request):
    """Fails its test on any console error, and on any request that would leave the site."""
    troubles = []

    def refuse(route):
        troubles.append(f"asked for {route.request.url}")
        route.abort()

    with chromium.new_context(base_url=address, reduced_motion="reduce") as browser:
        browser.set_default_timeout(90_000)
        browser.route(lambda url: not url.startswith(address), refuse)
        if "search" not in request.node.name:  # every page would index the whole site as it loads
            empty = {"config": {"lang": ["en"], "separator": " ", "pipeline": [], "fields": {}}, "docs": []}
            browser.route("**/search_index.json", lambda route: route.fulfill(json=empty))
        page = browser.new_page()
        page.on(
            "console", lambda said: said.type == "error" and troubles.append(f"{said.text} {said.location}")
        )
        page.on("pageerror", lambda error: troubles.append(str(error)))
        yield page
    assert troubles == []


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
