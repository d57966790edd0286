"""Checking many answers at once: a warm runner for each thread, kept while the day stays the same."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from nightrun.core.types import HarnessError

from ..checks import DEFAULT_SEED, DEFAULT_TIMEOUT, CheckReport, run_checks
from ..labs import Lab
from ..running.runner import Runner
from .sandbox import Sandbox


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    seed: int = DEFAULT_SEED
    timeout: float = DEFAULT_TIMEOUT
    jobs: int = 1
    sandbox: Sandbox | None = None


@dataclass(frozen=True)
class Answer:
    lab: Lab
    source: str


def check_all(
    answers: Iterable[Answer], settings: Settings, on_progress: Callable[[Answer], None]
) -> dict[Answer, CheckReport]:
    """Check each answer. `on_progress` is called in the caller's thread."""
    runners = _Runners(settings.sandbox)

    def check(answer: Answer) -> CheckReport:
        return run_checks(answer.lab, answer.source, settings.seed, settings.timeout, runners.of(answer.lab))

    # The runners close first, so after an error or Ctrl-C the pool has no check left to wait for.
    # The threads must outlive them too: a sandbox dies with the thread that started it.
    with ThreadPoolExecutor(settings.jobs) as pool, contextlib.closing(runners):
        futures = {pool.submit(check, each): each for each in sorted(answers, key=lambda each: each.lab.day)}
        reports = {}
        for future in as_completed(futures):
            reports[futures[future]] = future.result()
            on_progress(futures[future])
        return reports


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
            if current and current[0] == lab:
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
