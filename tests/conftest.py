"""What every area's tests share: one cache of experiment runs, and a real browser."""

import os
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from nightrun.core.types import CannotCheck
from nightrun.demo.browser import find_browser

sys.modules.setdefault("rfc3987_syntax", None)  # as the `course` command does, for the same second

SAMPLES = tomllib.loads(Path(__file__).with_name("samples.toml").read_text())
LONGEST = (
    "notebooks-test_jupyterlab",
    "harness-test_overnight",
    "notebooks-test_lessons",
    "site-test_building",
)
QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Or each real night would leave its worktree in the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


def pytest_addoption(parser):
    parser.addoption("--sweeps", action="store_true", help="run only the cases that samples.toml leaves out")


def pytest_configure(config):
    # xdist starts its workers after this hook, so they inherit the variable and share the folder.
    if os.environ.get("NIGHTRUN_CACHE"):
        return
    folder = tempfile.mkdtemp(prefix="nightrun-cache-")
    os.environ["NIGHTRUN_CACHE"] = folder
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    config.add_cleanup(lambda: os.environ.pop("NIGHTRUN_CACHE", None))


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in the same hook
def pytest_collection_modifyitems(config, items):
    """Tests that share a fixture share a worker, so that none is made twice or waited for."""
    for name in SAMPLES.keys() & {item.originalname for item in items}:
        cases = {item.callspec.id for item in items if item.originalname == name}
        assert cases >= set(SAMPLES[name]) or any("::" in each for each in config.args), (
            f"samples.toml names no case of {name}"
        )
    if not any(".py" in each for each in config.args):  # a file that is asked for runs whole
        sweeping = config.getoption("sweeps")
        config.hook.pytest_deselected(items=[item for item in items if is_swept(item) != sweeping])
        items[:] = [item for item in items if is_swept(item) == sweeping]
    for item in items:
        if "browser_path" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        if {"browser_path", "site"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    slow = {group_of(item) for item in items if item.get_closest_marker("slow")}
    # The site's build makes every lesson's runs. The quick files go beside it; the rest find them cached.
    order = {"site": 0} | dict.fromkeys(LONGEST, 2)
    items.sort(key=lambda item: order.get(group_of(item), 3 if group_of(item) in slow else 1))


def is_swept(item):
    return item.originalname in SAMPLES and item.callspec.id not in SAMPLES[item.originalname]


def group_of(item):
    return "site" if "site" in item.fixturenames else f"{item.path.parent.name}-{item.path.stem}"


@pytest.fixture(scope="session")
def no_browser():
    """Call it with the reason why a test cannot use a browser. Only outside CI is that a skip."""
    return lambda why: (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No browser to test in: {why}")


@pytest.fixture(scope="session")
def browser_path(no_browser):
    try:
        return find_browser()
    except CannotCheck as error:
        no_browser(error)


@pytest.fixture(scope="module")
def chromium(browser_path):
    """A headless Playwright browser.

    Playwright keeps an event loop running in this thread while it is open, which upsets code that
    starts its own. So the browser closes with each module and not with the whole run.
    """
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=QUIET_BROWSER)
        yield browser
        browser.close()
