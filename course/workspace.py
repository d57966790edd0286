"""A learner's workspace: a notebook and a copy of the lab for each day and challenge, and their work.

    notebooks/day-NN-name.ipynb
    labs/day-NN-name/harness/            the day's module file in here is the current answer
    backups/day-NN-name/                 notebooks and supplied files, as they were before being replaced
    .course/history/day-NN-name.json     every version of the answer and of the written answer
    .course/progress.json

Methods that change it hold its lock, and put every text that they find into the history before they replace
anything. They return what the learner should be told. All may raise `WorkspaceError`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.answers import has_other_contract, starter_cell
from grader.labs import Lab, all_labs, data_root, every_lab, labs_up_to
from grader.old_imports import upgrade_imports
from grader.writing import remove_partial_files, write_atomically

from .store.answers import choose, collect, history_folder, is_work, read_work, stored_work, write_work
from .store.cells import ANSWER, EXPLANATION
from .store.files import WorkspaceError, back_up, fingerprint, read_if_present
from .store.history import History, LabWork, Origin
from .store.lab_copy import (
    answer_path,
    lab_folder,
    module_name,
    remove_retired_from,
    supplied_files,
    sync_files,
)
from .store.notebook_copy import (
    RELOAD,
    course_notebook,
    fill_cells,
    is_of_another_edition,
    notebook_path,
    sync_notebook,
    written_cells,
)
from .store.progress import FOLDER, DayProgress, Progress, editing_progress, load_progress

if TYPE_CHECKING:
    from grader.checks import CheckReport

__all__ = ["Hint", "LabStatus", "Workspace", "WorkspaceError"]


@dataclass(frozen=True)
class Hint:
    number: int
    total: int
    text: str

    def __str__(self) -> str:
        return f"Hint {self.number} of {self.total}: {self.text}"


@dataclass(frozen=True)
class LabStatus:
    passed: str | None  # the last answer that passed every check
    score: float | None  # of the last check
    max_score: float | None
    hints: int  # how many were shown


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
        return answer_path(self.root, lab)

    def progress(self, lab: Lab) -> LabStatus:
        day = _day(load_progress(self.root), lab)
        work = stored_work(self.root, lab, day)
        return LabStatus(work.answer.passed_text, day.score, day.max_score, work.hints)

    def answer(self, lab: Lab) -> str:
        """The current answer, from the lab's file. If the file is gone, the history has it."""
        data = read_if_present(self.answer_file(lab))
        if data is None:
            work = stored_work(self.root, lab, _day(load_progress(self.root), lab))
            return work.answer.current_text or starter_cell(lab)
        try:
            return upgrade_imports(lab, data.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise WorkspaceError(
                f"{self.answer_file(lab)} is not UTF-8 text. Save it as UTF-8 and try again."
            ) from error

    def saved_cell(self, lab: Lab) -> str | None:
        """The answer cell in the notebook's file, or None if the learner has written nothing there."""
        cells = written_cells(lab, read_if_present(self.notebook(lab)) or b"")[ANSWER]
        return upgrade_imports(lab, cells[0]) if cells else None

    def answers_for(self, lab: Lab) -> dict[int, str]:
        """By day: the passed answers of earlier days, and today's answer, passed or not."""
        return self._carried(load_progress(self.root), lab) | {lab.day: self.answer(lab)}

    def stand_ins(self, lab: Lab) -> list[int]:
        """The earlier days that are not passed, for which the reference stands in."""
        carried = self._carried(load_progress(self.root), lab)
        return [other.day for other in labs_up_to(lab)[:-1] if other.day not in carried]

    def changed_files(self, lab: Lab) -> list[Path]:
        """The supplied files in the lab's copy that are missing, or are not what the course supplies."""
        wanted = supplied_files(lab, self._carried(load_progress(self.root), lab))
        folder = self.lab_folder(lab)
        return [folder / name for name, data in wanted.items() if read_if_present(folder / name) != data]

    def work(self, lab: Lab) -> LabWork:
        """Add what the saved notebook and the lab's file hold to the lab's history, and return the work."""
        with editing_progress(self.root) as progress, self._editing(progress, lab) as work:
            return work

    def all_work(self) -> dict[str, LabWork]:
        """The work in every lab that was begun, by slug. An import may have brought unknown labs."""
        labs = {}
        for lab in every_lab():
            if (work := self.work(lab)) != LabWork():
                # An answer that was saved in the notebook and never run is what the learner expects to see.
                work.answer.current = work.answer.current or work.answer.number_of(self.saved_cell(lab))
                labs[lab.slug] = work
        folder = history_folder(self.root)
        slugs = sorted(path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.json"))
        return {slug: found for slug in slugs if (found := labs.get(slug) or read_work(self.root, slug))}

    def save_answer(self, lab: Lab, source: str) -> None:
        """Make a text that was run the current answer."""
        with editing_progress(self.root) as progress:
            with self._editing(progress, lab) as work:
                choose(work.answer, lab, _day(progress, lab), source, Origin.RUN)
            self._write_answer(lab, upgrade_imports(lab, source))

    def keep_attempt(self, lab: Lab, source: str, origin: Origin = Origin.RUN) -> int | None:
        """Add a text to the history without making it current. Return its number, or None for the starter."""
        with editing_progress(self.root) as progress, self._editing(progress, lab) as work:
            if not is_work(lab, _day(progress, lab), source):
                return None
            return work.answer.add(upgrade_imports(lab, source), origin)

    def restore(self, lab: Lab, number: int, *, written: bool = False) -> list[str]:
        """Make a version of the answer, or of the written answer, current. The notebook gets it too."""
        with editing_progress(self.root) as progress:
            with self._editing(progress, lab) as work:
                history = work.explanation if written else work.answer
                text = version_text(lab, history, number)
                history.current = number
            return self._put_in_place(lab, {EXPLANATION if written else ANSWER: text})

    def merge(self, slug: str, incoming: LabWork) -> list[str]:
        """Add imported work to a lab's history. `History.merge` says when it also becomes current."""
        lab = next((lab for lab in every_lab() if lab.slug == slug), None)
        with editing_progress(self.root) as progress:
            if lab is None:  # it is kept for the next export, pass and all
                work = read_work(self.root, slug) or LabWork()
                work.merge(incoming)
                work.answer.passed = work.answer.passed or work.answer.number_of(incoming.answer.passed_text)
                write_work(self.root, slug, work)
                return []
            cell = self.saved_cell(lab)
            with self._editing(progress, lab) as work:
                before = _current_texts(work)
                work.merge(incoming, [cell] if cell and is_work(lab, _day(progress, lab), cell) else [])
            return self._put_in_place(lab, dict(_current_texts(work).items() - before.items()))

    def record_check(self, lab: Lab, source: str, report: "CheckReport") -> list[str]:
        """Note a check's result. A passed answer goes into the later labs, until another one passes."""
        with editing_progress(self.root) as progress:
            with self._editing(progress, lab) as work:
                passed_before = work.answer.passed
                if report.passed:
                    work.answer.passed = work.answer.add(source, Origin.RUN)
            if not report.problem:
                progress[lab.slug] = replace(
                    progress[lab.slug], score=report.score, max_score=report.max_score
                )
            return self._carry_past(progress, lab) if work.answer.passed != passed_before else []

    def refresh(self, lab: Lab) -> list[str]:
        """Carry the passed answers of earlier days into this lab's copy of the harness."""
        with editing_progress(self.root) as progress:
            return self._carry_into(progress, lab)

    def next_hint(self, lab: Lab) -> Hint | None:
        """The first hint not yet shown, and after the last, the last again. None if the day has none."""
        if not lab.hints:
            return None
        with editing_progress(self.root) as progress, self._editing(progress, lab) as work:
            work.hints = min(max(work.hints, 0) + 1, len(lab.hints))
        return Hint(work.hints, len(lab.hints), lab.hints[work.hints - 1])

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
        """Start the day over, with a hollow answer and a fresh notebook. The history stays."""
        with editing_progress(self.root) as progress:
            with self._editing(progress, lab) as work:
                work.answer.current = work.answer.passed = work.explanation.current = None
                work.hints = 0
            notices = []
            if work.answer.versions or work.explanation.versions:
                notices.append(f"Every version of your answer is kept: see `course history {lab.key}`.")
            notebook, fresh = self.notebook(lab), course_notebook(lab)
            if (data := read_if_present(notebook)) and data != fresh:
                notices.append(
                    f"Your notebook is kept as {back_up(self.root, lab.slug, notebook.name, data)}."
                )
            if fresh:
                write_atomically(notebook, fresh)
            self._write_answer(lab, starter_cell(lab))
            progress[lab.slug] = DayProgress(files=progress[lab.slug].files)
            return notices + self._update_day(progress, lab) + self._carry_past(progress, lab)

    @contextmanager
    def _editing(self, progress: Progress, lab: Lab) -> Iterator[LabWork]:
        """Collect the lab's work, and store it with the block's changes. Replace files only after this."""
        day = _day(progress, lab)
        work = collect(self.root, lab, day)
        yield work
        write_work(self.root, lab.slug, work)
        progress[lab.slug] = replace(day, saved=None, passed=None, hints=0)  # the history has them now

    def _write_answer(self, lab: Lab, text: str) -> None:
        path, data = self.answer_file(lab), text.encode(errors="replace")
        present = read_if_present(path)
        if present and present.decode(errors="replace").encode() != present:
            back_up(
                self.root, lab.slug, path.name, present
            )  # it is not UTF-8, so the history's copy has gaps
        if present != data:
            write_atomically(path, data)

    def _put_in_place(self, lab: Lab, texts: dict[str, str]) -> list[str]:
        """Write texts that have become current, by cell label, into the lab's file and the notebook."""
        if ANSWER in texts:
            self._write_answer(lab, texts[ANSWER])
        if not fill_cells(self.root, lab, texts):
            return []
        return [f"Updated {self.notebook(lab).relative_to(self.root)}. {RELOAD}"]

    def _update_day(self, progress: Progress, lab: Lab) -> list[str]:
        with self._editing(progress, lab) as work:
            texts = _current_texts(work)
        day, path, starter = progress[lab.slug], self.answer_file(lab), starter_cell(lab)
        present = read_if_present(path)
        if present is None or ANSWER not in texts:
            self._write_answer(lab, texts.get(ANSWER, starter))
        elif (upgraded := _with_new_imports(lab, present)) != present:
            back_up(self.root, lab.slug, path.name, present)
            write_atomically(path, upgraded)

        wanted = supplied_files(lab, self._carried(progress, lab))
        files, notices = sync_files(
            self.root, lab, wanted, remove_retired_from(self.root, lab, wanted, day.files)
        )
        began_as, files[module_name(lab)] = day.files.get(module_name(lab)), fingerprint(starter.strip())
        starter_changed = began_as not in (None, files[module_name(lab)])
        if ANSWER in texts and starter_changed and has_other_contract(lab, texts[ANSWER]):
            notices.append(
                f"{lab.label}'s exercise has changed, and your answer still has the old docstring. "
                f'`lab.source("{lab.module}")` in its notebook shows the new one. Then run the checks again.'
            )
        notices += sync_notebook(self.root, lab, day, texts)
        progress[lab.slug] = replace(day, files=files)
        # A cell that the learner has written in stays as it was saved, whatever the current answer is.
        cells = written_cells(lab, read_if_present(self.notebook(lab)) or b"") if texts else {}
        blank = [label for label in texts if not any(is_work(lab, day, cell) for cell in cells[label])]
        if blank and fill_cells(self.root, lab, {label: texts[label] for label in blank}):
            name = self.notebook(lab).relative_to(self.root)
            notices.append(f"Put your current answer into {name}, where its cell was blank. {RELOAD}")
        return notices

    def _carry_into(self, progress: Progress, lab: Lab) -> list[str]:
        day = _day(progress, lab)
        if not day.files or is_of_another_edition(self.root, lab, day):  # the course has been upgraded
            return self._update_day(progress, lab)
        earlier = {module_name(other) for other in labs_up_to(lab)[:-1]}
        supplied = supplied_files(lab, self._carried(progress, lab))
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

    def _carried(self, progress: Progress, lab: Lab) -> dict[int, str]:
        """The passed answers of the days before this lab, by day."""
        earlier = {
            other.day: stored_work(self.root, other, _day(progress, other)).answer.passed_text
            for other in labs_up_to(lab)[:-1]
        }
        return {day: source for day, source in earlier.items() if source is not None}


def version_text(lab: Lab, history: History, number: int) -> str:
    """Return the text of a version that the learner has asked for by its number."""
    total = len(history.versions)
    if type(number) is not int or not 1 <= number <= total:
        choice = f"Choose one from 1 to {total}." if total else "It has none yet."
        raise WorkspaceError(f"{lab.label} has no version {number!r}. {choice}")
    return history.versions[number - 1].text


def _day(progress: Progress, lab: Lab) -> DayProgress:
    return progress.get(lab.slug, DayProgress())


def _current_texts(work: LabWork) -> dict[str, str]:
    texts = {ANSWER: work.answer.current_text, EXPLANATION: work.explanation.current_text}
    return {label: text for label, text in texts.items() if text is not None}


def _with_new_imports(lab: Lab, answer: bytes) -> bytes:
    return upgrade_imports(lab, answer.decode(errors="surrogateescape")).encode(errors="surrogateescape")
