"""What every area's tests share: the markers, one cache of experiment runs, and a real browser."""

import hashlib
import itertools
import os
import re
import shutil
import subprocess
import sys
from importlib import metadata

import pytest

from nightrun.core.types import CannotCheck
from nightrun.demo.browser import NAMES, find_browser
from nightrun.sandbox.bubblewrap import why_no_sandbox

sys.modules.setdefault("rfc3987_syntax", None)  # as the `course` command does, for the same second

LONGEST = (
    "notebooks-test_jupyterlab",
    "harness-test_overnight",
    "grading-test_nbgrader",
    "challenges-test_every_challenge",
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


@pytest.fixture(scope="session")
def plain_git_config(tmp_path_factory):
    """A file for GIT_CONFIG_GLOBAL. Of the machine's settings it keeps only the format of new repositories.

    So a run of the tests with `init.defaultRefFormat=reftable` reaches every repository that they make.
    """
    asked = subprocess.run(["git", "config", "init.defaultRefFormat"], capture_output=True, text=True)
    path = tmp_path_factory.mktemp("git") / "config"
    path.write_text(f"[init]\ndefaultRefFormat = {asked.stdout}" if asked.stdout else "")
    return str(path)


@pytest.fixture
def reftable(monkeypatch, tmp_path_factory, pytestconfig):
    """Make reftable the default, with a git that has the setting. Under CI, fail where there is none."""
    if (installed := pytestconfig.rootpath / "build/new-git/bin").is_dir():  # see .ci/run
        monkeypatch.setenv("PATH", str(installed), prepend=os.pathsep)
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (2, 47):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs git 2.47. See .ci/run.")
    path = tmp_path_factory.mktemp("git") / "config"
    path.write_text("[init]\ndefaultRefFormat = reftable\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(path))


def pytest_configure(config):
    # xdist starts its workers after this hook, so they inherit the variable and share the folder.
    if not os.environ.get("NIGHTRUN_CACHE"):
        os.environ["NIGHTRUN_CACHE"] = str(cache_folder(config.rootpath))
        config.add_cleanup(lambda: os.environ.pop("NIGHTRUN_CACHE", None))


def cache_folder(root):
    """Return the folder that keeps experiment runs and the site's recordings from one test run to the next.

    An entry's own key covers the harness and the lab. The folder's name covers the rest of what can change
    a result: the code that runs it, Python, the installed packages and the browser.
    """
    packages = sorted({(each.name, each.version) for each in metadata.distributions()}, key=str)
    digest = hashlib.sha256(repr([sys.version, packages, [shutil.which(name) for name in NAMES]]).encode())
    for path in sorted([*root.glob("grader/**/*.py"), *root.glob("course/**/*.py")]):
        digest.update(path.read_bytes())
    return root / "build/test-cache" / digest.hexdigest()[:16]


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """Turn `exhaustive_except(ID, ...)` on a test into `exhaustive` on each of its other cases."""
    cases = yield
    if isinstance(cases, list) and cases and (marker := cases[0].get_closest_marker("exhaustive_except")):
        unknown = set(marker.args) - {case.callspec.id for case in cases}
        assert not unknown, f"{cases[0].originalname} has no case with the id {sorted(unknown)}"
        for case in cases:
            if case.callspec.id not in marker.args:
                case.add_marker(pytest.mark.exhaustive)
    return cases


@pytest.hookimpl(tryfirst=True)  # xdist and -m read the markers in the same hook
def pytest_collection_modifyitems(items):
    """Tests that share a fixture share a worker, so that none is made twice or waited for."""
    for item in items:
        if "browser_path" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        if {"browser_path", "site"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    slow = {group_of(item) for item in items if item.get_closest_marker("slow")}
    # The longest groups start first and the quick ones last, so that the workers finish together.
    order = {"site": 0} | dict.fromkeys(LONGEST, 1)
    items.sort(key=lambda item: order.get(group_of(item), 2 if group_of(item) in slow else 3))


def group_of(item):
    return "site" if "site" in item.fixturenames else f"{item.path.parent.name}-{item.path.stem}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("sandbox"):
        require_sandbox()


@pytest.fixture(scope="session")
def bubblewrap():
    """The marker `sandbox` as a fixture, for other fixtures to use."""
    require_sandbox()


def require_sandbox():
    """Skip a test where no sandbox can start. Under CI, fail it."""
    if reason := why_no_sandbox():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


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


@pytest.fixture
def killed_during():
    """Call an action in a process that dies just before its Nth change to a file. Say whether it died."""
    killed = 9

    def call(action, number):
        if (child := os.fork()) == 0:
            changes = itertools.count(1)

            def die(event, arguments):
                is_change = event in ("os.rename", "os.remove") and os.path.exists(arguments[0])
                if is_change and next(changes) == number:
                    os._exit(killed)

            try:
                sys.addaudithook(die)
                action()
                os._exit(0)
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, killed)
        return code == killed

    return call
