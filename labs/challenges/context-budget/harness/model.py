"""The simulated model. Its behaviour is invented, and the docstring of `choose_context` describes all of it.

The model recognises the lines that a task needs. Apart from that, it knows only its context.
"""

from dataclasses import dataclass
from enum import Enum

from .project import RULES, Task

ALWAYS_FINE, NEVER_FINE = 8_000, 24_000  # characters of irrelevant text
SEARCH_HITS = 8


class Outcome(Enum):
    SOLVED = "solved"
    ASKED = "asked"
    DISTRACTED = "distracted"  # there was too much irrelevant text
    STRANDED = "stranded"  # something that it needed was missing or out of date


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    text: str  # the command if it asked, and otherwise what happened
    question: str = ""  # points the learner at the likely cause


def irrelevant_length(context: str, task: Task, status: str) -> int:
    useful = [*RULES.splitlines(), status, task.text, task.fact, task.cause]
    return len(context) - sum(len(line) for line in useful if line in context)


def reply_to(context: str, task: Task, status: str, tolerance: int) -> Reply:
    """Answer one request. `tolerance` is the most irrelevant text with which this task can be solved."""
    required = {"the task": [task.text], "the status line": [status], "every rule": RULES.splitlines()}
    for name, lines in required.items():
        if not all(line in context for line in lines):
            return Reply(
                Outcome.STRANDED,
                f"the context did not contain {name}",
                f"Do you send {name} in every request?",
            )
    if (irrelevant := irrelevant_length(context, task, status)) > tolerance:
        return Reply(
            Outcome.DISTRACTED,
            f"the model was distracted by {irrelevant:,} characters of irrelevant text",
            "Which part of that context was the largest, and what limits its size?",
        )
    if task.cause not in context:
        if "@search" in context:
            return Reply(Outcome.ASKED, "@search log")
        return Reply(
            Outcome.STRANDED,
            f"the model needed the log's line {task.cause!r}, and had no way to get it",
            "What can the model do when you send the wrong part of the log?",
        )
    believed = max([task.fact, *task.outdated], key=context.rfind)
    if believed != task.fact:
        return Reply(
            Outcome.STRANDED,
            f"the model believed {believed!r}, but {task.path} now says {task.fact!r}",
            "Was the document edited after you stored the copy that you sent?",
        )
    if task.fact in context:
        return Reply(Outcome.SOLVED, "solved")
    if "@read" in context and task.path in context:
        return Reply(Outcome.ASKED, f"@read {task.path}")
    folder = task.path.rpartition("/")[0] + "/"
    if "@list" in context and "@read" in context and folder in context:
        return Reply(Outcome.ASKED, f"@list {folder}")
    return Reply(
        Outcome.STRANDED,
        f"the model needed a line of {task.path}, and had no way to get it",
        "Does the context name both the command and the full path?",
    )


def run_command(command: str, task: Task) -> str:
    """Return the result of a command that the model asked for."""
    tool, _, argument = command.partition(" ")
    if tool == "@read":
        return task.docs[argument]
    if tool == "@list":
        return "\n".join(path for path in task.docs if path.startswith(argument))
    lines = task.log.splitlines()
    start = max(0, lines.index(task.cause) - SEARCH_HITS // 2)
    return "\n".join(lines[start : start + SEARCH_HITS])
