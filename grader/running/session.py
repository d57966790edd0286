"""Runs one pytest session on a lab's `checks.py`, inside the answer's process."""

import importlib
import linecache
from dataclasses import replace
from pathlib import Path

import pytest
from _pytest.config import default_plugins, get_config

from nightrun.core.types import HarnessError

from .. import checking
from ..problems import Cause, explain, number_of, shorten, stack_of
from ..scenarios import Played, Scenario, ScenarioResult, excerpt, find_scenario, result_of
from .tampering import TAMPERED, CodeSnapshot
from .watchdog import Watchdog

# These plugins only cost time here, or would take over the output and signals that the watchdog needs.
_UNUSED = (
    *("cacheprovider", "debugging", "doctest", "faulthandler", "junitxml", "legacypath"),
    *("logging", "pastebin", "setuponly", "setupplan", "stepwise", "terminal", "terminalprogress"),
    *("threadexception", "unittest", "unraisableexception", "warnings"),
)

# Import the plugins once in the fork server, so that pytest does not import them in every fork.
for _name in set(default_plugins) - set(_UNUSED):
    importlib.import_module(f"_pytest.{_name}")
get_config([f"-pno:{name}" for name in _UNUSED])  # this call fills the caches of patterns and signatures


def run_session(folder: Path, seed: int, watchdog: Watchdog, snapshot: CodeSnapshot, only: str = "") -> None:
    # Import checks.py before pytest does, so that an error in it is a normal exception with a traceback.
    if not snapshot.load_checks():
        watchdog.halt(TAMPERED, Cause.CRASHED)
    status = pytest.main(
        pytest_arguments(folder, only), plugins=[checking, _Reporter(seed, watchdog, snapshot, bool(only))]
    )
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        watchdog.halt(f"pytest could not run the lab's checks: {status!r}.", Cause.CRASHED)


def play_alone(label: str, name: str, seed: int, watchdog: Watchdog) -> None:
    """Play one scenario of a challenge outside any check, and send its complete trace."""
    try:
        scenario = find_scenario(checking.scenarios_for(seed), name, label)
    except HarnessError as error:
        watchdog.send("unknown", message=str(error))
        return
    watchdog.send("scenario", result=vars(_as_result(scenario, checking.play(scenario), watchdog)))


def _as_result(scenario: Scenario, played: Played | Exception, watchdog: Watchdog) -> ScenarioResult:
    if isinstance(played, Exception):
        played = Played(won=False, verdict=explain(played, watchdog.cells))
    return result_of(scenario, played)


def pytest_arguments(folder: Path, only: str = "") -> list[str]:
    """Return the arguments that run the `checks.py` in `folder`: all its tests, or only the named test."""
    settings = folder / "pytest.ini"  # with this file, pytest does not search the parent folders
    settings.write_text("[pytest]\n", encoding="utf-8")
    tests = str(folder / "checks.py")
    if only:
        tests += f"::{only}"
    arguments = [tests, "-c", str(settings), f"--basetemp={folder / 'tmp' / 'checks'}", "--noconftest"]
    return [*arguments, "--assert=plain", "--capture=no", *(f"-pno:{name}" for name in _UNUSED)]


class _Reporter:
    """Sends each case's result as soon as it is known, so that a later crash cannot lose it."""

    def __init__(self, seed: int, watchdog: Watchdog, snapshot: CodeSnapshot, alone: bool) -> None:
        self._alone = alone
        self._seed = seed
        self._watchdog = watchdog
        self._snapshot = snapshot

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[checking.SEED] = self._seed

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            self._watchdog.send("planned", test=_test_name(item))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._watchdog.send("started", test=_test_name(item))
        self._watchdog.expect_progress()
        if not self._alone:
            self._watchdog.printed()  # discard the output of the previous check

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport:
        # This replaces pytest's own report, whose tracebacks take longer to format than the checks take to
        # run.
        while checking.PLAYED:
            self._report_scenario(*checking.PLAYED.pop(0))
        if call.excinfo:  # this includes a skip, because a check passes only if it runs to its end
            message, crashed = self._describe(call.excinfo.value)
            output = self._watchdog.printed()
            line = number_of(self._watchdog.cells.raising(call.excinfo.value))
            self._watchdog.send(
                "failed", test=_test_name(item), message=message, crashed=crashed, output=output, line=line
            )
        elif call.when == "call":
            if not self._snapshot.intact():
                self._watchdog.halt(TAMPERED, Cause.CRASHED)
            self._watchdog.send("passed", test=_test_name(item))
        assert call.when != "collect"
        return pytest.TestReport(
            item.nodeid, item.location, {}, "failed" if call.excinfo else "passed", None, call.when
        )

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        cells = self._watchdog.cells
        self._watchdog.halt(explain(excinfo.value, cells), Cause.CRASHED, cells.raising(excinfo.value))

    def _report_scenario(self, scenario: Scenario, played: Played | Exception) -> None:
        result = _as_result(scenario, played, self._watchdog)
        trace = () if result.won else excerpt(result.trace)
        self._watchdog.send("scenario", result=vars(replace(result, trace=trace)))

    def _describe(self, error: BaseException) -> tuple[str, bool]:
        """Return the message for the learner, and whether the answer crashed instead of failing a check."""
        where = self._watchdog.cells.raising(error)
        if isinstance(error, checking.Mismatch):
            return shorten(str(error), 2000) + (
                f"\n{where} was running at that moment." if where else ""
            ), False
        if isinstance(error, AssertionError | pytest.fail.Exception) and not where:
            detail = str(error) or linecache.getline(*stack_of(error)[0]).strip()
            return f"This assertion failed: {shorten(detail, 2000)}", False
        return explain(error, self._watchdog.cells), True


def _test_name(item: pytest.Item) -> str:
    return item.name.partition("[")[0]
