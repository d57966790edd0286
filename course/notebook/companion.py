"""The `lab` object of a notebook. docs/authors.md describes it for those who write lessons."""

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
from . import challenge, listing, quiz, replay, show, trials, versions, widgets
from .answer_store import AnswerStore, ScratchStore, WorkspaceStore
from .hooks import CellHooks
from .marks import Marks
from .progress import display
from .results import Runs
from .trials import Mutation, Trial

_get_shell: Any = getipython.get_ipython
_opened: list["Companion"] = []  # at most one: a kernel has one `harness`


class Companion:
    explore = staticmethod(widgets.explore)
    replay = staticmethod(replay.replay)

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._scratch = Path(tempfile.mkdtemp(prefix="nightrun-notebook-")).resolve()
        atexit.register(shutil.rmtree, self._scratch, ignore_errors=True)
        workspace = None if trials.being_graded() else Workspace.find(Path.cwd())
        self.store: AnswerStore = (
            WorkspaceStore(lab, workspace) if workspace else ScratchStore(lab, self._scratch / "lab")
        )
        self.hooks = CellHooks(self.store)
        self._failing: str | None = None  # the answer that was last checked, if it did not pass
        self._checked: dict[tuple[str, int], CheckReport] = {}

    def source(self, file: str, *names: str) -> show.Block:
        """A file of the harness, or the named definitions in it. Today's exercise appears hollow."""
        files = lab_files(self.lab, {self.lab.day: starter_cell(self.lab)})
        if file in files:
            return listing.excerpt(files[file].decode(), f"harness/{file}", names)
        if (self.lab.folder / file).is_file():
            return listing.excerpt((self.lab.folder / file).read_text(encoding="utf-8"), file, names)
        raise HarnessError(f"{self.lab.label} has no file {file}. It has: {', '.join(files)}.")

    def watch(self, *names: str, **settings: object) -> Runs:
        """The experiment on the reference, which works before the exercise is done."""
        return Trial(self.lab, names, settings).run("Run on the course's reference code.")

    def run(self, *names: str, **settings: object) -> Runs:
        """The experiment on the learner's answers. With no names, the runs that `course run` makes."""
        return Trial(self.lab, names, settings, self.store.answers()).run(self._whose_code())

    def mutate(self, *names: str, mutant: str = "", reference: bool = False, **settings: object) -> Mutation:
        """The named runs before and after a mutant, by default the day's headline one."""
        trial = Trial(self.lab, names, settings, {} if reference else self.store.answers())
        note = "Run on the course's reference code." if reference else self._whose_code()
        return trials.mutate(trial, mutant or self.lab.headline_mutant, note)

    def check(self) -> Marks:
        """Run the checks on the saved answer, in a process of their own."""
        marks = self._marks()
        if os.environ.get("NBGRADER_EXECUTION") == "validate":
            # Validate shows only standard error. With nothing there, it calls even a 0 "partial credit".
            sys.stderr.write(marks.shortfall())
        return marks

    def _marks(self) -> Marks:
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
                    f"Version {passed} passed. To go back, run `lab.restore({passed})` in a new cell."
                )
            return Marks(report, tuple(notes))
        except (HarnessError, WorkspaceError) as error:
            return Marks(None, (str(error),))

    def mystery(self, seed: int | None = None) -> show.Block:
        """The day's mystery night. Another seed draws another."""
        from .mystery import mystery  # it loads the whole harness

        return mystery(self.lab, seed)

    def measured(self, name: str, *arms: str, seeds: Sequence[int] = (0, 1)) -> show.Block:
        """Show what a real model did in a recorded experiment, with its replies for `seeds`."""
        from .measured import measured  # it loads the whole harness

        return measured(name, arms, seeds)

    def scoreboard(self) -> show.Block:
        """A challenge's checks on the learner's answer, beside its naive designs and its reference."""
        return challenge.scoreboard(self.lab, self._own_report)

    def lost(self, design: str = "") -> show.Block:
        """The scenarios that the learner's answer loses, or a naive design does, each with its replay."""
        return challenge.lost(self.lab, self._own_report, design)

    def scenario(self, name: str = "") -> Any:
        """One of a challenge's scenarios, to look into or to call your function on."""
        return challenge.scenario(self.lab, name)

    def play(self, name: str = "", design: str = "") -> show.Block:
        """Play a scenario here in the kernel, where `print` and `%debug` work."""
        return challenge.play(self.lab, name, design, self.store.answer())

    def _own_report(self) -> CheckReport | None:
        asked = self.store.answer(), chosen_seed()
        if is_hollow(self.lab, asked[0]):
            return None
        if asked not in self._checked:
            self._checked = {asked: trials.check(self.lab, *asked)}
        return self._checked[asked]

    def debug(self, number: int) -> show.Block:
        """Put the arguments that a check gave to the saved answer into the kernel, under their own names."""
        from . import debugging  # pytest is slow to import

        if self.lab.is_challenge:
            return show.notice(
                "In a challenge, `lab.lost()` names the scenarios and `lab.play(name)` plays one."
            )
        try:
            check = nth_check(self.lab, number)
            require_runnable(self.lab, self.store.answer())
            found = debugging.arguments_of(self.lab, check, chosen_seed(), self.scratch())
        except HarnessError as error:
            return show.notice(str(error), "bad")
        _get_shell().push(found)
        return debugging.introduce(self.lab, number, check, found)

    def history(self) -> show.Block:
        """Every version of the answer."""
        return versions.listing(self.store.history())

    def restore(self, number: int | None = None) -> show.Block:
        """Make a version the current answer, and put it into the answer cell. By default, the current one."""
        if number is not None and not self.hooks.bare_call:
            # A call that stayed in the notebook would replace the answer at every "Run All".
            return show.notice("Run `lab.restore(N)` or `lab.undo()` in a cell of its own.", "warn")
        try:
            history = self.store.history()
            source = self.store.answer() if number is None else version_text(self.lab, history, number)
            self.hooks.save(source)
        except HarnessError as error:
            return show.notice(str(error), "bad")
        where = versions.put_in_cell(
            _get_shell(), source, is_bare_call=self.hooks.bare_call, in_answer_cell=self.hooks.in_answer_cell
        )
        if number is None:
            return show.notice(f"Your current answer is {where}")
        return show.notice(f"Version {number} is your current answer, and is {where}")

    def undo(self) -> show.Block:
        """Restore the version that was last replaced or, in a new kernel, the one that last passed."""
        if number := self.hooks.replaced or self.store.history().passed:
            return self.restore(number)
        return show.notice(
            "Nothing was replaced in this kernel. `lab.history()` lists every version.", "warn"
        )

    def hints(self) -> show.Block:
        return quiz.hints(self.lab)

    def quiz(self) -> show.Block:
        return quiz.quiz(self.lab)

    def scratch(self) -> Path:
        """A new empty folder, removed when the kernel ends."""
        return Path(tempfile.mkdtemp(prefix="demo-", dir=self._scratch))

    @cached_property
    def views(self) -> ModuleType:
        """The day's own figures and widgets: its `views.py`."""
        spec = importlib.util.spec_from_file_location(f"views_{self.lab.key}", self.lab.folder / "views.py")
        assert spec and spec.loader  # they are missing only for a file that is not Python
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def _run_checks(self, source: str, seed: int) -> CheckReport:
        return trials.check(self.lab, source, seed)

    def _answer_to_check(self) -> tuple[str, list[str]]:
        handed_in = Path(f"{self.lab.name}.ipynb")
        if trials.being_graded() and handed_in.is_file():
            # The file has the cells' labels, which nbgrader does not pass to the kernel.
            return read_answer(self.lab, handed_in), []
        source, cell = self.store.answer(), self.hooks.last_answer
        if is_hollow(self.lab, source) or isinstance(self.store, ScratchStore):
            gone = "If the answer cell is gone, run `lab.restore()` in a new cell."
            return source, [] if cell else [f"The answer cell has not been run in this kernel. {gone}"]
        return source, self._doubts(source, cell)

    def _doubts(self, source: str, cell: str | None) -> list[str]:
        """Why the checked answer may not be the one on the screen, which a kernel cannot see."""
        checked = f"These checks are on your current answer, `harness/{self.lab.module}`."
        restore = "`lab.restore()` in a new cell puts the current answer there."
        if cell is None:
            why = "The answer cell has not been run in this kernel: run it if you have edited it."
            return [f"{checked} {why}"]
        if not same_text(upgrade_imports(self.lab, cell), source):
            return [f"{checked} The answer cell held something else when it last ran. {restore}"]
        saved = self.store.saved_cell()
        if saved not in (None, self.hooks.saved_cell) and not same_text(saved, source):
            return [f"{checked} The answer cell now holds something else: run it to check that."]
        if source == self._failing:
            return [
                "This is the same answer as at the last check. If you have edited its cell, run that first."
            ]
        return []

    def _whose_code(self) -> str:
        days = [str(day) for day in self.store.stand_ins()]
        standing_in = f" The reference stands in for Day{'s' * (len(days) > 1)} {', '.join(days)}."
        caveat = ", which fails some checks, so the result may differ from the lesson's"
        failing = self._failing == self.store.answer()
        return f"Run on your `{self.lab.function}`{caveat * failing}.{standing_in * bool(days)}"


def open_companion(slug: str, *, quietly: bool = False, kind: type[Companion] = Companion) -> Companion:
    slug = slug.rpartition("/")[2]
    labs = {lab.name: lab for lab in every_lab()}
    if slug not in labs:
        raise HarnessError(f"There is no lab named {slug!r}. Choose from: {', '.join(labs)}.")
    if not _opened or _opened[0].lab.name != slug:
        _take_over_kernel(kind(labs[slug]))
    companion = _opened[0]
    notices = [show.notice(message, "warn") for message in companion.store.prepare()]
    importlib.invalidate_caches()
    if isinstance(companion.store, WorkspaceStore):
        notices += _about_an_earlier_cell(companion.store)
        where = f"Your lab is in `labs/{companion.lab.slug}/harness/`."
    else:
        where = "Your answer lives in this notebook alone. `course start` makes a workspace that keeps it."
    if not quietly:
        display(show.stack(*notices, show.caption(f"{companion.lab.label} is set up. {where}")))
    return companion


def _about_an_earlier_cell(store: WorkspaceStore) -> list[show.Block]:
    """Say so if the saved answer cell holds an earlier version than the current one."""
    history = store.history()
    in_cell = history.number_of(store.saved_cell())
    if in_cell is None or history.current is None or in_cell >= history.current:
        return []
    words = (
        f"The answer cell was saved with version {in_cell}, and your current answer is version "
        f"{history.current}. Running the cell uses what it holds. To put version {history.current} there "
        f"instead, run `lab.restore({history.current})` in a new cell."
    )
    return [show.notice(words)]


def _take_over_kernel(companion: Companion) -> None:
    shell, folder = _get_shell(), str(companion.store.folder)
    if _opened and shell:
        _opened[0].hooks.remove(shell)
    _opened[:] = [companion]
    for name in [name for name in sys.modules if name.partition(".")[0] == "harness"]:
        del sys.modules[name]
    sys.path.insert(0, folder)
    # The harness starts children that import it too.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    if shell:
        companion.hooks.install(shell)
