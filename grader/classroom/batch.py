"""Checks many answers in parallel. Each thread keeps its runner until it moves to another lab."""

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
from .machine import ran_out_of_resources, require_disk_space, require_passed, was_run
from .sandbox import Sandbox

_REMOVED = "The answer removed the grader's temporary folder, so it could not be checked."


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    seed: int
    timeout: float | None = DEFAULT_TIMEOUT  # None means each lab's default
    jobs: int = 1
    sandbox: Sandbox | None = None


@dataclass(frozen=True)
class Answer:
    lab: Lab
    source: str


def check_all(
    answers: Iterable[Answer], settings: Settings, on_progress: Callable[[Answer], None]
) -> dict[Answer, CheckReport]:
    """Check each answer, and return the reports.

    `on_progress` is called in the caller's thread. Raises HarnessError if the grading machine fails.
    """
    runners = _Runners(settings.sandbox)

    def check(answer: Answer) -> CheckReport:
        runner = runners.of(answer.lab)
        try:
            report = run_checks(answer.lab, answer.source, settings.seed, settings.timeout, runner)
        except (HarnessError, OSError):
            require_disk_space()  # if the disk is full, report that instead
            if runner.closed or runner.scratch.exists():
                raise
        if not runner.scratch.exists():  # possible only without a sandbox. Another answer may be the cause
            return _folder_removed_report(answer.lab)
        # A sandbox has its own disk space.
        if was_run(report) and not report.passed and not settings.sandbox:
            require_disk_space()
        return report

    # The runners close before the pool, so after an error or Ctrl-C the pool has no check to wait for.
    # The threads must also outlive the runners, because a sandbox dies with the thread that started it.
    with ThreadPoolExecutor(settings.jobs) as pool, contextlib.closing(runners):
        futures = {pool.submit(check, each): each for each in sorted(answers, key=lambda each: each.lab.slug)}
        reports = {}
        for future in as_completed(futures):
            reports[futures[future]] = future.result()
            on_progress(futures[future])
        for answer in [answer for answer, report in reports.items() if _was_disturbed(report)]:
            reports[answer] = pool.submit(check, answer).result()  # check it again, alone
        for lab in _labs_to_verify(reports):
            require_passed(lab, pool.submit(check, Answer(lab, reference_cell(lab))).result())
        return reports


def _folder_removed_report(lab: Lab) -> CheckReport:
    results = tuple(check.result(Status.NOT_RUN, _REMOVED) for check in list_checks(lab))
    return CheckReport(lab.key, results, _REMOVED, Cause.CRASHED)


def _was_disturbed(report: CheckReport) -> bool:
    """Return whether another answer that ran at the same time may have caused this result."""
    return report.problem == _REMOVED or ran_out_of_resources(report)


def _labs_to_verify(reports: dict[Answer, CheckReport]) -> list[Lab]:
    """Return the labs whose checks may be broken here: nobody passed, or someone's checks stopped early."""
    run = {answer: report for answer, report in reports.items() if was_run(report)}
    passed = {answer.lab for answer, report in run.items() if report.passed}
    stopped_early = {
        answer.lab for answer, report in run.items() if report.problem or ran_out_of_resources(report)
    }
    return sorted(({answer.lab for answer in run} - passed) | stopped_early, key=lambda lab: lab.slug)


class _Runners:
    def __init__(self, sandbox: Sandbox | None) -> None:
        self._sandbox = sandbox
        self._by_thread: dict[int, tuple[Lab, Runner]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def of(self, lab: Lab) -> Runner:
        """Return this thread's runner for the lab.

        Each lab has its own sandbox, which hides its reference.
        """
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
