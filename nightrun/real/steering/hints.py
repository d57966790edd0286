"""What a person tells a night: facts that they commit while it runs, and why they rejected earlier work.

A fact reaches the context, and not the branch. So no pass is put in doubt, a half-built feature is not
disturbed, and the user may amend the commit. The next run merges it like any other.
"""

import contextlib
import copy
import difflib
import os
from dataclasses import replace

from ...core import git
from ...core.types import Feature, Step, Verdict, VerifyResult
from ...decoding import readings
from ...disk.events import HintEvent, read_events
from ...disk.notes import AGENTS_FILE, FACTS_FILE, read_optional
from ...loop import progress
from ...loop.run import Run
from ...loop.slots import Slots, room
from ...loop.transcript import ASSIGNMENT, clip
from ...morning.standings import rejections
from ..repository.intake import Intake
from ..repository.verdicts import set_aside_what_is_built
from ..repository.worktree import base_of, commit_of

WATCHED = (AGENTS_FILE, FACTS_FILE)
_READS_ONLY = f"Of your new commits, this run reads {' and '.join(WATCHED)}. The rest waits for the next."


def steered(slots: Slots, intake: Intake) -> Slots:
    hints = _Hints(slots, intake)
    return replace(slots, compaction=hints.fit, checklist=hints.assign, stall=hints.stall)


class _Hints:
    def __init__(self, slots: Slots, intake: Intake) -> None:
        self._slots = slots
        self._intake = intake
        self._seen = ""  # the user's last commit, once they have made a new one
        self._theirs: list[str] = []  # the lines of the watched files there
        self._at_start: list[str] = []
        self._window = 0
        self._shown: list[str] = []  # those lines, as the opening has them
        self._rejections: dict[str, list[str]] | None = None

    def fit(self, run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
        self._look(run)
        on_disk = [line for name in WATCHED for line in read_optional(run.work / name).splitlines()]
        if self._window != run.state.windows:
            self._window, self._shown = run.state.windows, on_disk
        withdrawn = set(self._at_start) - set(self._theirs)
        wanted = [line for line in on_disk if line not in withdrawn] + _added(self._at_start, self._theirs)
        if wanted != self._shown:
            opening, self._shown = self._amended(run, opening, wanted), wanted
        return self._slots.compaction(run, opening, transcript)

    def stall(self, run: Run, step: Step, result: VerifyResult) -> str:
        if run.state.set_aside or result.verdict is not Verdict.PASSED:
            self._look(run)  # or a fact that came during the last step could end the night unread
        return self._slots.stall(run, step, result)

    def assign(self, run: Run) -> Feature | None:
        """A feature that is opened again waits for the one in hand, whose work must not become its own."""
        name, view = run.assigned.id if run.assigned else "", run
        in_hand = [f for f in run.state.features if f.id == name and not f.passes]
        if in_hand and name not in run.state.set_aside and self._intake.product.tree.changes.paths:
            progress.take_checklist(view := copy.copy(run), in_hand)
        feature = self._slots.checklist(view)
        if self._rejections is None:  # none is made while a run holds the lock
            self._rejections = rejections(read_events(run.home))
        if not feature or feature.id not in self._rejections:
            return feature
        share = run.settings.context_limit - room(run) - len(f"\n{ASSIGNMENT.format(feature.id)}")
        reasons = " Before that: ".join(reversed(self._rejections[feature.id]))
        remark = clip(f"\nYour earlier work on this was taken out. {reasons}", max(share * 2 // 3, 0))
        return replace(feature, description=clip(feature.description, max(share - len(remark), 0)) + remark)

    def _look(self, run: Run) -> None:
        base, start = base_of(run.home), self._intake.taken_in
        commit = commit_of(self._intake.repo, f"refs/heads/{base}" if base else "HEAD")
        if commit in ("", self._seen or start):
            return
        if not self._seen:
            self._theirs = self._at_start = self._lines_at(start)
            self._intake.tell(_READS_ONLY)
        self._seen, before, self._theirs = commit, self._theirs, self._lines_at(commit)
        if self._theirs == before:
            return
        aside = run.state.set_aside
        progress.try_anew(run, [*aside, *([run.assigned.id] if run.assigned else [])])
        set_aside_what_is_built(run)
        again = [name for name in aside if name not in run.state.set_aside]
        run.log.add(HintEvent(kind="hint", step=run.state.steps, commit=commit, features=again))

    def _lines_at(self, commit: str) -> list[str]:
        lines: list[str] = []
        for name in WATCHED:
            with contextlib.suppress(git.GitError):
                data = os.fsencode(git.show(self._intake.repo, name, commit))
                lines += next(readings(data)).text.splitlines()
        return lines

    def _amended(self, run: Run, opening: str, wanted: list[str]) -> str:
        """What is new goes straight after the task, where compaction reaches it last."""
        redact, task = self._intake.keys.redact, run.state.task.strip()
        gone = {redact(line).strip() for line in set(self._shown) - set(wanted)} - {""}
        cut = len(task) if opening.startswith(task) else len(opening.partition("\n")[0])
        rest = [line for line in opening[cut:].split("\n")[1:] if line.strip() not in gone]
        news = redact("\n".join(_added(self._shown, wanted)).strip())
        source = f"`git show {self._seen[:12]}`" if self._seen else FACTS_FILE
        news = clip(news, run.settings.opening_budget // 3, f" [{source} has the rest]")
        return "\n".join([opening[:cut], *([news] if news else []), *rest])


def _added(old: list[str], new: list[str]) -> list[str]:
    steps = difflib.SequenceMatcher(None, old, new).get_opcodes() if old != new else []
    return [line for kind, _, _, start, end in steps if kind != "equal" for line in new[start:end]]
