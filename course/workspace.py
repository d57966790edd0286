"""A learner's workspace: a notebook and a copy of the lab for each day and challenge, and their work.

    notebooks/day-NN-name.ipynb
    labs/day-NN-name/harness/            the day's module in this folder is the current answer
    backups/day-NN-name/                 copies of notebooks and other files that the course replaced
    .course/history/day-NN-name.json     every version of the answer and of the written answer
    .course/progress.json
    .course/language                     the code of the language, if one was chosen

A method that changes the workspace holds the workspace's lock. Before it replaces a file, it adds the
learner's text in that file to the history. A returned list of strings contains notices for the learner.
Every method may raise `WorkspaceError`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.answers import has_other_contract, starter_cell
from grader.labs import Lab, all_labs, data_root, every_lab, labs_up_to
from grader.old_imports import upgrade_imports
from grader.translation import ENGLISH, Translation
from grader.writing import remove_partial_files, write_atomically

from .store.answers import (
    collect_work,
    is_learner_text,
    read_work,
    set_current,
    stored_slugs,
    stored_work,
    write_work,
)
from .store.cells import ANSWER, EXPLANATION
from .store.files import WorkspaceError, back_up, fingerprint, read_if_present
from .store.history import History, LabWork, Origin
from .store.lab_copy import (
    answer_path,
    lab_folder,
    module_name,
    remove_obsolete_files,
    supplied_files,
    sync_files,
)
from .store.language import read_language, write_language
from .store.notebook_copy import (
    RELOAD,
    course_notebook,
    fill_cells,
    is_outdated,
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


@dataclass(frozen=True)
class LabStatus:
    """The learner's progress in one lab."""

    passed: str | None  # the last answer that passed every check
    score: float | None  # of the last check
    max_score: float | None
    hints: int  # how many were shown


@dataclass(frozen=True)
class Workspace:
    """A learner's folder of notebooks, labs and saved work."""

    root: Path

    @classmethod
    def find(cls, start: Path) -> Self | None:
        """Return the workspace that contains the folder `start`, or None."""
        start = start.resolve()
        return next((cls(path) for path in (start, *start.parents) if (path / FOLDER).is_dir()), None)

    @classmethod
    def create(cls, dir: Path) -> Self:
        """Create or update a workspace, and return it.

        To get the notices about changes, call `update` instead.
        """
        workspace = cls(dir.resolve())
        workspace.update()
        return workspace

    def lab_folder(self, lab: Lab) -> Path:
        return lab_folder(self.root, lab)

    def notebook(self, lab: Lab) -> Path:
        return notebook_path(self.root, lab)

    def answer_file(self, lab: Lab) -> Path:
        return answer_path(self.root, lab)

    def translation(self) -> Translation:
        """Return the translation for the workspace's language."""
        return read_language(self.root)

    def progress(self, lab: Lab) -> LabStatus:
        day = _day(load_progress(self.root), lab)
        work = stored_work(self.root, lab, day)
        return LabStatus(work.answer.passed_text, day.score, day.max_score, work.hints)

    def answer(self, lab: Lab) -> str:
        """Return the current answer from the answer file, or from the history if that file is missing."""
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
        """Return the answer cell of the saved notebook, or None if the learner has written nothing there."""
        cells = written_cells(lab, read_if_present(self.notebook(lab)) or b"")[ANSWER]
        return upgrade_imports(lab, cells[0]) if cells else None

    def answers_for(self, lab: Lab) -> dict[int, str]:
        """Return the passed answers of earlier days and this lab's current answer, by day."""
        return self._earlier_answers(load_progress(self.root), lab) | {lab.day: self.answer(lab)}

    def reference_days(self, lab: Lab) -> list[int]:
        """Return the earlier days that have not passed, and so use the reference answer."""
        earlier_answers = self._earlier_answers(load_progress(self.root), lab)
        return [other.day for other in labs_up_to(lab)[:-1] if other.day not in earlier_answers]

    def changed_files(self, lab: Lab) -> list[Path]:
        """Return the course's files in this lab that are missing or differ from the originals."""
        wanted = supplied_files(lab, self._earlier_answers(load_progress(self.root), lab))
        folder = self.lab_folder(lab)
        return [folder / name for name, data in wanted.items() if read_if_present(folder / name) != data]

    def work(self, lab: Lab) -> LabWork:
        """Return the lab's work, after storing any new text from the notebook or the answer file."""
        with editing_progress(self.root) as progress, self._editing(progress, lab) as work:
            return work

    def all_work(self) -> dict[str, LabWork]:
        """Return the work in every lab that was started, by slug.

        This includes imported work for unknown labs.
        """
        labs = {}
        for lab in every_lab():
            if (work := self.work(lab)) != LabWork():
                # If no answer was ever run, the learner expects the text in the saved notebook to be current.
                work.answer.current = work.answer.current or work.answer.number_of(self.saved_cell(lab))
                labs[lab.slug] = work
        slugs = stored_slugs(self.root)
        return {slug: found for slug in slugs if (found := labs.get(slug) or read_work(self.root, slug))}

    def save_answer(self, lab: Lab, source: str) -> None:
        """Save the text of a cell that was run, and make it the current answer."""
        with editing_progress(self.root) as progress:
            with self._editing(progress, lab) as work:
                set_current(work.answer, lab, _day(progress, lab), source, Origin.RUN)
            self._write_answer(lab, upgrade_imports(lab, source))

    def add_version(self, lab: Lab, source: str, origin: Origin = Origin.RUN) -> int | None:
        """Add a text to the history without making it current. Return its number, or None for the starter."""
        with editing_progress(self.root) as progress, self._editing(progress, lab) as work:
            if not is_learner_text(lab, _day(progress, lab), source):
                return None
            return work.answer.add(upgrade_imports(lab, source), origin)

    def restore(self, lab: Lab, number: int, *, written: bool = False) -> list[str]:
        """Make a version of the answer or the written answer current, and write it into the notebook too."""
        with editing_progress(self.root) as progress:
            with self._editing(progress, lab) as work:
                history = work.explanation if written else work.answer
                text = version_text(lab, history, number)
                history.current = number
            return self._write_current_texts(lab, {EXPLANATION if written else ANSWER: text})

    def merge(self, slug: str, incoming: LabWork) -> list[str]:
        """Add imported work to a lab's history. `History.merge` says when it also becomes current."""
        lab = next((lab for lab in every_lab() if lab.slug == slug), None)
        with editing_progress(self.root) as progress:
            if lab is None:  # keep an unknown lab's work, including its pass, for the next export
                work = read_work(self.root, slug) or LabWork()
                work.merge(incoming)
                work.answer.passed = work.answer.passed or work.answer.number_of(incoming.answer.passed_text)
                write_work(self.root, slug, work)
                return []
            cell = self.saved_cell(lab)
            with self._editing(progress, lab) as work:
                before = _current_texts(work)
                work.merge(
                    incoming, [cell] if cell and is_learner_text(lab, _day(progress, lab), cell) else []
                )
            return self._write_current_texts(lab, dict(_current_texts(work).items() - before.items()))

    def record_check(self, lab: Lab, source: str, report: "CheckReport") -> list[str]:
        """Record a check's result. If the answer passed, copy it into the labs of the later days."""
        with editing_progress(self.root) as progress:
            with self._editing(progress, lab) as work:
                passed_before = work.answer.passed
                if report.passed:
                    work.answer.passed = work.answer.add(source, Origin.RUN)
            if not report.problem:
                progress[lab.slug] = replace(
                    progress[lab.slug], score=report.score, max_score=report.max_score
                )
            return self._sync_later_labs(progress, lab) if work.answer.passed != passed_before else []

    def refresh(self, lab: Lab) -> list[str]:
        """Copy the passed answers of earlier days into this lab's copy of the harness."""
        with editing_progress(self.root) as progress:
            return self._sync_lab(progress, lab)

    def next_hint(self, lab: Lab) -> Hint | None:
        """Return the next hint, or the last hint if all were shown. Return None if the lab has no hints."""
        if not lab.hints:
            return None
        with editing_progress(self.root) as progress, self._editing(progress, lab) as work:
            work.hints = min(max(work.hints, 0) + 1, len(lab.hints))
        return Hint(work.hints, len(lab.hints), lab.hints[work.hints - 1])

    def update(self, translation: Translation | None = None) -> list[str]:
        """Write every file that is missing, changed or out of date. All of the learner's work is kept.

        With a `translation`, the workspace changes to that language. The choice is stored first, so any later
        update finishes a change that was interrupted.
        """
        if self.root.resolve() == data_root().resolve():
            raise WorkspaceError(
                f"{self.root} contains the course's own files. "
                "Choose another folder, for example with `course init workspace`."
            )
        if self.root.exists() and not self.root.is_dir():
            raise WorkspaceError(f"{self.root} is a file. Give the path of an existing or a new folder.")
        (self.root / FOLDER).mkdir(parents=True, exist_ok=True)
        with editing_progress(self.root) as progress:
            for folder in (FOLDER, "backups", "labs", "notebooks"):
                remove_partial_files(self.root / folder)
            if translation:
                write_language(self.root, translation)
            notices = [notice for lab in every_lab() for notice in self._update_lab(progress, lab)]
            return list(dict.fromkeys(notices))  # every notebook reports a change of language

    def reset(self, lab: Lab) -> list[str]:
        """Start the day again, with a hollow answer and a new notebook. The history is kept."""
        with editing_progress(self.root) as progress:
            notebook, fresh = self.notebook(lab), _supplied_notebook(lab, self.translation())
            with self._editing(progress, lab) as work:
                work.answer.current = work.answer.passed = work.explanation.current = None
                work.hints = 0
            notices = []
            if work.answer.versions or work.explanation.versions:
                notices.append(f"Every version of your answer is kept: see `course history {lab.key}`.")
            if (data := read_if_present(notebook)) and data != fresh:
                notices.append(
                    f"Your old notebook is kept as {back_up(self.root, lab.slug, notebook.name, data)}."
                )
            if fresh:
                write_atomically(notebook, fresh)
            self._write_answer(lab, starter_cell(lab))
            progress[lab.slug] = DayProgress(files=progress[lab.slug].files)
            return notices + self._update_lab(progress, lab) + self._sync_later_labs(progress, lab)

    @contextmanager
    def _editing(self, progress: Progress, lab: Lab) -> Iterator[LabWork]:
        """Yield the lab's work, including any new texts, and store it when the block ends.

        Callers must replace the learner's files only after the block has ended.
        """
        day = _day(progress, lab)
        work = collect_work(self.root, lab, day)
        yield work
        write_work(self.root, lab.slug, work)
        progress[lab.slug] = replace(day, saved=None, passed=None, hints=0)  # the history has them now

    def _write_answer(self, lab: Lab, text: str) -> None:
        path, data = self.answer_file(lab), text.encode(errors="replace")
        present = read_if_present(path)
        if present and present.decode(errors="replace").encode() != present:
            # The file is not valid UTF-8, so the copy in the history has lost some characters.
            back_up(self.root, lab.slug, path.name, present)
        if present != data:
            write_atomically(path, data)

    def _write_current_texts(self, lab: Lab, texts: dict[str, str]) -> list[str]:
        """Write the texts into the answer file and the notebook. The keys of `texts` are cell labels."""
        if ANSWER in texts:
            self._write_answer(lab, texts[ANSWER])
        if not fill_cells(self.root, lab, texts):
            return []
        return [f"Updated {self.notebook(lab).relative_to(self.root)}. {RELOAD}"]

    def _update_lab(self, progress: Progress, lab: Lab) -> list[str]:
        """Update one lab's answer file, supplied files and notebook."""
        with self._editing(progress, lab) as work:
            texts = _current_texts(work)
        day, path, starter = progress[lab.slug], self.answer_file(lab), starter_cell(lab)
        present = read_if_present(path)
        if present is None or ANSWER not in texts:
            self._write_answer(lab, texts.get(ANSWER, starter))
        elif (upgraded := _with_new_imports(lab, present)) != present:
            back_up(self.root, lab.slug, path.name, present)
            write_atomically(path, upgraded)

        wanted = supplied_files(lab, self._earlier_answers(progress, lab))
        files, notices = sync_files(
            self.root, lab, wanted, remove_obsolete_files(self.root, lab, wanted, day.files)
        )
        old_starter, files[module_name(lab)] = day.files.get(module_name(lab)), fingerprint(starter.strip())
        starter_changed = old_starter not in (None, files[module_name(lab)])
        if ANSWER in texts and starter_changed and has_other_contract(lab, texts[ANSWER]):
            notices.append(
                f"The exercise of {lab.label} has changed, and your answer still has the old docstring. "
                f'To read the new docstring, run `lab.source("{lab.module}")` in the notebook. '
                "Then run the checks again."
            )
        notices += sync_notebook(self.root, lab, day, texts, partial(_supplied_notebook, lab))
        progress[lab.slug] = replace(day, files=files)
        # Fill only blank cells. An edited cell is kept, even if the current answer differs.
        cells = written_cells(lab, read_if_present(self.notebook(lab)) or b"") if texts else {}
        blank = [
            label for label in texts if not any(is_learner_text(lab, day, cell) for cell in cells[label])
        ]
        if blank and fill_cells(self.root, lab, {label: texts[label] for label in blank}):
            name = self.notebook(lab).relative_to(self.root)
            notices.append(f"Copied your current answer into {name}, because its cell was blank. {RELOAD}")
        return notices

    def _sync_lab(self, progress: Progress, lab: Lab) -> list[str]:
        """Copy the passed answers of earlier days into this lab.

        Update the whole lab if it is out of date.
        """
        day = _day(progress, lab)
        if not day.files or is_outdated(self.root, lab, day):  # an upgrade, or another language
            return self._update_lab(progress, lab)
        earlier = {module_name(other) for other in labs_up_to(lab)[:-1]}
        supplied = supplied_files(lab, self._earlier_answers(progress, lab))
        # Also write the files that an upgrade changed, because the earlier answers import them.
        to_write = {
            n: data for n, data in supplied.items() if n in earlier or fingerprint(data) != day.files.get(n)
        }
        files, notices = sync_files(
            self.root, lab, to_write, remove_obsolete_files(self.root, lab, supplied, day.files)
        )
        progress[lab.slug] = replace(day, files=files)
        return notices

    def _sync_later_labs(self, progress: Progress, lab: Lab) -> list[str]:
        later = [other for other in all_labs() if other.day > lab.day and not lab.is_challenge]
        return [notice for other in later for notice in self._sync_lab(progress, other)]

    def _earlier_answers(self, progress: Progress, lab: Lab) -> dict[int, str]:
        """Return the passed answers of the days before this lab, by day."""
        earlier = {
            other.day: stored_work(self.root, other, _day(progress, other)).answer.passed_text
            for other in labs_up_to(lab)[:-1]
        }
        return {day: source for day, source in earlier.items() if source is not None}


def version_text(lab: Lab, history: History, number: int) -> str:
    """Return the text of version `number`, or raise an error that lists the valid numbers."""
    total = len(history.versions)
    if type(number) is not int or not 1 <= number <= total:
        choice = f"Choose one from 1 to {total}." if total else "It has no versions yet."
        raise WorkspaceError(f"{lab.label} has no version {number!r}. {choice}")
    return history.versions[number - 1].text


def _supplied_notebook(lab: Lab, translation: Translation) -> bytes | None:
    """Return the course's notebook in a language. Only the English is stored, so any other is built."""
    english = course_notebook(lab)
    if english is None or translation.language == ENGLISH:
        return english
    from .building.build import student_notebook_text  # slow to import

    return student_notebook_text(lab, translation).encode()


def _day(progress: Progress, lab: Lab) -> DayProgress:
    return progress.get(lab.slug, DayProgress())


def _current_texts(work: LabWork) -> dict[str, str]:
    texts = {ANSWER: work.answer.current_text, EXPLANATION: work.explanation.current_text}
    return {label: text for label, text in texts.items() if text is not None}


def _with_new_imports(lab: Lab, answer: bytes) -> bytes:
    return upgrade_imports(lab, answer.decode(errors="surrogateescape")).encode(errors="surrogateescape")
