"""What a learner is told when an answer cannot run. Checks and experiments share these words."""

import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath
from types import FrameType

from nightrun.core.types import HarnessError

# An answer that could import these could hand its work to the finished harness.
OFF_LIMITS = ("nightrun", "grader", "course")


class Cause(StrEnum):
    HOLLOW = "hollow"  # not attempted
    UNREADABLE = "unreadable"  # never started: no answer in the file, bad syntax, a refused import
    CRASHED = "crashed"
    TIMEOUT = "timeout"


class AnswerError(HarnessError):
    """An answer that cannot be run to its end. The message is for the learner who wrote it."""

    def __init__(self, message: str, cause: Cause = Cause.UNREADABLE, line: int = 0) -> None:
        super().__init__(message)
        self.cause = cause
        self.line = line  # the line of the answer that the message names, or 0


class RefusedImport(ImportError):
    """An answer asked for one of the OFF_LIMITS packages."""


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
    """The learner's cells in a running lab, by the name of the harness file that holds each."""

    by_file: Mapping[str, Cell]

    def locate(self, stack: Iterable[tuple[str, int]]) -> Line | None:
        """The first of the learner's lines in a stack of (file, line), innermost first."""
        for file, number in stack:
            folder, _, name = file.rpartition("/")  # every result walks the stack, and pathlib is slow
            if name in self.by_file and PurePath(folder).name == "harness":
                return self.by_file[name].line(number)
        return None

    def running(self, frame: FrameType | None) -> Line | None:
        return self.locate((each.f_code.co_filename, line or 0) for each, line in traceback.walk_stack(frame))

    def raising(self, error: BaseException) -> Line | None:
        return self.locate(stack_of(error))


def stack_of(error: BaseException) -> list[tuple[str, int]]:
    """The (file, line) pairs that an exception came through, innermost first."""
    frames = traceback.walk_tb(error.__traceback__)
    return [(frame.f_code.co_filename, line or 0) for frame, line in frames][::-1]


def explain(error: BaseException, cells: Cells) -> str:
    """Say what an exception means for the learner, with their line and without a traceback."""
    summary = shorten(traceback.format_exception_only(error)[0].strip(), 400)
    where = cells.raising(error)
    if where is None:
        return (
            f"Calling your function, or using what it returned, raised {summary}\n"
            "Does it take the arguments and return the value that its docstring describes?"
        )
    if type(error) is NameError and error.name and cells.locate(stack_of(error)[:1]):
        return (
            f"{where} uses the name `{error.name}`, which your answer does not define.\n"
            "Your answer runs alone, and sees nothing that was defined elsewhere. "
            f"Check the spelling, or import or define `{error.name}` in the answer itself."
        )
    if isinstance(error, RefusedImport):
        return refused_import(where, error.name or "")
    if isinstance(error, SystemExit):
        return exited(where)
    if isinstance(error, NotImplementedError):
        return f"{where} still raises NotImplementedError.\nPut your own code in place of that line."
    if isinstance(error, MemoryError):
        return f"{where} ran out of memory.\nDoes a list or a string there grow without end?"
    if isinstance(error, RecursionError):
        return f"{where} went too many calls deep.\nDoes a function call itself without end?"
    return (
        f"{where} raised {summary}\nWhat values does that line work on? Add a `print` above it to see them."
    )


def refused_import(where: Line | str, package: str) -> str:
    return (
        f"{where} imports `{package}`, which gives access to the finished answers.\n"
        "Import from `harness`, your lab's own copy, and write the function yourself."
    )


def exited(where: Line | str) -> str:
    return f"{where} ends the whole program.\nTo leave a function early, use `return`."


def asked_for_input(where: Line | str) -> str:
    return f"{where} waits for someone to type.\nNobody is there while the harness runs: remove that call."


def flooded(where: Line | str) -> str:
    return f"{where} printed so much that it was stopped.\nIs it inside a loop that never ends?"


def never_finished(where: Line | str, limit: str) -> str:
    return f"{where} was still running after {limit}, so it was stopped.\nDoes every loop and wait there end?"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
