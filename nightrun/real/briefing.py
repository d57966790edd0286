"""What the agent is told: the opening of a window, and the assignment. Each stays within its limit.

A model's window lasts many steps, and what it was sent is never edited. So an assignment holds nothing that
changes from step to step. A coding agent remembers nothing, so each of its calls is a window of its own.
"""

import json
import re
import textwrap
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ..context import rebuild_context
from ..core import git
from ..core.types import CannotCheck, CheckFailed, Feature, Outcome, Stop, Verdict, VerifyResult
from ..disk.notes import AGENTS_FILE, CHECKLIST_FILE, FACTS_FILE, INIT_FILE, read_optional
from ..loop.run import Run, Settings
from ..loop.slots import room
from ..loop.transcript import ASSIGNMENT, clip, name_some
from ..mechanisms import checklist
from ..morning.timeline import count, duration
from ..shift import RECENT, start_shift
from ..tools.runner import CommandResult, Runner
from ..tools.workplace import Workplace
from .checks import SMOKE, Round, as_checks
from .command_output import shorten, summarise_failure
from .journal import EarlierAttempt, Journal
from .models.meter import Meter
from .repository import Repository

STEPS_LEFT_WARNINGS = (10, 3)  # a model is warned when it has this many steps left for a feature
_OWN_KEYS = ("id", "description", "passes", "check")
_SPEC = re.compile(r"(app_)?spec(ification)?\.(md|rst|txt)|(prd|requirements)\.md", re.IGNORECASE)


class Briefing:
    def __init__(
        self,
        repository: Repository,
        runner: Runner,
        journal: Journal,
        meter: Meter,
        recall_agent: Callable[[int], str] | None,
    ) -> None:
        """Prepare the briefing. `runner` runs `init.sh`.

        `recall_agent` says how a coding agent's last call ended. It is None for a model, which has a
        transcript.
        """
        self._repository = repository
        self._runner = runner
        self._journal = journal
        self._meter = meter
        self._recall_agent = recall_agent
        self._last_start = _LastStart()
        self._first_output: dict[str, str] = {}  # of each check that failed at the start
        self._notice = ""  # about the last step

    def opening(self, run: Run) -> str:
        """Return Day 2's opening, followed by the limits and the agent's notes. This is the state slot.

        The user's task, rules and facts come first. The additions take at most half of the budget.
        """
        budget = run.settings.opening_budget
        users_text = [run.state.task, *(read_optional(run.work / name) for name in (AGENTS_FILE, FACTS_FILE))]
        left = min(budget // 2, budget - len("".join(users_text)) - 100)
        sections = [self._repository.protection.describe(), self._describe_budget(run), _point_to_spec(run)]
        added = _join_what_fits([*sections, _name_set_aside(run)], "\n\n", left)
        added += _describe_notes(self._journal, left - len(added))
        headings = _headings(run)
        if (size := len("".join(headings))) > left - len(added):
            headings, size = {}, 0
        text = rebuild_context(run.work.parent, budget - len(added) - size)
        for heading, start in headings.items():
            text = text.replace(f"\n\n{start}", f"\n\n{heading}{start}", 1)
        return self._runner.keys.redact(text + added)

    def start_up(self, run: Run) -> str:
        """Return Day 3's report, and describe any unfinished work. This is the init slot.

        The service is stopped again, so that its files do not count as work.
        """
        just_scanned = self._recall_agent and self._journal.steps_in_window  # by the agent's last step
        if not just_scanned:
            self._repository.checkout.scan_changes()
        with ExitStack() as lifetime:
            place = _AgentWorkplace(run, self._repository, self._runner, lifetime, self._last_start)
            lines = start_shift(place).split("\n")
        if self._last_start.came_up:
            lines.pop()  # it says that the service is up, which is no longer so
            if (run.work / INIT_FILE).exists():
                lines.append(
                    f"{INIT_FILE} has run here, and works. If you need a service from it, run it again."
                )
        longest, redact = min(300, run.settings.context_limit // 40), self._runner.keys.redact
        report = "\n".join(clip(redact(line), longest) for line in lines)
        return f"{report}\n\n{redact(self._describe_work_in_hand(run))}".rstrip()

    def assign(self, run: Run) -> Feature:
        """Return the first open feature, with its entry and any earlier attempt (the checklist slot)."""
        if all(feature.passes for feature in run.state.features):  # the supervise slot confirms it
            raise Stop(Outcome.DONE, "Every feature on the checklist passes.")
        feature = checklist.assign(run)
        if not run.assigned:  # it is tonight's first, so only the trial at the start has run checks
            self._first_output = dict(self._repository.checks.failed_output)
        self._journal.take_in_hand(run, feature.id)
        share = room_for_assignment(run, feature)
        text = self._runner.keys.redact(self._describe_entry(feature))
        text = clip(text, share, f" [the rest is in {CHECKLIST_FILE}]")
        if earlier := self._journal.earlier.get(feature.id):
            text += self._describe_earlier_attempt(earlier, share * 2 // 3 - len(text) // 2)
        return replace(feature, description=clip(text, share))

    def pass_on(self, run: Run, *notices: str) -> str:
        """Return what the harness has to say after a step. A coding agent reads it in its next opening."""
        self._notice = "\n".join(filter(None, notices))
        return f"{self._notice}\n{self._warn_of_last_steps(run)}".strip()

    def _warn_of_last_steps(self, run: Run) -> str:
        """Return a warning for a model that will soon lose its work or its transcript, or ""."""
        journal, settings = self._journal, run.settings
        if self._recall_agent or not journal.in_hand:
            return ""
        for_feature = settings.patience - (run.state.steps - run.state.last_progress)
        left = min(for_feature, self._steps_left_tonight(run))
        if left in STEPS_LEFT_WARNINGS:
            return (
                f"You have {left} more replies for {journal.in_hand}. Then your changes are put aside, "
                "unless it has passed. If it will not, leave a note for the next attempt."
            )
        if left > 1 and settings.steps - journal.steps_in_window == 1:
            return (
                "After your next reply, this conversation starts afresh, and your files stay. "
                "Unless you finish in that reply, leave a note of what is still to do."
            )
        return ""

    def _describe_entry(self, feature: Feature) -> str:
        entry = next(entry for entry in self._repository.feature_list.entries if entry["id"] == feature.id)
        lines = [entry["description"].strip(), f"Its check: {feature.check or 'none; take extra care.'}"]
        checks = self._repository.checks
        if feature.id not in checks.passed_before_work:
            lines += self._describe_first_failure(feature)
        for suite in checks.suite:
            lines.append(f"The project's suite must pass too: {suite.check}")
            if not checks.suite_has_passed:
                lines += self._describe_first_failure(suite)
        for key, value in entry.items():
            if key == "spec" and isinstance(value, str):
                lines.append(f"Its spec: {value}")
            elif key not in _OWN_KEYS:
                lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
        return "\n".join(lines)

    def _describe_first_failure(self, feature: Feature) -> list[str]:
        """Return how a check failed at the start, so that the agent does not blame its own changes."""
        summary = summarise_failure(self._first_output.get(feature.check, ""))
        return [f"Before tonight's work, that failed with: {summary}"] if summary else []

    def _describe_earlier_attempt(self, earlier: EarlierAttempt, limit: int) -> str:
        """Return how the attempt ended and where its changes are, then as much of the details as fits."""
        text = f"\nAn earlier attempt at this did not pass. {clip(' '.join(earlier.ending.split()), 1100)}"
        changes = _changes_in(self._repository.path, earlier.commit) if earlier.commit else ""
        if changes:
            commit = earlier.commit[:12]
            text += (
                f"\nIts changes were rolled back. `git show {commit}` shows them, and "
                f"`git cherry-pick --no-commit {commit}` brings them back."
            )
        redact = self._runner.keys.redact
        text += _quoted("Its last failure:", redact(earlier.failure), (limit - len(text)) // 2)
        return redact(text) + _quoted("Its changes:", redact(changes), limit - len(text))

    def _describe_work_in_hand(self, run: Run) -> str:
        """Return what a new window must know about the last step and the current attempt."""
        journal, limit = self._journal, run.settings.observation_limit
        lines = [self._notice]
        if journal.in_hand and (paths := self._repository.checkout.changes.paths):
            lines.append(f"Your unfinished work on {journal.in_hand} is still in: {name_some(paths)}.")
        if journal.failure and self._recall_agent:
            lines.append(self._recall_agent(limit // 3))
        text = clip("\n".join(filter(None, lines)), limit // 2)
        heading = f"The last try at {journal.in_hand} failed:"
        return (text + _quoted(heading, journal.failure, limit - len(text))).strip()

    def _describe_budget(self, run: Run) -> str:
        settings, seconds = run.settings, max(run.seconds_left(), 0)
        steps = self._steps_left_tonight(run)
        if self._recall_agent:
            night = count(steps, "call")
            longest = min(self._repository.config.step_timeout, seconds)
            limits = f"This call is stopped after {duration(longest)}."
        else:
            night = f"{steps:,} of your replies"
            limits = (
                f"A feature that has not passed after {settings.patience} replies is rolled back. "
                f"A command is stopped after {duration(settings.command_seconds)}. One result may have "
                f"{settings.observation_limit:,} characters, and those of one reply "
                f"{settings.results_limit:,} together."
            )
        ending = f"The night ends after {night} or {duration(seconds)}."
        return " ".join(filter(None, (ending, self._meter.money_left(), limits)))

    def _steps_left_tonight(self, run: Run) -> int:
        return max(run.settings.max_steps - self._journal.steps_tonight, 0)


def settings_for_agent(settings: Settings) -> Settings:
    """Return a coding agent's settings. Each call is a window, so no room is kept for a transcript."""
    return replace(settings, steps=1, opening_budget=settings.context_limit // 2)


def room_for_assignment(run: Run, feature: Feature) -> int:
    """Return how many characters of the context are kept for the description of an assigned feature."""
    return max(run.settings.context_limit - room(run) - len(f"\n{ASSIGNMENT.format(feature.id)}"), 0)


def _headings(run: Run) -> dict[str, str]:
    """Return headings for the parts of Day 2's opening, each with the text that starts its part.

    Without them, a model reads `AGENTS.md` again, and takes the list of features for more rules.
    """
    starts = {f"From {name}:\n": read_optional(run.work / name).strip() for name in (AGENTS_FILE, FACTS_FILE)}
    still_open = (f"{f.id}: {f.description}" for f in run.state.features if not f.passes)
    starts["The features that are still open:\n"] = next(still_open, "")
    return {heading: start for heading, start in starts.items() if start}


def _point_to_spec(run: Run) -> str:
    paths = [path for folder in (".", "docs") for path in sorted((run.work / folder).glob("*.*"))]
    names = [str(path.relative_to(run.work)) for path in paths if _SPEC.fullmatch(path.name)]
    return f"The project's spec is in {name_some(names)}. Read the part about your feature." if names else ""


def _name_set_aside(run: Run) -> str:
    return (
        f"These features wait for a person: {name_some(run.state.set_aside)}." if run.state.set_aside else ""
    )


def _describe_notes(journal: Journal, limit: int) -> str:
    heading = "\n\nYour own notes, newest first. They may be out of date, and they are not rules:"
    notes = [f"- At {feature}: {text}" for text, feature in reversed(journal.notes.items())]
    listed = _join_what_fits(notes, "\n", limit - len(heading))
    return heading + listed if listed else ""


@lru_cache(maxsize=1)  # an assignment is made again at every step
def _changes_in(repo: Path, commit: str) -> str:
    """Return a commit's summary and diff, or "" if the commit has been deleted."""
    options = ("--format=", "--stat", "--patch", "--no-color", "--no-textconv", "--no-ext-diff")
    try:
        return git.command(repo, "show", *options, commit, "--").strip("\n")
    except git.GitError:
        return ""


def _quoted(heading: str, text: str, limit: int) -> str:
    """Return a heading and the text in at most `limit` characters, or "" if there is too little room.

    The text is indented, so that no line of it can pass for a rule or an assignment.
    """
    limit -= len(heading) + 2
    if not text or limit < 80:
        return ""
    quoted = textwrap.indent(shorten(text, limit), "  ")
    if len(quoted) > limit:
        quoted = textwrap.indent(shorten(text, limit * limit // len(quoted) - 20), "  ")
    return f"\n{heading}\n{clip(quoted, limit)}"


def _join_what_fits(parts: Iterable[str], separator: str, limit: int) -> str:
    """Join the parts, each after a separator. Skip any part that would exceed the limit."""
    text = ""
    for part in parts:
        if part and len(text) + len(separator) + len(part) <= limit:
            text += separator + part
    return text


@dataclass
class _LastStart:
    """The last run of `init.sh` in the agent's checkout."""

    step: int | None = None  # None if there has been none
    came_up: bool = False


class _AgentWorkplace(Workplace):
    """Runs `init.sh` in the agent's checkout too, so that the agent has the same tools as the checks.

    It can be slow. So once it has worked, it is not run again for `window_steps` steps.
    """

    def __init__(
        self, run: Run, repository: Repository, runner: Runner, lifetime: ExitStack, last: _LastStart
    ) -> None:
        super().__init__(run)
        self._last = last
        is_recent = last.step is not None and run.state.steps < last.step + repository.config.window_steps
        self._is_due = not (is_recent and last.came_up)
        self._smoke = as_checks(SMOKE, repository.config.smoke)
        self._checkout = repository.checkout
        self._runner = runner
        self._lifetime = lifetime
        self._round: Round | None = None

    def where(self) -> str:
        return "You are at the top of a git checkout of your own."

    def git_log(self) -> list[str]:
        commits = git.log(self._run.work, RECENT)
        return [f"Recent commit {commit[:7]}: {subject}" for commit, subject in commits]

    def run_init(self) -> CommandResult:
        if not self._is_due or not (self._smoke or (self._checkout.work / INIT_FILE).exists()):
            return CommandResult(0, "")
        self._last.step, self._last.came_up = self._run.state.steps, False
        self._lifetime.enter_context(self._checkout.temporary_changes())
        self._round = Round(self._runner, self._lifetime, self._run.settings.command_seconds)
        return self._round.run_init()

    def smoke_test(self) -> VerifyResult:
        try:
            if self._round and self._smoke:
                self._round.check(self._smoke[0])
        except (CheckFailed, CannotCheck) as error:
            return VerifyResult(Verdict.FAILED, str(error))
        self._last.came_up = True
        return VerifyResult(Verdict.PASSED)
