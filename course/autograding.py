"""Runs the checks for nbgrader. Its kernel calls this module, and runs no cell of the student's notebook."""

from pathlib import Path

from grader.classroom.batch import Answer, Settings, check_all
from grader.classroom.choosing import choose
from grader.classroom.files import file_entry
from grader.classroom.sandbox import find_sandbox
from grader.labs import every_lab
from nightrun.core.types import HarnessError

from .notebook.feedback import Feedback

_HOW_TO_DISABLE = "To run students' notebooks without a sandbox, set SANDBOX = False in nbgrader_config.py."


def check_in_sandbox(name: str, notebook: str, course: str, seed: int) -> Feedback:
    """Check the answer in a notebook, inside a sandbox.

    `name` is the lab's name, and `course` is nbgrader's course folder.
    """
    labs = every_lab()
    lab = next((lab for lab in labs if lab.name == name), None)
    if lab is None:
        raise HarnessError(
            f"{name} is not a lab of the course, so it cannot run in the sandbox. {_HOW_TO_DISABLE}"
        )
    sandbox, why_not = find_sandbox(lab, [Path(course)])
    if sandbox is None:
        raise HarnessError(f"Students' code runs only in a sandbox. {why_not} {_HOW_TO_DISABLE}")
    choice = choose([file_entry(Path(notebook))], labs)[lab.key]
    if choice.graded is None:
        return Feedback(None, choice.notes)
    answer = Answer(lab, choice.graded.attempt.source)
    return Feedback(check_all([answer], Settings(seed, None, 1, sandbox), lambda _: None)[answer])
