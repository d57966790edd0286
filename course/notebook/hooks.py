"""IPython hooks that save the answer cell when it runs, and explain errors from cells that ran out of order.

Any text that runs in the answer cell becomes the current answer. The history keeps the replaced version, and
the learner gets a notice if they may want to restore that version.
"""

import re
import sys
from typing import Any

from grader.answers import MARKER, is_hollow, require_runnable
from grader.problems import AnswerError, Cause
from nightrun.core.types import HarnessError

from ..store.answers import RESTORE_CALL
from ..store.cells import ANSWER
from ..store.history import History, Origin
from . import show
from .answer_store import AnswerStore, TemporaryStore
from .progress import display


class CellHooks:
    """The callbacks that run before and after each cell, and what they remember about the answer cell."""

    def __init__(self, store: AnswerStore) -> None:
        self._store = store
        self.last_answer: str | None = None  # the answer cell as it last ran in this kernel
        self.saved_cell: str | None = None  # what the notebook's file had in that cell at the time
        self.replaced: int | None = None  # the version that the last save replaced
        self.is_restore_cell = False  # whether the running cell is only `lab.restore()` or `lab.undo()`
        self.in_answer_cell = False  # whether the cell now running is the answer cell
        self._last_cell: str | None = None  # the id of the cell that last ran as the answer

    def install(self, shell: Any) -> None:
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        # IPython's own `exit` and `quit` would end the kernel, and lose everything that it has computed.
        shell.user_ns["exit"] = shell.user_ns["quit"] = sys.exit

    def remove(self, shell: Any) -> None:
        shell.events.unregister("pre_run_cell", self.before)
        shell.events.unregister("post_run_cell", self.after)

    def before(self, info: Any) -> None:
        """Save the answer before the cell runs, so that a cell that fails or never ends is saved too."""
        source = info.raw_cell or ""
        self.is_restore_cell, self.in_answer_cell = (
            bool(RESTORE_CALL.fullmatch(source)),
            _is_answer_cell(info),
        )
        if self.is_restore_cell:
            return
        try:
            if self.in_answer_cell:
                self._save_answer_cell(source, getattr(info, "cell_id", None))
            elif re.search(rf"^def {self._store.lab.function}\b", source, re.MULTILINE):
                self._save_other_cell(source)
        except (HarnessError, OSError) as error:
            advice = "Your answer is still in this cell. Fix the problem above, and run the cell again."
            display(show.notice(f"Your answer was not saved: {error}\n{advice}", "bad"))

    def after(self, result: Any) -> None:
        """After a NameError, suggest running the earlier cells."""
        error = result.error_in_exec if result else None
        if isinstance(error, NameError) and not _is_answer_cell(result.info):
            advice = (
                "If an earlier cell defines it, select this cell and choose Run > Run All Above Selected "
                "Cell."
            )
            _warn(f"`{error.name}` does not exist in this kernel yet. {advice}")

    def save(self, source: str) -> None:
        """Make this text the current answer."""
        before = self._store.history()
        self._store.save(source)
        if before.current not in (None, before.number_of(source)):
            self.replaced = before.current
        self.last_answer, self.saved_cell = source, self._store.saved_cell()
        sys.modules.pop(f"harness.{self._store.lab.module.removesuffix('.py')}", None)

    def _save_answer_cell(self, source: str, cell_id: str | None) -> None:
        """Save the answer cell, and show its version number and any warnings."""
        lab, before = self._store.lab, self._store.history()
        is_other_cell = self._last_cell not in (None, cell_id)
        # A normal edit of this cell's previous text needs no warning, unless the function is now hollow.
        cell_was_current = not is_other_cell and before.current == before.number_of(self.last_answer)
        is_plain_edit = cell_was_current and not is_hollow(lab, source)
        self.save(source)
        self._last_cell, history = cell_id, self._store.history()

        saved = f"Saved as `harness/{lab.module}`"
        parts = [show.caption(f"{saved}, version {history.current}." if history.current else f"{saved}.")]
        try:
            require_runnable(lab, source)
        except AnswerError as error:
            if error.cause is not Cause.HOLLOW:
                parts.append(show.notice(str(error), "bad"))
        if remark := _restore_advice(history, replaced=None if is_plain_edit else before.current):
            parts.append(show.notice(remark, "warn"))
        if is_other_cell and cell_id != ANSWER:
            advice = "The cell that ran last is your answer. Delete the cell that you do not want."
            parts.append(show.notice(f"This notebook has a second answer cell. {advice}", "warn"))
        display(show.stack(*parts))

    def _save_other_cell(self, source: str) -> None:
        """Handle a cell that defines the exercise's function but is not the answer cell."""
        if isinstance(self._store, TemporaryStore) and self.last_answer is None:
            self.save(source)  # the answer cell may have lost its label, and there is no other answer
            self.last_answer = None
            display(show.caption(f"Saved as `harness/{self._store.lab.module}`."))
            return
        self._store.add_version(source)
        _warn(
            "This is not the answer cell, so the checks do not use it. To make it your answer, move the "
            "function into the answer cell. A copy of this cell is kept: see `lab.history()`."
        )


def _restore_advice(history: History, replaced: int | None) -> str:
    """Return a message about the replaced version and the passed version, and how to restore one of them.

    Return "" if there is nothing to report.
    """
    remarks = {}
    if replaced is not None and replaced != history.current:
        from_file = history.versions[replaced - 1].origin == Origin.FILE
        which = ", which was edited outside the notebook" if from_file else ""
        remarks[replaced] = f"This answer replaces version {replaced}{which}."
    if history.passed is not None and history.passed != history.current:
        remarks[history.passed] = f"This answer differs from version {history.passed}, which passed."
    if not remarks:
        return ""
    number = next(iter(remarks))
    go_back = f"To restore version {number}, run `lab.restore({number})` in a new cell."
    return " ".join([*remarks.values(), "Every version is kept.", go_back])


def _warn(words: str) -> None:
    display(show.notice(words, "warn"))


def _is_answer_cell(info: Any) -> bool:
    """Return whether the cell is the answer cell, from its label or its marker line.

    Both tests are needed: nbclient does not send the cell's metadata, and a learner may delete the marker
    line.
    """
    metadata = getattr(info, "cell_meta", None) or {}
    labelled = ANSWER in (metadata.get("nbgrader", {}).get("grade_id"), getattr(info, "cell_id", None))
    return labelled or MARKER in (line.strip() for line in (info.raw_cell or "").splitlines())
