"""Checking many answers at once: a warm runner for each thread, kept while the day stays the same."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from nightrun.core.types import HarnessError

from ..answers import reference_cell
from ..checks import CheckReport, Status, list_checks, run_checks
from ..labs import DEFAULT_TIMEOUT, Lab
from ..problems import Cause
from ..running.runner import Runner
from .machine import names_a_shortage, require_passed, require_room, was_run
from .sandbox import Sandbox

_REMOVED = "The answer removed the grader's temporary folder, so it could not be checked."


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    seed: int
    timeout: float | None = DEFAULT_TIMEOUT  # None for each lab's own
    jobs: int = 1
    sandbox: Sandbox | None = None


@dataclass(frozen=True)
class Answer:
    lab: Lab
    source: str


def check_all(
    answers: Iterable[Answer], settings: Settings, on_progress: Callable[[Answer], None]
) -> dict[Answer, CheckReport]:
    """Check each answer. `on_progress` is called in the caller's thread. A fault of the machine raises."""
    runners = _Runners(settings.sandbox)

    def check(answer: Answer) -> CheckReport:
        runner = runners.of(answer.lab)
        try:
            report = run_checks(answer.lab, answer.source, settings.seed, settings.timeout, runner)
        except (HarnessError, OSError):
            require_room()  # which is the better message, if that is the cause
            if runner.closed or runner.scratch.exists():
                raise
        if not runner.scratch.exists():  # only without a sandbox. Another answer may have done it
            return _removed_the_folder(answer.lab)
        if was_run(report) and not report.passed and not settings.sandbox:  # a sandbox has a disk of its own
            require_room()
        return report

    # The runners close first, so after an error or Ctrl-C the pool has no check left to wait for.
    # The threads must outlive them too: a sandbox dies with the thread that started it.
    with ThreadPoolExecutor(settings.jobs) as pool, contextlib.closing(runners):
        futures = {pool.submit(check, each): each for each in sorted(answers, key=lambda each: each.lab.slug)}
        reports = {}
        for future in as_completed(futures):
            reports[futures[future]] = future.result()
            on_progress(futures[future])
        for answer in [answer for answer, report in reports.items() if _was_disturbed(report)]:
            reports[answer] = pool.submit(check, answer).result()  # alone, this time
        for lab in _in_doubt(reports):
            require_passed(lab, pool.submit(check, Answer(lab, reference_cell(lab))).result())
        return reports


def _removed_the_folder(lab: Lab) -> CheckReport:
    results = tuple(check.result(Status.NOT_RUN, _REMOVED) for check in list_checks(lab))
    return CheckReport(lab.key, results, _REMOVED, Cause.CRASHED)


def _was_disturbed(report: CheckReport) -> bool:
    """Whether another answer, running at the same time, may have caused this result."""
    return report.problem == _REMOVED or names_a_shortage(report)


def _in_doubt(reports: dict[Answer, CheckReport]) -> list[Lab]:
    """The labs whose checks have not been seen to work: nobody passed them, or somebody's were cut short."""
    run = {answer: report for answer, report in reports.items() if was_run(report)}
    passed = {answer.lab for answer, report in run.items() if report.passed}
    cut_short = {answer.lab for answer, report in run.items() if report.problem or names_a_shortage(report)}
    return sorted(({answer.lab for answer in run} - passed) | cut_short, key=lambda lab: lab.slug)


class _Runners:
    def __init__(self, sandbox: Sandbox | None) -> None:
        self._sandbox = sandbox
        self._by_thread: dict[int, tuple[Lab, Runner]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def of(self, lab: Lab) -> Runner:
        """This thread's runner. Each day has its own sandbox, which withholds that day's reference."""
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise HarnessError("Grading was stopped.")
            current = self._by_thread.get(thread)
            if current and current[0] == lab and current[1].scratch.exists():
                return current[1]
            runner = Runner(self._sandbox.command(lab) if self._sandbox else ())
            self._by_thread[thread] = lab, runner
        if current:
            current[1].close()
        return runner

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for _, runner in self._by_thread.values():
            runner.close()
