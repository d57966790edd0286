"""What every area's tests share: one cache of experiment runs, and a real browser."""

import os
import shutil
import tempfile

import pytest

from nightrun.core.types import CannotCheck
from nightrun.demo.browser import find_browser

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def pytest_configure(config):
    # xdist starts its workers after this hook, so they inherit the variable and share the folder.
    if os.environ.get("NIGHTRUN_CACHE"):
        return
    folder = tempfile.mkdtemp(prefix="nightrun-cache-")
    os.environ["NIGHTRUN_CACHE"] = folder
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    config.add_cleanup(lambda: os.environ.pop("NIGHTRUN_CACHE", None))


def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="module")
def chromium():
    """A headless Playwright browser.

    Playwright keeps an event loop running in this thread while it is open, which upsets code that
    starts its own. So the browser closes with each module and not with the whole run.
    """
    try:
        path = find_browser()
    except CannotCheck as error:
        reason = f"The browser tests cannot run: {error}"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)
        yield browser
        browser.close()
