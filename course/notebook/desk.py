"""Where a notebook's lab and answer live: the learner's workspace, or a scratch folder outside one."""

from pathlib import Path

from grader.answers import starter_cell
from grader.assembly import assemble
from grader.checks import CheckReport
from grader.labs import Lab, labs_up_to

from ..workspace import Workspace


class ScratchDesk:
    """In a clone or under nbgrader. The notebook is the only lasting copy of the answer."""

    def __init__(self, lab: Lab, folder: Path) -> None:
        self.lab = lab
        self.folder = folder  # holds `harness`
        self._answer = starter_cell(lab)

    def prepare(self) -> list[str]:
        assemble(self.lab, self.folder, self.answers())
        return []

    def answer(self) -> str:
        return self._answer

    def unrun_edit(self) -> bool:
        return False

    def passed(self) -> str | None:
        return None

    def is_outdated(self, source: str) -> bool:
        return False

    def answers(self) -> dict[int, str]:
        return {self.lab.day: self._answer}

    def stand_ins(self) -> list[int]:
        return [earlier.day for earlier in labs_up_to(self.lab)[:-1]]

    def save(self, source: str) -> str | None:
        self._answer = source
        self.prepare()
        return None

    def record(self, source: str, report: CheckReport) -> list[str]:
        return []


class WorkspaceDesk:
    """In a workspace. The lab's file is the answer, whoever wrote it last."""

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

    def unrun_edit(self) -> bool:
        return self._workspace.unrun_edit(self.lab)

    def passed(self) -> str | None:
        return self._workspace.progress(self.lab).passed

    def is_outdated(self, source: str) -> bool:
        return self._workspace.is_outdated(self.lab, source)

    def answers(self) -> dict[int, str]:
        return self._workspace.answers_for(self.lab)

    def stand_ins(self) -> list[int]:
        return self._workspace.stand_ins(self.lab)

    def save(self, source: str) -> str | None:
        return self._workspace.save_answer(self.lab, source)

    def record(self, source: str, report: CheckReport) -> list[str]:
        return self._workspace.record_check(self.lab, source, report)


Desk = ScratchDesk | WorkspaceDesk
