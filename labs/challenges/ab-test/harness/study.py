"""The objects that `spend_runs` and `conclude` receive."""

from collections.abc import Callable
from typing import NamedTuple

BASELINE = "baseline"


class Run(NamedTuple):
    """One attempt by one arm at one task."""

    arm: str  # "baseline", or the name of a change
    task: str
    solved: bool  # decided by an auditor outside the harness
    tokens: int  # always above 0


class StudyError(Exception):
    """Raised for a run with an unknown arm or task, or when no runs are left."""


class Study:
    """Some proposed changes, some tasks, and a fixed number of runs."""

    def __init__(
        self,
        changes: tuple[str, ...],
        tasks: tuple[str, ...],
        budget: int,
        attempt: Callable[[str, str], Run],
    ) -> None:
        self.changes = changes
        self.tasks = tasks
        self.runs_left = budget
        self.runs: list[Run] = []  # oldest first
        self._attempt = attempt

    def run(self, arm: str, task: str) -> Run:
        """Let one arm attempt one task. Every call is a new attempt, and uses one run."""
        if self.runs_left <= 0:
            raise StudyError(f"all {len(self.runs)} runs were used, and one more was asked for")
        run = self._attempt(arm, task)
        self.runs_left -= 1
        self.runs.append(run)
        return run

    def __repr__(self) -> str:
        return f"Study(changes={self.changes}, {len(self.tasks)} tasks, runs_left={self.runs_left})"
