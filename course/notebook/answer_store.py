"""Stores a notebook's lab and answer, in the learner's workspace or else in a temporary folder."""

import contextlib
import os
from pathlib import Path

from grader.answers import starter_cell
from grader.assembly import assemble
from grader.checks import CheckReport
from grader.labs import Lab, labs_up_to
from grader.translation import UNTRANSLATED, Translation, languages, load_translation

from ..store.answers import set_current
from ..store.cells import Notebook
from ..store.history import History, Origin
from ..store.progress import DayProgress
from ..workspace import Workspace


class TemporaryStore:
    """Stores the answer outside a workspace, for example under nbgrader.

    The history is lost when the kernel ends, so only the notebook keeps the answer.
    """

    def __init__(self, lab: Lab, folder: Path) -> None:
        self.lab = lab
        self.folder = folder  # contains the `harness` package
        self._answer = starter_cell(lab)
        self._history = History()
        # Jupyter names the kernel's notebook, and starts the kernel in the notebook's folder.
        named = Path(os.environ.get("JPY_SESSION_NAME", ""))
        self._notebooks = [Path(each).absolute() for each in (named, named.name, f"{lab.name}.ipynb")]

    def translation(self) -> Translation:
        """Return the translation for the notebook's language, or English if its file cannot be found."""
        for path in self._notebooks:
            with contextlib.suppress(OSError):
                if (notebook := Notebook.parse(path.read_bytes())) and notebook.language() in languages():
                    return load_translation(notebook.language())
        return UNTRANSLATED

    def prepare(self) -> list[str]:
        assemble(self.lab, self.folder, self.answers())
        return []

    def answer(self) -> str:
        return self._answer

    def saved_cell(self) -> str | None:
        return None

    def history(self) -> History:
        return self._history

    def answers(self) -> dict[int, str]:
        return {self.lab.day: self._answer}

    def reference_days(self) -> list[int]:
        return [earlier.day for earlier in labs_up_to(self.lab)[:-1]]

    def save(self, source: str) -> None:
        set_current(self._history, self.lab, DayProgress(), source, Origin.RUN)
        self._answer = source
        self.prepare()

    def add_version(self, source: str) -> None:
        self._history.add(source, Origin.RUN)

    def record(self, source: str, report: CheckReport) -> list[str]:
        if report.passed:
            self._history.passed = self._history.add(source, Origin.RUN)
        return []


class WorkspaceStore:
    """Stores the answer in a workspace. The answer file is always the current answer."""

    def __init__(self, lab: Lab, workspace: Workspace) -> None:
        self.lab = lab
        self.folder = workspace.lab_folder(lab)
        self._workspace = workspace

    def translation(self) -> Translation:
        return self._workspace.translation()

    def prepare(self) -> list[str]:
        """Bring the lab's folder up to date, and return the notices for the learner."""
        if not (self.folder / "harness" / "core").is_dir():
            return self._workspace.update()
        return self._workspace.refresh(self.lab)

    def answer(self) -> str:
        return self._workspace.answer(self.lab)

    def saved_cell(self) -> str | None:
        return self._workspace.saved_cell(self.lab)

    def history(self) -> History:
        return self._workspace.work(self.lab).answer

    def answers(self) -> dict[int, str]:
        return self._workspace.answers_for(self.lab)

    def reference_days(self) -> list[int]:
        return self._workspace.reference_days(self.lab)

    def save(self, source: str) -> None:
        self._workspace.save_answer(self.lab, source)

    def add_version(self, source: str) -> None:
        self._workspace.add_version(self.lab, source)

    def record(self, source: str, report: CheckReport) -> list[str]:
        return self._workspace.record_check(self.lab, source, report)


AnswerStore = TemporaryStore | WorkspaceStore
