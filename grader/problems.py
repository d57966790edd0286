"""Builds the messages that a learner sees when an answer cannot run. Checks and experiments share them."""

import re
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath
from types import FrameType

from nightrun.core.types import HarnessError

from . import oldest_python

# An answer could use these packages to call the finished harness, so it may not import them.
OFF_LIMITS = ("nightrun", "grader", "course")


class Cause(StrEnum):
    HOLLOW = "hollow"  # not attempted
    UNREADABLE = "unreadable"  # never started: no answer in the file, bad syntax, a refused import
    CRASHED = "crashed"
    TIMEOUT = "timeout"


class AnswerError(HarnessError):
    """An answer could not run to its end. The message is for the learner who wrote the answer."""

    def __init__(self, message: str, cause: Cause = Cause.UNREADABLE, line: int = 0) -> None:
        super().__init__(message)
        self.cause = cause
        self.line = line  # the line of the answer that the message refers to, or 0


class RefusedImport(ImportError):
    """An answer tried to import one of the OFF_LIMITS packages."""


@dataclass(frozen=True)
class Cell:
    day: int | str  # or a challenge's name
    source: str

    @property
    def name(self) -> str:
        return f"Day {self.day} answer" if isinstance(self.day, int) else f"{self.day} answer"

    def line(self, number: int) -> "Line":
        return Line(self, number)


@dataclass(frozen=True)
class Line:
    """One line of an answer. As text, it starts a sentence: "Line 4 of your Day 1 answer, `x = y`,"."""

    cell: Cell
    number: int

    def __str__(self) -> str:
        lines = self.cell.source.split("\n")
        code = shorten(lines[self.number - 1].strip(), 80) if 0 < self.number <= len(lines) else ""
        return f"Line {self.number} of your {self.cell.name}" + (f", `{code}`," if code else "")


def number_of(line: Line | None) -> int:
    return line.number if line else 0


@dataclass(frozen=True)
class Cells:
    """The learner's cells in a running lab, by the name of the harness file that contains each cell."""

    by_file: Mapping[str, Cell]

    def locate(self, stack: Iterable[tuple[str, int]]) -> Line | None:
        """Return the first of the learner's lines in a stack of (file, line) pairs, innermost first."""
        for file, number in stack:
            folder, _, name = file.rpartition("/")  # pathlib is too slow, since this runs for every result
            if name in self.by_file and PurePath(folder).name == "harness":
                return self.by_file[name].line(number)
        return None

    def running(self, frame: FrameType | None) -> Line | None:
        """Return the learner's line that is running in this frame or in one of its callers."""
        return self.locate((each.f_code.co_filename, line or 0) for each, line in traceback.walk_stack(frame))

    def raising(self, error: BaseException) -> Line | None:
        """Return the learner's innermost line in the exception's traceback."""
        return self.locate(stack_of(error))


def stack_of(error: BaseException) -> list[tuple[str, int]]:
    """Return the (file, line) pairs of an exception's traceback, innermost first."""
    frames = traceback.walk_tb(error.__traceback__)
    return [(frame.f_code.co_filename, line or 0) for frame, line in frames][::-1]


def explain(error: BaseException, cells: Cells) -> str:
    """Explain an exception to the learner. The message shows the learner's line, and no traceback."""
    summary = shorten(traceback.format_exception_only(error)[0].strip(), 400)
    where = cells.raising(error)
    if where is None:
        return (
            f"A call to your function, or code that used its result, raised {summary}\n"
            "Does your function take the arguments and return the value that its docstring describes?"
        )
    if error.args and isinstance(error.args[0], oldest_python.TooNew):
        return too_new(where, str(error.args[0]))
    if type(error) is NameError and error.name and cells.locate(stack_of(error)[:1]):
        if re.search(rf"^class {re.escape(error.name)}\b", where.cell.source, re.MULTILINE):
            return (
                f"{where} uses the class `{error.name}` before its definition is complete.\n"
                "Define the class earlier. If the name is in a type annotation, put it in quotes, "
                f"as {oldest_python.NAME} requires."
            )
        return (
            f"{where} uses the name `{error.name}`, which your answer does not define.\n"
            "Your answer runs on its own, so it cannot use names from other cells or files. "
            f"Check the spelling, or import or define `{error.name}` in the answer itself."
        )
    if isinstance(error, RefusedImport):
        return refused_import(where, error.name or "")
    if isinstance(error, SystemExit):
        return exited(where)
    if isinstance(error, NotImplementedError):
        return f"{where} still raises NotImplementedError.\nReplace that line with your own code."
    if isinstance(error, MemoryError):
        return f"{where} ran out of memory.\nDoes a list or a string on that line keep growing?"
    if isinstance(error, RecursionError):
        return f"{where} exceeded Python's recursion limit.\nDoes a function keep calling itself?"
    return f"{where} raised {summary}\nWhich values does that line use? Add a `print` above it to see them."


def too_new(where: Line, reason: str) -> str:
    return (
        f"{where} is too new for {oldest_python.NAME}. {reason}.\n"
        "Every answer must run on that version, so that it gets the same points everywhere. "
        "Rewrite that line without the newer feature."
    )


def refused_import(where: Line | str, package: str) -> str:
    return (
        f"{where} imports `{package}`, which gives access to the finished answers.\n"
        "Import from `harness`, your lab's own copy, and write the function yourself."
    )


def exited(where: Line | str) -> str:
    return f"{where} ends the whole program.\nTo leave a function early, use `return`."


def asked_for_input(where: Line | str) -> str:
    return f"{where} waits for someone to type.\nNobody can type while the harness runs, so remove that call."


def flooded(where: Line | str) -> str:
    return f"{where} printed so much that it was stopped.\nIs it inside a loop that never ends?"


def never_finished(where: Line | str, limit: str) -> str:
    return f"{where} was still running after {limit}, so it was stopped.\nIs there an endless loop or wait?"


def shorten(text: str, limit: int) -> str:
    """Truncate the text to `limit` characters, and end it with an ellipsis if it was longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
