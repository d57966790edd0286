"""Watching the kernel's cells: saving the answer when it is run, and explaining cells run out of order.

Whatever runs in the answer cell becomes the current answer. That loses nothing, since the history keeps the
version that it replaces. The learner is told when they may want that version back.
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
from .answer_store import AnswerStore, ScratchStore
from .progress import display


class CellHooks:
    def __init__(self, store: AnswerStore) -> None:
        self._store = store
        self.last_answer: str | None = None  # the answer cell as it last ran in this kernel
        self.saved_cell: str | None = None  # what the notebook's file had in that cell at the time
        self.replaced: int | None = None  # the version that the last save replaced
        self.bare_call = False  # whether the cell now running is `lab.restore()` or `lab.undo()`, alone
        self.in_answer_cell = False  # whether the cell now running is the answer cell
        self._last_cell: str | None = None  # the id of the cell that last ran as the answer

    def install(self, shell: Any) -> None:
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        # In a kernel these two end the kernel, and with it everything that the notebook has computed.
        shell.user_ns["exit"] = shell.user_ns["quit"] = sys.exit

    def remove(self, shell: Any) -> None:
        shell.events.unregister("pre_run_cell", self.before)
        shell.events.unregister("post_run_cell", self.after)

    def before(self, info: Any) -> None:
        """Save the answer. This comes before running, so a cell that fails or never ends is saved too."""
        source = info.raw_cell or ""
        self.bare_call, self.in_answer_cell = bool(RESTORE_CALL.fullmatch(source)), _is_answer_cell(info)
        if self.bare_call:
            return
        try:
            if self.in_answer_cell:
                self._save_answer_cell(source, getattr(info, "cell_id", None))
            elif re.search(rf"^def {self._store.lab.function}\b", source, re.MULTILINE):
                self._save_other_cell(source)
        except (HarnessError, OSError) as error:
            advice = "It is still in this cell. Fix that, and run the cell again."
            display(show.notice(f"Your answer was not saved: {error}\n{advice}", "bad"))

    def after(self, result: Any) -> None:
        error = result.error_in_exec if result else None
        if isinstance(error, NameError) and not _is_answer_cell(result.info):
            advice = (
                "If an earlier cell makes it, select this cell and choose Run > Run All Above Selected Cell."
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
        lab, before = self._store.lab, self._store.history()
        is_other_cell = self._last_cell not in (None, cell_id)
        # An edit of what this very cell held when it last ran needs no remark, unless it leaves nothing.
        held_it = not is_other_cell and before.current == before.number_of(self.last_answer)
        is_plain_edit = held_it and not is_hollow(lab, source)
        self.save(source)
        self._last_cell, history = cell_id, self._store.history()

        saved = f"Saved as `harness/{lab.module}`"
        parts = [show.caption(f"{saved}, version {history.current}." if history.current else f"{saved}.")]
        try:
            require_runnable(lab, source)
        except AnswerError as error:
            if error.cause is not Cause.HOLLOW:
                parts.append(show.notice(str(error), "bad"))
        if remark := _way_back(history, replaced=None if is_plain_edit else before.current):
            parts.append(show.notice(remark, "warn"))
        if is_other_cell and cell_id != ANSWER:
            advice = "The one that ran last is your answer. Delete the one that you do not want."
            parts.append(show.notice(f"This notebook has a second answer cell. {advice}", "warn"))
        display(show.stack(*parts))

    def _save_other_cell(self, source: str) -> None:
        if isinstance(self._store, ScratchStore) and self.last_answer is None:
            self.save(source)  # the answer cell may have lost its label, and there is no other answer
            self.last_answer = None
            display(show.caption(f"Saved as `harness/{self._store.lab.module}`."))
            return
        self._store.keep_attempt(source)
        _warn(
            "This is not the answer cell, so the checks do not use it. To make it your answer, move the "
            "function into the answer cell. `lab.history()` has a copy."
        )


def _way_back(history: History, replaced: int | None) -> str:
    """Name the version that was replaced and the one that passed, and say how to go back. It may be ""."""
    remarks = {}
    if replaced is not None and replaced != history.current:
        from_file = history.versions[replaced - 1].origin == Origin.FILE
        which = ", which was edited outside the notebook" if from_file else ""
        remarks[replaced] = f"It replaces version {replaced}{which}."
    if history.passed is not None and history.passed != history.current:
        remarks[history.passed] = f"It differs from version {history.passed}, which passed."
    if not remarks:
        return ""
    go_back = f"To go back, run `lab.restore({next(iter(remarks))})` in a new cell."
    return " ".join([*remarks.values(), "Every version is kept.", go_back])


def _warn(words: str) -> None:
    display(show.notice(words, "warn"))


def _is_answer_cell(info: Any) -> bool:
    """JupyterLab sends the cell's metadata and nbclient does not, while a learner may delete the marker."""
    metadata = getattr(info, "cell_meta", None) or {}
    labelled = ANSWER in (metadata.get("nbgrader", {}).get("grade_id"), getattr(info, "cell_id", None))
    return labelled or MARKER in (line.strip() for line in (info.raw_cell or "").splitlines())
