"""What a person tells a night: facts that they commit while it runs, and why they rejected earlier work.

A fact reaches the context, and not the branch. So no pass is put in doubt, a half-built feature is not
disturbed, and the user may amend the commit. The next run merges it like any other.
"""

import contextlib
import copy
import difflib
import os
from collections.abc import Callable
from dataclasses import replace

from ...core import git
from ...core.types import Feature, Step, Verdict, VerifyResult
from ...decoding import readings
from ...disk.events import HintEvent, read_events
from ...disk.notes import AGENTS_FILE, FACTS_FILE, read_optional
from ...loop import progress
from ...loop.run import Run
from ...loop.slots import Slots
from ...loop.transcript import clip
from ...morning.standings import rejections
from ..branch import base_of
from ..briefing import room_for_assignment
from ..commits import commit_of
from ..give_up import set_aside_built_features
from ..repository import Repository

WATCHED = (AGENTS_FILE, FACTS_FILE)
_READS_ONLY = f"Of your new commits, this run reads {' and '.join(WATCHED)}. The rest waits for the next."


def with_hints(slots: Slots, run: Run, repository: Repository, tell: Callable[[str], None]) -> Slots:
    """Return the slots, with three of them wrapped so that they pass on what a person says."""
    hints = _Hints(slots, repository, rejections(read_events(run.home)), tell)
    return replace(slots, compaction=hints.fit, checklist=hints.assign, stall=hints.stall)


class _Hints:
    def __init__(
        self,
        slots: Slots,
        repository: Repository,
        rejected: dict[str, list[str]],
        tell: Callable[[str], None],
    ) -> None:
        self._slots = slots
        self._repository = repository
        self._rejected = rejected  # the reasons for each feature. None is added while a run holds the lock
        self._tell = tell
        self._seen = ""  # the user's last commit, once they have made a new one
        self._theirs: list[str] = []  # the lines of the watched files there
        self._at_start: list[str] = []
        self._window = 0
        self._shown: list[str] = []  # those lines, as the opening has them

    def fit(self, run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
        """The compaction slot. It first brings the facts and rules in the opening up to date."""
        self._read_new_commit(run)
        on_disk = [line for name in WATCHED for line in read_optional(run.work / name).splitlines()]
        if self._window != run.state.windows:
            self._window, self._shown = run.state.windows, on_disk
        withdrawn = set(self._at_start) - set(self._theirs)
        wanted = [line for line in on_disk if line not in withdrawn] + _added(self._at_start, self._theirs)
        if wanted != self._shown:
            opening, self._shown = self._amended(run, opening, wanted), wanted
        return self._slots.compaction(run, opening, transcript)

    def stall(self, run: Run, step: Step, result: VerifyResult) -> str:
        """The stall slot. It first looks for a new fact, which gives features their tries back."""
        if run.state.set_aside or result.verdict is not Verdict.PASSED:
            self._read_new_commit(run)  # or a fact that came during the last step could end the night unread
        return self._slots.stall(run, step, result)

    def assign(self, run: Run) -> Feature | None:
        """The checklist slot. It adds to the assignment why a person rejected the earlier work.

        A feature that is opened again waits for the one in hand, whose work must not become its own.
        """
        name, view = run.assigned.id if run.assigned else "", run
        in_hand = [f for f in run.state.features if f.id == name and not f.passes]
        if in_hand and name not in run.state.set_aside and self._repository.checkout.changes.paths:
            progress.take_checklist(view := copy.copy(run), in_hand)
        feature = self._slots.checklist(view)
        if not feature or feature.id not in self._rejected:
            return feature
        share = room_for_assignment(run, feature)
        reasons = " Before that: ".join(reversed(self._rejected[feature.id]))
        remark = clip(f"\nYour earlier work on this was taken out. {reasons}", share * 2 // 3)
        return replace(feature, description=clip(feature.description, share - len(remark)) + remark)

    def _read_new_commit(self, run: Run) -> None:
        base, start = base_of(run.home), self._repository.users_commit
        commit = commit_of(self._repository.path, f"refs/heads/{base}" if base else "HEAD")
        if commit in ("", self._seen or start):
            return
        if not self._seen:
            self._theirs = self._at_start = self._lines_at(start)
            self._tell(_READS_ONLY)
        self._seen, before, self._theirs = commit, self._theirs, self._lines_at(commit)
        if self._theirs == before:
            return
        aside, in_hand = run.state.set_aside, [run.assigned.id] if run.assigned else []
        progress.try_anew(run, [*aside, *in_hand])
        set_aside_built_features(run)
        again = [name for name in aside if name not in run.state.set_aside]
        run.log.add(HintEvent(kind="hint", step=run.state.steps, commit=commit, features=again))

    def _lines_at(self, commit: str) -> list[str]:
        lines: list[str] = []
        for name in WATCHED:
            with contextlib.suppress(git.GitError):
                data = os.fsencode(git.show(self._repository.path, name, commit))
                lines += next(readings(data)).text.splitlines()
        return lines

    def _amended(self, run: Run, opening: str, wanted: list[str]) -> str:
        """Return the opening with the `wanted` lines.

        New ones follow the task, where compaction comes last.
        """
        redact, task = self._repository.checkout.keys.redact, run.state.task.strip()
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
