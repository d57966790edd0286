"""The `lab` object of a notebook. docs/authors.md describes it for the authors of lessons."""

import atexit
import importlib
import importlib.util
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from IPython.core import getipython

from grader.answers import is_hollow, require_runnable, starter_cell
from grader.assembly import lab_files
from grader.attempts import read_answer
from grader.checks import CheckReport, chosen_seed, nth_check
from grader.labs import Lab, every_lab
from grader.old_imports import upgrade_imports
from nightrun.core.types import HarnessError

from ..store.history import same_text
from ..workspace import Workspace, WorkspaceError, version_text
from . import challenge, experiments, listing, quiz, replay, show, versions, widgets
from .answer_store import AnswerStore, TemporaryStore, WorkspaceStore
from .experiments import ExperimentRequest, Mutation
from .feedback import Feedback
from .hooks import CellHooks
from .progress import display
from .results import Runs

_get_shell: Any = getipython.get_ipython
_opened: list["Companion"] = []  # at most one, because a kernel can import only one `harness` package


class Companion:
    """The `lab` object.

    A lesson's cells call its methods to show code, run experiments and check the answer.
    """

    explore = staticmethod(widgets.explore)
    replay = staticmethod(replay.replay)

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._scratch = Path(tempfile.mkdtemp(prefix="nightrun-notebook-")).resolve()
        atexit.register(shutil.rmtree, self._scratch, ignore_errors=True)
        workspace = None if experiments.being_graded() else Workspace.find(Path.cwd())
        self.store: AnswerStore = (
            WorkspaceStore(lab, workspace) if workspace else TemporaryStore(lab, self._scratch / "lab")
        )
        self.hooks = CellHooks(self.store)
        self._failing: str | None = None  # the answer that was last checked, if it did not pass
        self._checked: dict[tuple[str, int], CheckReport] = {}

    def source(self, file: str, *names: str) -> show.Block:
        """Show a file of the harness, or the named definitions in it. Today's exercise is shown hollow."""
        files = lab_files(self.lab, {self.lab.day: starter_cell(self.lab)})
        if file in files:
            return listing.excerpt(files[file].decode(), f"harness/{file}", names)
        if (self.lab.folder / file).is_file():
            return listing.excerpt((self.lab.folder / file).read_text(encoding="utf-8"), file, names)
        raise HarnessError(f"{self.lab.label} has no file {file}. It has: {', '.join(files)}.")

    def watch(self, *names: str, **settings: object) -> Runs:
        """Run the experiment on the reference answer. This works before the learner has done the exercise."""
        return ExperimentRequest(self.lab, names, settings).run("Run on the course's reference code.")

    def run(self, *names: str, **settings: object) -> Runs:
        """Run the experiment on the learner's answers. With no names, make the same runs as `course run`."""
        return ExperimentRequest(self.lab, names, settings, self.store.answers()).run(
            self._describe_code_used()
        )

    def mutate(self, *names: str, mutant: str = "", reference: bool = False, **settings: object) -> Mutation:
        """Make the named runs before and after a mutant.

        The default mutant is the lab's `headline_mutant`.
        """
        request = ExperimentRequest(self.lab, names, settings, {} if reference else self.store.answers())
        code = "the course's reference code" if reference else f"your `{self.lab.function}`"
        note = f"A “before” run uses {code}. An “after” run uses a copy with the mutant's change."
        if not reference:
            note = self._describe_code_used(note)
        return experiments.mutate(request, mutant or self.lab.headline_mutant, note)

    def check(self) -> Feedback:
        """Run the checks on the saved answer, in a separate process."""
        feedback = self._feedback()
        if os.environ.get("NBGRADER_EXECUTION") == "validate":
            # nbgrader's Validate shows only standard error. Without it, even 0 is "partial credit".
            sys.stderr.write(feedback.failure_summary())
        return feedback

    def _feedback(self) -> Feedback:
        try:
            seed = chosen_seed()
            source, notes = self._answer_to_check()
            report = self._run_checks(source, seed)
            self._checked = {(source, seed): report}
            self._failing = None if report.passed else source
            notes += self.store.record(source, report)
            history = self.store.history()
            if not report.passed and (passed := history.passed) not in (None, history.current):
                notes.append(
                    f"Version {passed} passed. To restore it, run `lab.restore({passed})` in a new cell."
                )
            return Feedback(report, tuple(notes))
        except (HarnessError, WorkspaceError) as error:
            return Feedback(None, (str(error),))

    def mystery(self, seed: int | None = None) -> show.Block:
        """Show the day's mystery night. A different seed selects a different night."""
        from .mystery import mystery  # it loads the whole harness

        return mystery(self.lab, seed, self.store.translation())

    def measured(self, name: str, *arms: str, seeds: Sequence[int] = (0, 1)) -> show.Block:
        """Show what a real model did in a recorded experiment, with its replies for `seeds`."""
        from .measured import measured  # it loads the whole harness

        return measured(name, arms, seeds)

    def scoreboard(self) -> show.Block:
        """Show a challenge's results for the learner's answer, the naive designs and the reference answer."""
        return challenge.scoreboard(self.lab, self._own_report)

    def lost(self, design: str = "") -> show.Block:
        """Show the scenarios that the learner's answer or the named design loses, each with its replay."""
        return challenge.lost(self.lab, self._own_report, design)

    def scenario(self, name: str = "") -> Any:
        """Return one of a challenge's scenarios, so that you can inspect it or call your function on it."""
        return challenge.scenario(self.lab, name)

    def play(self, name: str = "", design: str = "") -> show.Block:
        """Play a scenario here in the kernel, where `print` and `%debug` work."""
        return challenge.play(self.lab, name, design, self.store.answer())

    def _own_report(self) -> CheckReport | None:
        """Return the check report for the learner's current answer, or None if the answer is hollow."""
        asked = self.store.answer(), chosen_seed()
        if is_hollow(self.lab, asked[0]):
            return None
        if asked not in self._checked:
            self._checked = {asked: experiments.check(self.lab, *asked)}
        return self._checked[asked]

    def debug(self, number: int) -> show.Block:
        """Define a variable in the kernel for each argument that a check passed to the saved answer."""
        from . import debugging  # pytest is slow to import

        if self.lab.is_challenge:
            return show.notice(
                "In a challenge, use `lab.lost()` to list the lost scenarios, and `lab.play(name)` to "
                "replay one of them."
            )
        try:
            check = nth_check(self.lab, number)
            require_runnable(self.lab, self.store.answer())
            found = debugging.arguments_of(self.lab, check, chosen_seed(), self.scratch())
        except HarnessError as error:
            return show.notice(str(error), "bad")
        _get_shell().push(found)
        return debugging.show_arguments(self.lab, number, check, found)

    def history(self) -> show.Block:
        """Show every version of the answer."""
        return versions.listing(self.store.history())

    def restore(self, number: int | None = None) -> show.Block:
        """Make a version the current answer, and put it into the answer cell.

        Without a number, put the current answer into the answer cell.
        """
        if number is not None and not self.hooks.is_restore_cell:
            # A call that stayed in the notebook would replace the answer at every "Run All".
            return show.notice(
                "Run `lab.restore(N)` or `lab.undo()` in a cell that contains nothing else.", "warn"
            )
        try:
            history = self.store.history()
            source = self.store.answer() if number is None else version_text(self.lab, history, number)
            self.hooks.save(source)
        except HarnessError as error:
            return show.notice(str(error), "bad")
        where = versions.put_in_cell(
            _get_shell(),
            source,
            is_restore_cell=self.hooks.is_restore_cell,
            in_answer_cell=self.hooks.in_answer_cell,
        )
        if number is None:
            return show.notice(f"Your current answer is {where}")
        return show.notice(f"Version {number} is your current answer, and is {where}")

    def undo(self) -> show.Block:
        """Restore the version that was last replaced.

        In a new kernel, restore the version that last passed.
        """
        if number := self.hooks.replaced or self.store.history().passed:
            return self.restore(number)
        return show.notice(
            "Nothing was replaced in this kernel. `lab.history()` lists every version.", "warn"
        )

    def hints(self) -> show.Block:
        """Show the lab's hints, each folded until the learner opens it."""
        return quiz.hints(self.lab, self.store.translation())

    def quiz(self) -> show.Block:
        """Show the lab's quiz."""
        return quiz.quiz(self.lab, self.store.translation())

    def scratch(self) -> Path:
        """Return a new, empty folder, which is removed when the kernel ends."""
        return Path(tempfile.mkdtemp(prefix="demo-", dir=self._scratch))

    @cached_property
    def views(self) -> ModuleType:
        """Import and return the lab's `views.py`, which has the lab's own figures and widgets."""
        spec = importlib.util.spec_from_file_location(f"views_{self.lab.key}", self.lab.folder / "views.py")
        assert spec and spec.loader  # they are missing only for a file that is not Python
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def _run_checks(self, source: str, seed: int) -> CheckReport:
        return experiments.check(self.lab, source, seed)

    def _answer_to_check(self) -> tuple[str, list[str]]:
        """Return the answer to check, and any warnings about it."""
        submission = Path(f"{self.lab.name}.ipynb")
        if experiments.being_graded() and submission.is_file():
            # The file has the cells' labels, which nbgrader does not pass to the kernel.
            return read_answer(self.lab, submission), []
        source, cell = self.store.answer(), self.hooks.last_answer
        if is_hollow(self.lab, source) or isinstance(self.store, TemporaryStore):
            gone = "If the answer cell is missing, run `lab.restore()` in a new cell."
            return source, [] if cell else [f"The answer cell has not been run in this kernel. {gone}"]
        return source, self._stale_answer_warnings(source, cell)

    def _stale_answer_warnings(self, source: str, cell: str | None) -> list[str]:
        """Return a warning if the checked answer may differ from the text on the screen.

        A kernel cannot see the screen, so it compares the answer with the last run cell and with the saved
        notebook.
        """
        checked = f"These checks used your current answer, in `harness/{self.lab.module}`."
        restore = "To put the current answer into the answer cell, run `lab.restore()` in a new cell."
        if cell is None:
            why = "The answer cell has not been run in this kernel. If you have edited the cell, run it."
            return [f"{checked} {why}"]
        if not same_text(upgrade_imports(self.lab, cell), source):
            return [f"{checked} The answer cell contained different code when it last ran. {restore}"]
        saved = self.store.saved_cell()
        if saved not in (None, self.hooks.saved_cell) and not same_text(saved, source):
            return [
                f"{checked} The answer cell now contains different code. "
                "To check that code, run the answer cell first."
            ]
        if source == self._failing:
            return [
                "This is the same answer as at the last check. "
                "If you have edited the answer cell, run that cell first."
            ]
        return []

    def _describe_code_used(self, first_sentence: str = "") -> str:
        """Return a note that says which answers an experiment used."""
        sentences = [first_sentence or f"Run on your `{self.lab.function}`."]
        if self._failing == self.store.answer():
            sentences.append("Your answer fails some checks, so the result may differ from the lesson.")
        if days := [str(day) for day in self.store.reference_days()]:
            noun = "Day" if len(days) == 1 else "Days"
            sentences.append(f"The reference answer is used for {noun} {', '.join(days)}.")
        return " ".join(sentences)


def open_companion(slug: str, *, quietly: bool = False, kind: type[Companion] = Companion) -> Companion:
    """Set up the kernel for the named lab, and return its `lab` object. An existing object is reused."""
    slug = slug.rpartition("/")[2]
    labs = {lab.name: lab for lab in every_lab()}
    if slug not in labs:
        raise HarnessError(f"There is no lab named {slug!r}. Choose from: {', '.join(labs)}.")
    if not _opened or _opened[0].lab.name != slug:
        _install_in_kernel(kind(labs[slug]))
    companion = _opened[0]
    notices = [show.notice(message, "warn") for message in companion.store.prepare()]
    importlib.invalidate_caches()
    if isinstance(companion.store, WorkspaceStore):
        notices += _outdated_cell_notices(companion.store)
        where = f"Your lab is in `labs/{companion.lab.slug}/harness/`."
    else:
        where = (
            "Your answer is saved only in this notebook. "
            "To keep every version, create a workspace with `course start`."
        )
    if not quietly:
        display(show.stack(*notices, show.caption(f"{companion.lab.label} is set up. {where}")))
    return companion


def _outdated_cell_notices(store: WorkspaceStore) -> list[show.Block]:
    """Return a notice if the saved answer cell contains an earlier version than the current answer."""
    history = store.history()
    in_cell = history.number_of(store.saved_cell())
    if in_cell is None or history.current is None or in_cell >= history.current:
        return []
    words = (
        f"The answer cell was saved with version {in_cell}, and your current answer is version "
        f"{history.current}. If you run the cell, its text becomes your current answer. "
        f"To put version {history.current} into the cell instead, run `lab.restore({history.current})` in a "
        "new cell."
    )
    return [show.notice(words)]


def _install_in_kernel(companion: Companion) -> None:
    """Make this lab's `harness` package importable in the kernel, and install the cell hooks."""
    shell, folder = _get_shell(), str(companion.store.folder)
    if _opened and shell:
        _opened[0].hooks.remove(shell)
    _opened[:] = [companion]
    for name in [name for name in sys.modules if name.partition(".")[0] == "harness"]:
        del sys.modules[name]
    sys.path.insert(0, folder)
    # The harness starts child processes that import it too.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    if shell:
        companion.hooks.install(shell)
