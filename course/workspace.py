"""A learner's workspace: a notebook and a copy of the lab for each day and challenge, and their progress.

    notebooks/day-NN-name.ipynb
    labs/day-NN-name/harness/     the day's module file in here is the stored answer
    backups/day-NN-name/          whatever work was ever replaced
    .course/progress.json

Methods that change it hold its lock, and return what the learner should be told. All may raise
`WorkspaceError`.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.answers import has_other_contract, is_hollow, starter_cell
from grader.labs import Lab, all_labs, data_root, every_lab, labs_up_to
from grader.old_imports import upgrade_imports
from grader.writing import remove_partial_files, write_atomically

from .store.cells import Notebook
from .store.files import WorkspaceError, back_up, fingerprint, is_backed_up, read_if_present
from .store.lab_copy import lab_folder, module_name, remove_retired_from, supplied_files, sync_files
from .store.notebook_copy import (
    bring_answer_forward,
    course_notebook,
    is_of_another_edition,
    notebook_path,
    sync_notebook,
)
from .store.progress import FOLDER, DayProgress, Progress, editing_progress, load_progress

if TYPE_CHECKING:
    from grader.checks import CheckReport

__all__ = ["Hint", "Workspace", "WorkspaceError"]


@dataclass(frozen=True)
class Hint:
    number: int
    total: int
    text: str

    def __str__(self) -> str:
        return f"Hint {self.number} of {self.total}: {self.text}"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls, start: Path) -> Self | None:
        """The workspace that `start` lies in, if there is one."""
        start = start.resolve()
        return next((cls(path) for path in (start, *start.parents) if (path / FOLDER).is_dir()), None)

    @classmethod
    def create(cls, dir: Path) -> Self:
        """Make a workspace, or bring one up to date. To hear what changed, call `update` instead."""
        workspace = cls(dir.resolve())
        workspace.update()
        return workspace

    def lab_folder(self, lab: Lab) -> Path:
        return lab_folder(self.root, lab)

    def notebook(self, lab: Lab) -> Path:
        return notebook_path(self.root, lab)

    def answer_file(self, lab: Lab) -> Path:
        return self.lab_folder(lab) / module_name(lab)

    def progress(self, lab: Lab) -> DayProgress:
        return _day(load_progress(self.root), lab)

    def answer(self, lab: Lab) -> str:
        """The stored answer. If its file is gone, the last one saved or passed, or else the starter."""
        data = read_if_present(self.answer_file(lab))
        if data is None:
            day = self.progress(lab)
            return day.saved or day.passed or starter_cell(lab)
        try:
            return upgrade_imports(lab, data.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise WorkspaceError(
                f"{self.answer_file(lab)} is not UTF-8 text. Save it as UTF-8 and try again."
            ) from error

    def unrun_edit(self, lab: Lab) -> bool:
        """Whether the notebook was saved, after the answer was stored, with something else in its cell."""
        notebook, file = self.notebook(lab), self.answer_file(lab)
        try:
            # An older notebook says nothing: JupyterLab saves it only now and then.
            if notebook.stat().st_mtime_ns <= file.stat().st_mtime_ns:
                return False
        except OSError:
            return False
        cell = self.saved_cell(lab)
        return cell is not None and cell.strip() != self.answer(lab).strip()

    def saved_cell(self, lab: Lab) -> str | None:
        """The answer cell in the notebook's file, which may lag behind the one on the screen."""
        saved = Notebook.parse(read_if_present(self.notebook(lab)) or b"")
        cell = saved.answer() if saved else None
        return cell and upgrade_imports(lab, cell)

    def is_outdated(self, lab: Lab, source: str) -> bool:
        """Whether the stored answer is work that came after this text, which is hollow or was replaced."""
        stored = self.answer(lab)
        if stored.strip() == source.strip() or is_hollow(lab, stored):
            return False
        last_run = (self.progress(lab).saved or "").strip()  # since then, the file itself was edited
        return (
            is_hollow(lab, source)
            or source.strip() == last_run
            or is_backed_up(self.root, lab.slug, lab.module, source)
        )

    def answers_for(self, lab: Lab) -> dict[int, str]:
        """By day: the passed answers of earlier days, and today's answer, passed or not."""
        return _carried(load_progress(self.root), lab) | {lab.day: self.answer(lab)}

    def stand_ins(self, lab: Lab) -> list[int]:
        """The earlier days that are not passed, for which the reference stands in."""
        carried = _carried(load_progress(self.root), lab)
        return [other.day for other in labs_up_to(lab)[:-1] if other.day not in carried]

    def save_answer(self, lab: Lab, source: str) -> str | None:
        """Store the notebook's answer cell. Returns a notice if that replaced an edit made in the file."""
        with editing_progress(self.root) as progress:
            day, path = _day(progress, lab), self.answer_file(lab)
            work = self._work(lab, day)
            notice = None
            if work is not None and not _same(work, source):
                backup = back_up(self.root, lab.slug, path.name, work)
                if day.saved is None or not _same(work, day.saved):
                    notice = (
                        f"{path.relative_to(self.root)} had been edited outside the notebook, and this "
                        f"cell has replaced it. The edited file is {backup}: paste it here to keep using it."
                    )
            # If the notebook is never saved again, this is what comes back. The backup marks it as older.
            if (cell := self.saved_cell(lab)) and cell.strip() != source.strip() and not is_hollow(lab, cell):
                back_up(self.root, lab.slug, path.name, cell.encode(errors="replace"))
            write_atomically(path, source.encode(errors="replace"))
            progress[lab.slug] = replace(day, saved=source)
        return notice

    def record_check(self, lab: Lab, source: str, report: "CheckReport") -> list[str]:
        """Note a check's result. A passed answer goes into the later labs, until another one passes."""
        if report.problem:
            return []
        with editing_progress(self.root) as progress:
            day = _day(progress, lab)
            passed = source if report.passed else day.passed
            if day.passed not in (None, passed):
                back_up(self.root, lab.slug, self.answer_file(lab).name, str(day.passed).encode())
            progress[lab.slug] = replace(day, passed=passed, score=report.score, max_score=report.max_score)
            return self._carry_past(progress, lab) if passed != day.passed else []

    def refresh(self, lab: Lab) -> list[str]:
        """Carry the passed answers of earlier days into this lab's copy of the harness."""
        with editing_progress(self.root) as progress:
            return self._carry_into(progress, lab)

    def next_hint(self, lab: Lab) -> Hint | None:
        """The first hint not yet shown, and after the last, the last again. None if the day has none."""
        if not lab.hints:
            return None
        with editing_progress(self.root) as progress:
            day = _day(progress, lab)
            number = min(day.hints + 1, len(lab.hints))
            progress[lab.slug] = replace(day, hints=number)
        return Hint(number, len(lab.hints), lab.hints[number - 1])

    def update(self) -> list[str]:
        """Write whatever is missing, changed or out of date, keeping all of the learner's work."""
        if self.root.resolve() == data_root().resolve():
            raise WorkspaceError(
                f"{self.root} holds the course's own files. Name another folder: `course init workspace`."
            )
        if self.root.exists() and not self.root.is_dir():
            raise WorkspaceError(f"{self.root} is a file. Name a folder, or a place for a new one.")
        (self.root / FOLDER).mkdir(parents=True, exist_ok=True)
        with editing_progress(self.root) as progress:
            for folder in (FOLDER, "backups", "labs", "notebooks"):
                remove_partial_files(self.root / folder)
            return [notice for lab in every_lab() for notice in self._update_day(progress, lab)]

    def reset(self, lab: Lab) -> list[str]:
        """Start the day over, with a hollow answer and a fresh notebook."""
        with editing_progress(self.root) as progress:
            day, module, notebook = _day(progress, lab), self.answer_file(lab), self.notebook(lab)
            kept = {
                "passed answer": (module, day.passed and day.passed.encode()),
                "answer": (module, self._work(lab, day) or (day.saved and day.saved.encode())),
                "notebook": (notebook, read_if_present(notebook)),
            }
            backups = {
                back_up(self.root, lab.slug, path.name, data): what
                for what, (path, data) in kept.items()
                if data and data != course_notebook(lab)
            }
            module.unlink(missing_ok=True)
            notebook.unlink(missing_ok=True)
            if fresh := course_notebook(lab):
                write_atomically(notebook, fresh)
            progress[lab.slug] = DayProgress(files=day.files)
            notices = [f"Your {what} is kept as {backup}." for backup, what in backups.items()]
            return notices + self._update_day(progress, lab) + self._carry_past(progress, lab)

    def changed_files(self, lab: Lab) -> list[Path]:
        """The supplied files in the lab's copy that are missing, or are not what the course supplies."""
        wanted = supplied_files(lab, _carried(load_progress(self.root), lab))
        folder = self.lab_folder(lab)
        return [folder / name for name, data in wanted.items() if read_if_present(folder / name) != data]

    def _work(self, lab: Lab, day: DayProgress) -> bytes | None:
        """What the answer's file holds, unless that is a starter which nobody has touched."""
        data = read_if_present(self.answer_file(lab))
        if data is None or fingerprint(data.strip()) == day.files.get(module_name(lab)):
            return None
        return None if _same(data, starter_cell(lab)) else data

    def _update_day(self, progress: Progress, lab: Lab) -> list[str]:
        day, path, starter = _day(progress, lab), self.answer_file(lab), starter_cell(lab)
        work = self._work(lab, day)
        if not path.exists() and (last := day.saved or day.passed):
            work = last.encode(errors="replace")
        if work is not None and (upgraded := _with_new_imports(lab, work)) != work:
            back_up(self.root, lab.slug, path.name, work)
            work = upgraded
        if read_if_present(path) != (content := starter.encode() if work is None else work):
            write_atomically(path, content)

        wanted = supplied_files(lab, _carried(progress, lab))
        files, notices = sync_files(
            self.root, lab, wanted, remove_retired_from(self.root, lab, wanted, day.files)
        )
        began_as, files[module_name(lab)] = day.files.get(module_name(lab)), fingerprint(starter.strip())
        text = None if work is None else work.decode("utf-8-sig", errors="replace")
        if text and began_as not in (None, files[module_name(lab)]) and has_other_contract(lab, text):
            notices.append(
                f"{lab.label}'s exercise has changed, and your answer still has the old docstring. "
                f'`lab.source("{lab.module}")` in its notebook shows the new one. Then run the checks again.'
            )
        more = sync_notebook(self.root, lab, day, text)
        progress[lab.slug] = replace(day, files=files)
        cell = self.saved_cell(lab)
        if text and day.saved and _same(text.encode(), day.saved) and cell and self.is_outdated(lab, cell):
            more.append(bring_answer_forward(self.root, lab, text))
        return notices + more

    def _carry_into(self, progress: Progress, lab: Lab) -> list[str]:
        day = _day(progress, lab)
        if not day.files or is_of_another_edition(self.root, lab, day):  # the course has been upgraded
            return self._update_day(progress, lab)
        earlier = {module_name(other) for other in labs_up_to(lab)[:-1]}
        supplied = supplied_files(lab, _carried(progress, lab))
        # After an upgrade the rest must follow, since those answers import it.
        due = {
            n: data for n, data in supplied.items() if n in earlier or fingerprint(data) != day.files.get(n)
        }
        files, notices = sync_files(
            self.root, lab, due, remove_retired_from(self.root, lab, supplied, day.files)
        )
        progress[lab.slug] = replace(day, files=files)
        return notices

    def _carry_past(self, progress: Progress, lab: Lab) -> list[str]:
        later = [other for other in all_labs() if other.day > lab.day and not lab.is_challenge]
        return [notice for other in later for notice in self._carry_into(progress, other)]


def _day(progress: Progress, lab: Lab) -> DayProgress:
    day = progress.get(lab.slug, DayProgress())
    saved, passed = (text and upgrade_imports(lab, text) for text in (day.saved, day.passed))
    return replace(day, saved=saved, passed=passed)


def _with_new_imports(lab: Lab, answer: bytes) -> bytes:
    return upgrade_imports(lab, answer.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _carried(progress: Progress, lab: Lab) -> dict[int, str]:
    earlier = {other.day: _day(progress, other).passed for other in labs_up_to(lab)[:-1]}
    return {day: source for day, source in earlier.items() if source is not None}


def _same(stored: bytes, source: str) -> bool:
    """A cell and a file differ in their last newline, which is nobody's work."""
    return stored.strip() == source.encode(errors="replace").strip()
