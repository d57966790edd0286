"""Watching the kernel's cells: saving the answer when it is run, and explaining cells run out of order."""

import re
import sys
from typing import Any

from grader.answers import MARKER
from nightrun.core.types import HarnessError

from ..workspace import WorkspaceError
from . import show
from .desk import Desk, ScratchDesk
from .progress import display


class CellHooks:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.last_answer: str | None = None  # the answer cell as it last ran in this kernel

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
        source, lab = info.raw_cell or "", self._desk.lab
        if _is_answer_cell(info) and not _has_code(source):
            advice = "Run `lab.restore()` in a new cell to get back what was saved before."
            display(show.notice(f"The answer cell holds no code, so it was not saved. {advice}", "warn"))
        elif _is_answer_cell(info):
            self.last_answer = source
            self._save(source)
        elif re.search(rf"^def {lab.function}\b", source, re.MULTILINE):
            if isinstance(self._desk, ScratchDesk) and self.last_answer is None:
                self._save(source)  # with no stored answer there is nothing that it could overwrite
            else:
                advice = f"To make it your answer, give it this first line:\n`{MARKER}`"
                display(show.notice(f"This is not the answer cell, so it was not saved. {advice}", "warn"))

    def after(self, result: Any) -> None:
        error = result.error_in_exec if result else None
        if isinstance(error, NameError) and not _is_answer_cell(result.info):
            advice = (
                "If an earlier cell makes it, select this cell and choose Run > Run All Above Selected Cell."
            )
            display(show.notice(f"`{error.name}` does not exist in this kernel yet. {advice}", "warn"))

    def _save(self, source: str) -> None:
        try:
            message = self._desk.save(source)
        except (HarnessError, WorkspaceError, OSError) as error:
            advice = "It is still in this cell. Mend that, and run the cell again."
            display(show.notice(f"Your answer was not saved: {error}\n{advice}", "bad"))
            return
        sys.modules.pop(f"harness.{self._desk.lab.module.removesuffix('.py')}", None)
        saved = show.caption(f"Saved as `harness/{self._desk.lab.module}`.")
        display(show.notice(message, "warn") if message else saved)


def _has_code(source: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in source.splitlines())


def _is_answer_cell(info: Any) -> bool:
    """JupyterLab sends the cell's metadata and nbclient does not, while a learner may delete the marker."""
    metadata = getattr(info, "cell_meta", None) or {}
    labelled = "answer" in (metadata.get("nbgrader", {}).get("grade_id"), getattr(info, "cell_id", None))
    return labelled or MARKER in (line.strip() for line in (info.raw_cell or "").splitlines())
