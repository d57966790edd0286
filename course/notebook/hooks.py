"""Watching the kernel's cells: saving the answer when it is run, and explaining cells run out of order.

"Run All" runs every cell, old or stray. So an older or unrelated text never replaces newer work unannounced.
"""

import re
import sys
from typing import Any

from grader.answers import MARKER, is_hollow
from nightrun.core.types import HarnessError

from . import show
from .desk import Desk, ScratchDesk
from .progress import display

ANSWER = "answer"  # the id of the answer cell, which a copy of it does not get
RESTORE = "To see the saved answer here, replace this cell's text with `lab.restore()` and run it."
UNDO = "`lab.undo()` in a new cell brings that one back."


class CellHooks:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.last_answer: str | None = None  # the answer cell as it last ran in this kernel
        self.replaced: str | None = None  # the answer that the last save replaced
        self.bare_call = False  # whether the cell now running is `lab.restore()` or `lab.undo()`, alone
        self._ran: dict[str | None, str] = {}  # by the cell's id, its text when it last ran

    def install(self, shell: Any) -> None:
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        # In a kernel these two end the kernel, and with it everything that the notebook has computed.
        shell.user_ns["exit"] = shell.user_ns["quit"] = sys.exit

    def remove(self, shell: Any) -> None:
        shell.events.unregister("pre_run_cell", self.before)
        shell.events.unregister("post_run_cell", self.after)

    def before(self, info: Any) -> None:
        """Saving comes before running, so that a cell which fails or never ends is saved all the same."""
        source, function = info.raw_cell or "", self._desk.lab.function
        self.bare_call = bool(re.fullmatch(r"(#.*\n)?lab\.(restore|undo)\(\)", source.strip()))
        defines = re.search(rf"^[ \t]*(async )?def {function}\b|^{function} *=", source, re.MULTILINE)
        if self.bare_call:
            return
        if _is_answer_cell(info) and not defines:
            _warn(f"This cell does not define `{function}`, so it was not saved. {RESTORE}")
        elif _is_answer_cell(info):
            self._offer(source, getattr(info, "cell_id", None))
        elif re.search(rf"^def {function}\b", source, re.MULTILINE):
            if isinstance(self._desk, ScratchDesk) and self.last_answer is None:
                self.save(source)  # with no stored answer there is nothing that it could overwrite
            else:
                advice = f"To make it your answer, give it this first line:\n`{MARKER}`"
                _warn(f"This is not the answer cell, so it was not saved. {advice}")

    def after(self, result: Any) -> None:
        error = result.error_in_exec if result else None
        if isinstance(error, NameError) and not _is_answer_cell(result.info):
            advice = (
                "If an earlier cell makes it, select this cell and choose Run > Run All Above Selected Cell."
            )
            _warn(f"`{error.name}` does not exist in this kernel yet. {advice}")

    def save(self, source: str, remark: str = "") -> None:
        before = self._desk.answer()
        if message := self._desk.save(source):
            _warn(message)
        if not _same(before, source) and not is_hollow(self._desk.lab, before):
            self.replaced = before
        sys.modules.pop(f"harness.{self._desk.lab.module.removesuffix('.py')}", None)
        saved = f"Saved as `harness/{self._desk.lab.module}`."
        display(show.notice(f"{saved} {remark}", "warn") if remark else show.caption(saved))

    def _offer(self, source: str, cell: str | None) -> None:
        try:
            self._weigh(source, cell)
        except (HarnessError, OSError) as error:
            advice = "It is still in this cell. Mend that, and run the cell again."
            display(show.notice(f"Your answer was not saved: {error}\n{advice}", "bad"))

    def _weigh(self, source: str, cell: str | None) -> None:
        desk = self._desk
        stored, outdated = desk.answer(), desk.is_outdated(source)
        held_it = _same(self._ran.get(cell), stored)  # so the learner has edited the stored answer, in place
        replaces_a_pass = _same(stored, desk.passed()) and not _same(stored, source)
        is_copy = cell not in (None, ANSWER) and ANSWER in self._ran and not held_it
        self._ran[cell] = source
        if not is_copy:
            self.last_answer = source
        if outdated and (not held_it or is_hollow(desk.lab, source)):
            kept = f"`harness/{desk.lab.module}` holds newer work than this cell, and the checks use that."
            advice = (
                "This cell is a copy: delete it." if is_copy else f"{RESTORE} Or edit it to replace that."
            )
            _warn(f"{kept} {advice}")
            return
        if is_copy and replaces_a_pass:
            _warn("This cell is a copy, so your passed answer was kept. Edit the answer cell itself.")
            return
        self.last_answer = source
        if outdated or replaces_a_pass:
            self.save(
                source,
                f"It replaces {'an answer that passed' if replaces_a_pass else 'a newer answer'}. {UNDO}",
            )
        elif is_copy and not _same(stored, source) and not is_hollow(desk.lab, stored):
            self.save(source, f"It replaces the answer from another cell. {UNDO}")
        else:
            self.save(source)


def _warn(words: str) -> None:
    display(show.notice(words, "warn"))


def _same(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and one.strip() == other.strip()


def _is_answer_cell(info: Any) -> bool:
    """JupyterLab sends the cell's metadata and nbclient does not, while a learner may delete the marker."""
    metadata = getattr(info, "cell_meta", None) or {}
    labelled = ANSWER in (metadata.get("nbgrader", {}).get("grade_id"), getattr(info, "cell_id", None))
    return labelled or MARKER in (line.strip() for line in (info.raw_cell or "").splitlines())
