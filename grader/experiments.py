"""Runs a day's experiment on a learner's answers."""

import contextlib
import os
import queue
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from typing import Any

from nightrun.core.types import HarnessError

from .answers import is_reference, require_runnable
from .assembly import lab_files, lab_scripts
from .cache import cached
from .labs import Lab, labs_up_to
from .problems import AnswerError
from .running.jobs import LIST_RUNS, Job
from .running.runner import Runner, problem_in

__all__ = ["AnswerError", "RunResult", "run_experiment"]

DEFAULT_TIMEOUT = 300.0  # for one run. An endless loop is stopped much sooner
CACHE_VERSION = 1  # part of every cache key, so entries from another version are never read


@dataclass(frozen=True)
class RunResult:
    summary: dict[str, Any]  # the auditor's figures
    events: list[dict[str, Any]]
    output: str = ""  # what the answers printed. Of a long output, only the start and the end


def run_experiment(
    lab: Lab,
    answers: Mapping[int, str],
    names: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    on_progress: Callable[[str], None] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> dict[str, RunResult]:
    """Run the named runs of an experiment (by default all of `RUNS`), and return their results.

    Each run has its own process, and one run uses one core. A day that is not in `answers` uses the
    reference. Every run receives `settings` as keyword arguments. `on_progress` receives each run's name when
    that run ends, in the caller's thread. Raises AnswerError if an answer is hollow, raises an exception or
    never ends.
    """
    if lab.is_challenge:
        raise HarnessError(f"A challenge has no experiment. `course check {lab.key}` plays its scenarios.")
    own = {}
    for earlier in labs_up_to(lab):
        if earlier.day in answers and not is_reference(earlier, answers[earlier.day]):
            require_runnable(earlier, answers[earlier.day])
            # So that a cell and its saved file have the same cache key.
            own[earlier.day] = answers[earlier.day].rstrip()
    job = Job(str(lab.folder.resolve()), own, timeout, settings=dict(settings or {}))
    idle: queue.LifoQueue[Runner] = queue.LifoQueue()

    def run(one: Job) -> RunResult:
        runner = idle.get()
        try:
            return _run_cached(lab, one, runner)
        finally:
            idle.put(runner)

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # The runners close before the pool, so after an error or Ctrl-C the pool has no run to wait for.
    with ThreadPoolExecutor(cores) as pool, contextlib.ExitStack() as runners:
        idle.put(runners.enter_context(Runner()))
        listing = run(Job(job.lab_folder, {}, timeout, run=LIST_RUNS)).summary  # the same for every answer
        chosen = list(dict.fromkeys(listing["runs"] if names is None else names))
        for name in chosen:
            if name not in (known := listing["runs"] + listing["extra"]):
                raise HarnessError(f"Day {lab.day} has no run {name!r}. Choose from: {', '.join(known)}.")
        for _ in range(min(cores, len(chosen)) - 1):
            idle.put(runners.enter_context(Runner()))
        futures = {pool.submit(run, replace(job, run=name)): name for name in chosen}
        for future in as_completed(futures):
            future.result()
            if on_progress:
                on_progress(futures[future])
    return {name: future.result() for future, name in futures.items()}


def _run_cached(lab: Lab, job: Job, runner: Runner) -> RunResult:
    def files() -> dict[str, bytes]:
        scripts = {f"../{name}": content for name, content in lab_scripts(lab).items() if name != "checks.py"}
        return lab_files(lab, job.answers) | scripts

    if job.settings.get("folder"):  # the run depends on the folder's contents, which the cache key omits
        return _run_uncached(job, runner)
    settings = [CACHE_VERSION, job.run, job.settings]
    return RunResult(
        **cached(files, settings, lambda: vars(_run_uncached(job, runner)), lambda: runner.closed)
    )


def _run_uncached(job: Job, runner: Runner) -> RunResult:
    job_result = runner.run(job)
    printed = "".join(message["latest"] for message in job_result.messages("output")[:1])
    if problem := problem_in(job_result, job):
        text = str(problem)
        if printed.strip():
            text += f"\n\nYour code printed:\n{printed.rstrip()}"
        raise AnswerError(text, problem.cause) if job.answers else HarnessError(text)
    run = job_result.messages("run")[0]
    return RunResult(run["summary"], run["events"], printed)
