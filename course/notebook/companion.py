"""The `lab` object of a notebook. docs/lessons.md describes it for those who write lessons."""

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

from grader.answers import MARKER, is_hollow, require_runnable, starter_cell
from grader.assembly import lab_files
from grader.attempts import read_answer
from grader.checks import CheckReport, chosen_seed, nth_check
from grader.labs import Lab, every_lab
from nightrun.core.types import HarnessError

from ..workspace import Workspace, WorkspaceError
from . import challenge, listing, quiz, replay, show, trials, widgets
from .desk import Desk, ScratchDesk, WorkspaceDesk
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
        self.desk: Desk = (
            WorkspaceDesk(lab, workspace) if workspace else ScratchDesk(lab, self._scratch / "lab")
        )
        self.hooks = CellHooks(self.desk)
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
        return Trial(self.lab, names, settings, self.desk.answers()).run(self._whose_code())

    def mutate(self, *names: str, mutant: str = "", reference: bool = False, **settings: object) -> Mutation:
        """The named runs before and after a mutant, by default the day's headline one."""
        trial = Trial(self.lab, names, settings, {} if reference else self.desk.answers())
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
            return Marks(report, (*notes, *self.desk.record(source, report)))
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
        return challenge.play(self.lab, name, design, self.desk.answer())

    def _own_report(self) -> CheckReport | None:
        asked = self.desk.answer(), chosen_seed()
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
            require_runnable(self.lab, self.desk.answer())
            found = debugging.arguments_of(self.lab, check, chosen_seed(), self.scratch())
        except HarnessError as error:
            return show.notice(str(error), "bad")
        _get_shell().push(found)
        return debugging.introduce(self.lab, number, check, found)

    def restore(self) -> show.Block:
        """Put the saved answer in place of this call, so that "Run All" does not make the call again."""
        source, here = self.desk.answer().rstrip(), self.hooks.bare_call
        _get_shell().set_next_input(source if MARKER in source else f"{MARKER}\n{source}", replace=here)
        return show.notice(f"Your saved answer is in {'this cell now' if here else 'a new cell below'}.")

    def undo(self) -> show.Block:
        """Save again the answer that was last replaced or, in a new kernel, the one that last passed."""
        if not self.hooks.bare_call:  # a call that stayed in the notebook would undo something at every run
            return show.notice("Run `lab.undo()` in a cell of its own.", "warn")
        if (earlier := self.hooks.replaced or self.desk.passed()) is None:
            return show.notice(f"Nothing was replaced lately. Look in `backups/{self.lab.slug}/`.", "warn")
        self.hooks.save(earlier)
        return self.restore()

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
        source, cell = self.desk.answer(), self.hooks.last_answer
        if is_hollow(self.lab, source) or isinstance(self.desk, ScratchDesk):
            gone = "If the answer cell is gone, run `lab.restore()` in a new cell."
            return source, [f"The answer cell has not been run in this kernel. {gone}"] * (cell is None)
        return source, self._doubts(source, cell)

    def _doubts(self, source: str, cell: str | None) -> list[str]:
        """Why the checked answer may not be the one on the screen, which a kernel cannot see."""
        saved = f"These checks are on the saved `harness/{self.lab.module}`."
        restore = "`lab.restore()` in a new cell brings back the saved answer."
        if cell is not None and cell.strip() != source.strip():
            return [f"{saved} The answer cell held something else when it last ran. {restore}"]
        if self.desk.unrun_edit():
            return [f"{saved} The answer cell now holds something else: run it to save that. {restore}"]
        if cell is None:
            why = "The answer cell has not been run in this kernel: run it if you have edited it."
            return [f"{saved} {why} {restore}"]
        if source == self._failing:
            return [
                "This is the same answer as at the last check. If you have edited its cell, run that first."
            ]
        return []

    def _whose_code(self) -> str:
        days = [str(day) for day in self.desk.stand_ins()]
        standing_in = f" The reference stands in for Day{'s' * (len(days) > 1)} {', '.join(days)}."
        caveat = ", which fails some checks, so the result may differ from the lesson's"
        failing = self._failing == self.desk.answer()
        return f"Run on your `{self.lab.function}`{caveat * failing}.{standing_in * bool(days)}"


def open_companion(slug: str, *, quietly: bool = False, kind: type[Companion] = Companion) -> Companion:
    slug = slug.rpartition("/")[2]
    labs = {lab.name: lab for lab in every_lab()}
    if slug not in labs:
        raise HarnessError(f"There is no lab named {slug!r}. Choose from: {', '.join(labs)}.")
    if not _opened or _opened[0].lab.name != slug:
        _take_over_kernel(kind(labs[slug]))
    companion = _opened[0]
    notices = [show.notice(message, "warn") for message in companion.desk.prepare()]
    importlib.invalidate_caches()
    if isinstance(companion.desk, WorkspaceDesk):
        where = f"Your lab is in `labs/{companion.lab.slug}/harness/`."
    else:
        where = "Your answer lives in this notebook alone. `course start` makes a workspace that keeps it."
    if not quietly:
        display(show.stack(*notices, show.caption(f"{companion.lab.label} is set up. {where}")))
    return companion


def _take_over_kernel(companion: Companion) -> None:
    shell, folder = _get_shell(), str(companion.desk.folder)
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
