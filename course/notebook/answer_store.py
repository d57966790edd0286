"""Where a notebook's lab and answer live: the learner's workspace, or a scratch folder outside one."""

from pathlib import Path

from grader.answers import starter_cell
from grader.assembly import assemble
from grader.checks import CheckReport
from grader.labs import Lab, labs_up_to

from ..store.answers import choose
from ..store.history import History, Origin
from ..store.progress import DayProgress
from ..workspace import Workspace


class ScratchStore:
    """In a clone or under nbgrader. The history ends with the kernel, and only the notebook lasts."""

    def __init__(self, lab: Lab, folder: Path) -> None:
        self.lab = lab
        self.folder = folder  # holds `harness`
        self._answer = starter_cell(lab)
        self._history = History()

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

    def stand_ins(self) -> list[int]:
        return [earlier.day for earlier in labs_up_to(self.lab)[:-1]]

    def save(self, source: str) -> None:
        choose(self._history, self.lab, DayProgress(), source, Origin.RUN)
        self._answer = source
        self.prepare()

    def keep_attempt(self, source: str) -> None:
        self._history.add(source, Origin.RUN)

    def record(self, source: str, report: CheckReport) -> list[str]:
        if report.passed:
            self._history.passed = self._history.add(source, Origin.RUN)
        return []


class WorkspaceStore:
    """In a workspace. The lab's file is the current answer, whoever wrote it last."""

    def __init__(self, lab: Lab, workspace: Workspace) -> None:
        self.lab = lab
        self.folder = workspace.lab_folder(lab)
        self._workspace = workspace

    def prepare(self) -> list[str]:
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

    def stand_ins(self) -> list[int]:
        return self._workspace.stand_ins(self.lab)

    def save(self, source: str) -> None:
        self._workspace.save_answer(self.lab, source)

    def keep_attempt(self, source: str) -> None:
        self._workspace.keep_attempt(self.lab, source)

    def record(self, source: str, report: CheckReport) -> list[str]:
        return self._workspace.record_check(self.lab, source, report)


AnswerStore = ScratchStore | WorkspaceStore
