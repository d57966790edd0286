"""What a person tells a night: facts that they commit while it runs, and why they rejected earlier work.

A fact reaches the context, and not the branch. So no pass is put in doubt, a half-built feature is not
disturbed, and the user may amend the commit. The next run merges it like any other. It is added to
the assignment, which ends the context, so a model gets it as the newest message and keeps its cache.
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
from ...disk.events import HintEvent, read_outline
from ...disk.notes import AGENTS_FILE, FACTS_FILE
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
_NEW = "The user has just added these facts or rules. They count more than anything above:"
_WITHDRAWN = "The user has withdrawn these facts or rules. They no longer hold:"
_READS_ONLY = (
    f"You have made new commits. This run uses only their changes to {' and '.join(WATCHED)}. The next run "
    "will merge the other changes."
)


def with_hints(slots: Slots, run: Run, repository: Repository, tell: Callable[[str], None]) -> Slots:
    """Return the slots, with four of them wrapped so that they pass on what a person says."""
    hints = _Hints(slots, repository, rejections(read_outline(run.home)), tell)
    return replace(
        slots, state=hints.opening, compaction=hints.fit, checklist=hints.assign, stall=hints.stall
    )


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
        self._opened = (-1, 0.0)  # the step and the time of the last opening
        self._seen = ""  # the user's last commit, once they have made a new one
        self._theirs: list[str] = []  # the lines of the watched files there
        self._at_start: list[str] = []
        self._shown: list[str] = []  # those of the user's lines that this window has shown

    def opening(self, run: Run) -> str:
        """Return the opening without the lines that the user has withdrawn. This is the state slot."""
        self._read_new_commit(run)
        self._opened = run.state.steps, run.now()
        self._shown = [line for line in self._at_start if line in self._theirs]
        return self._without_withdrawn(self._slots.state(run))

    def fit(self, run: Run, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
        """Compact the window, and remove any rules that the user has withdrawn (the compaction slot)."""
        fitted, kept = self._slots.compaction(run, opening, transcript)
        return opening if fitted == opening else self._without_withdrawn(fitted), kept

    def stall(self, run: Run, step: Step, result: VerifyResult) -> str:
        """Look for a new hint, and then run the stall slot. A hint resets the features' failure counts."""
        if run.state.set_aside or result.verdict is not Verdict.PASSED:
            self._read_new_commit(run)  # or a fact that came during the last step could end the night unread
        return self._slots.stall(run, step, result)

    def assign(self, run: Run) -> Feature | None:
        """Return the assignment, with any new facts and the reasons for rejecting earlier work.

        This is the checklist slot. A reopened feature waits until the current feature ends, so that the work
        on the two features is not mixed.
        """
        step, time = self._opened
        if step != run.state.steps or run.now() - time > 1:  # or the opening has only just looked
            self._read_new_commit(run)
        name, view = run.assigned.id if run.assigned else "", run
        in_hand = [f for f in run.state.features if f.id == name and not f.passes]
        if in_hand and name not in run.state.set_aside and self._repository.checkout.changes.paths:
            progress.take_checklist(view := copy.copy(run), in_hand)
        feature = self._slots.checklist(view)
        if not feature:
            return None
        share, remark = room_for_assignment(run, feature), ""
        if feature.id in self._rejected:
            reasons = " Before that: ".join(reversed(self._rejected[feature.id]))
            remark = clip(f"\nYour earlier work on this was taken out. {reasons}", share * 2 // 3)
        news = clip(self._news(), (share - len(remark)) * 2 // 3, f" [the rest: git show {self._seen[:12]}]")
        description = clip(feature.description, share - len(remark) - len(news))
        return replace(feature, description=description + remark + news)

    def _without_withdrawn(self, text: str) -> str:
        redact = self._repository.checkout.keys.redact
        gone = {redact(line).strip() for line in set(self._at_start) - set(self._theirs)} - {""}
        return "\n".join(line for line in text.split("\n") if line.strip() not in gone)

    def _news(self) -> str:
        """Return what the user has added since the run began, and what they have withdrawn in this window."""
        added = _added(self._at_start, self._theirs)
        self._shown += [line for line in added if line not in self._shown]
        withdrawn = [line for line in self._shown if line not in self._theirs]
        news = ""
        for heading, lines in ((_NEW, added), (_WITHDRAWN, withdrawn)):
            if text := "\n".join(lines).strip():
                news += f"\n\n{heading}\n{text}"
        return self._repository.checkout.keys.redact(news)

    def _read_new_commit(self, run: Run) -> None:
        base, start = base_of(run.home), self._repository.users_commit
        commit = commit_of(self._repository.path, f"refs/heads/{base}" if base else "HEAD")
        if commit in ("", self._seen or start):
            return
        if not self._seen:
            self._theirs = self._at_start = self._lines_at(start)
            self._shown = list(self._at_start)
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


def _added(old: list[str], new: list[str]) -> list[str]:
    steps = difflib.SequenceMatcher(None, old, new).get_opcodes() if old != new else []
    return [line for kind, _, _, start, end in steps if kind != "equal" for line in new[start:end]]
