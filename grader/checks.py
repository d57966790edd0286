"""Runs a lab's checks on one answer, and reports the results."""

import ast
import contextlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

from nightrun.core.types import HarnessError

from .answers import require_runnable
from .assembly import lab_scripts
from .labs import Lab
from .problems import AnswerError, Cause
from .running.jobs import Job, JobResult
from .running.runner import Runner, problem_in
from .scenarios import ScenarioResult

DEFAULT_SEED = 0

# Python 3.11 can fail when two threads build syntax trees at once. Threads also share warning filters.
_PARSING = threading.Lock()
_parse_checks = lru_cache(maxsize=32)(ast.parse)  # every answer of a class has the same checks


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Check:
    test: str  # the function in checks.py
    name: str
    points: int

    @property
    def id(self) -> str:
        """Return the check's id. It stays the same in every release, even if the name is reworded."""
        return self.test.removeprefix("test_").replace("_", "-")

    def result(
        self, status: Status, message: str = "", crashed: bool = False, output: str = "", line: int = 0
    ) -> "CheckResult":
        return CheckResult(self.name, self.points, status, message, crashed, self.id, output, line)


@dataclass(frozen=True)
class CheckResult:
    name: str
    points: int  # what the check is worth, whether or not it passed
    status: Status
    message: str = ""
    # The answer raised an exception or was stopped, instead of returning a wrong result.
    crashed: bool = False
    id: str = ""
    output: str = ""  # what the answer printed during the check, if the check failed or ran alone
    line: int = 0  # the line of the answer that the message refers to, or 0


@dataclass(frozen=True)
class CheckReport:
    day: int | str  # or a challenge's name
    checks: tuple[CheckResult, ...]
    problem: str | None = None  # why some checks could not run. Checks that had passed still count
    cause: Cause | None = None  # the kind of problem. With HOLLOW, `problem` is None and every check fails
    output: str = ""  # the start of what the answer printed
    scenarios: tuple[ScenarioResult, ...] = ()  # the scenarios that were played, for a challenge

    @property
    def score(self) -> int:
        return sum(check.points for check in self.checks if check.status is Status.PASSED)

    @property
    def max_score(self) -> int:
        return sum(check.points for check in self.checks)

    @property
    def passed(self) -> bool:
        return self.problem is None and all(check.status is Status.PASSED for check in self.checks)

    @property
    def hollow(self) -> bool:
        return self.cause is Cause.HOLLOW

    @property
    def line(self) -> int:
        """Return the line of the answer that the first message refers to, or 0 if it refers to no line."""
        first = self.problem or next((check.message for check in self.checks if check.message), "")
        return next((check.line for check in self.checks if check.message == first), 0)

    def lost(self, check: CheckResult) -> list[ScenarioResult]:
        """Return the scenarios of this check that the answer lost. The check's message is about the first."""
        return [each for each in self.scenarios if each.check == check.id and not each.won]

    def to_json(self) -> dict[str, Any]:
        return {
            "day": self.day,
            "score": self.score,
            "max_score": self.max_score,
            "checks": [vars(check) | {"status": check.status.value} for check in self.checks],
            "problem": self.problem,
            "output": self.output,
        }


def chosen_seed() -> int:
    """Return the seed in NIGHTRUN_SEED, or the default seed if that variable is not set."""
    seed = os.environ.get("NIGHTRUN_SEED", "").strip() or str(DEFAULT_SEED)
    if not seed.removeprefix("-").isdecimal():
        raise HarnessError(f"NIGHTRUN_SEED is {seed!r}. Set it to a whole number, or unset it.")
    return int(seed)


def list_checks(lab: Lab) -> list[Check]:
    """Return the lab's checks in order. They are read from `checks.py` without running it."""
    path = lab.folder / ("lab.toml" if lab.checks else "checks.py")
    try:
        tree = _parse_checks(lab_scripts(lab)["checks.py"] if lab.checks else path.read_bytes())
    except (OSError, SyntaxError) as error:
        raise HarnessError(f"Cannot read the {lab.label} checks in {path}: {error}") from error
    tests = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name.startswith("test")]
    checks = []
    for test in tests:
        for decorator in test.decorator_list:
            match decorator:
                case ast.Call(ast.Name("check"), [ast.Constant(int(points)), ast.Constant(str(name))]):
                    checks.append(Check(test.name, name, points))
                    break
        else:
            raise HarnessError(f'{path}, line {test.lineno}: add @check(POINTS, "name"), with two literals.')
    if not checks or not len({c.name for c in checks}) == len({c.test for c in checks}) == len(checks):
        raise HarnessError(f"{path} needs at least one check. Check names and test names must be unique.")
    return checks


def nth_check(lab: Lab, number: int) -> Check:
    checks = list_checks(lab)
    if not 1 <= number <= len(checks):
        raise HarnessError(f"{lab.label} has no check {number}. Choose one from 1 to {len(checks)}.")
    return checks[number - 1]


def run_checks(
    lab: Lab,
    source: str,
    seed: int = DEFAULT_SEED,
    timeout: float | None = None,
    runner: Runner | None = None,
    on_progress: Callable[[str], None] | None = None,
    only: int | None = None,
) -> CheckReport:
    """Check one answer cell in a separate process. Errors in the answer are reported, not raised.

    Earlier days use the reference, so the points depend only on this answer. To check many answers, pass the
    same `runner` each time. `on_progress` receives each check's name when that check ends. `only` is the
    number of a single check to run, counting from 1.
    """
    try:
        with _PARSING:
            checks = list_checks(lab)
            alone = "" if only is None else nth_check(lab, only).test
            require_runnable(lab, source)
    except AnswerError as error:
        hollow = error.cause is Cause.HOLLOW
        status = Status.FAILED if hollow else Status.NOT_RUN
        results = tuple(check.result(status, str(error), line=error.line) for check in checks)
        return CheckReport(lab.key, results, None if hollow else str(error), error.cause)

    job = Job(str(lab.folder.resolve()), {lab.day: source}, timeout or lab.timeout, seed, only=alone)
    names = iter(check.name for check in checks if alone in ("", check.test))
    with contextlib.nullcontext(runner) if runner else Runner() as running:
        job_result = running.run(job, on_progress and (lambda: on_progress(next(names, ""))))
    problem = problem_in(job_result, job)
    return CheckReport(
        lab.key,
        tuple(_result(check, job_result, problem, bool(alone)) for check in checks),
        str(problem) if problem else None,
        problem.cause if problem else None,
        "".join(str(message.get("text")) for message in job_result.messages("output")[:1]),
        tuple(ScenarioResult(**message["result"]) for message in job_result.messages("scenario")),
    )


def play_scenario(
    lab: Lab, source: str, name: str = "", seed: int = DEFAULT_SEED, runner: Runner | None = None
) -> tuple[ScenarioResult, str]:
    """Play one scenario of a challenge against an answer cell, in a separate process.

    The default is the first scenario. Returns the result, with its complete trace, and what the answer
    printed. If the answer raises an exception, it loses the scenario. Raises AnswerError if the answer is
    hollow or had to be stopped, and HarnessError if there is no such scenario.
    """
    if not lab.is_challenge:
        raise HarnessError(f"{lab.label} has no scenarios. Only challenges have scenarios.")
    with _PARSING:
        require_runnable(lab, source)
    job = Job(str(lab.folder.resolve()), {lab.day: source}, lab.timeout, seed, scenario=name)
    with contextlib.nullcontext(runner) if runner else Runner() as running:
        job_result = running.run(job)
    if problem := problem_in(job_result, job):
        raise problem
    for message in job_result.messages("unknown"):
        raise HarnessError(str(message["message"]))
    printed = "".join(str(message.get("latest")) for message in job_result.messages("output")[:1])
    return ScenarioResult(**job_result.messages("scenario")[0]["result"]), printed


def _result(check: Check, job_result: JobResult, problem: AnswerError | None, alone: bool) -> CheckResult:
    """Build the result of one check from the messages that the answer's process sent."""
    planned, started, passed, failed = (
        [message for message in job_result.messages(kind) if message.get("test") == check.test]
        for kind in ("planned", "started", "passed", "failed")
    )
    last_output = "".join(str(message.get("latest")) for message in job_result.messages("output")[:1])
    if failed:
        message, crashed = str(failed[0].get("message")), bool(failed[0].get("crashed"))
        return check.result(Status.FAILED, message, crashed, str(failed[0]["output"]), failed[0]["line"])
    if planned and len(passed) == len(planned):
        return check.result(Status.PASSED, output=last_output if alone else "")
    message, line = (str(problem), problem.line) if problem else ("", 0)
    if started:
        return check.result(Status.FAILED, message, crashed=True, output=last_output, line=line)
    return check.result(Status.NOT_RUN, message, line=line)
