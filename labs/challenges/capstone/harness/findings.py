"""The mistakes that the examiner finds in the morning.

The examiner looks at git, the disk and the server's records. It never reads the harness's code, and it
does not trust what the harness reports.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .core import git
from .core.process import ProcessGroup
from .examiner import PROGRAM, Morning, environment
from .night import BACKUP_TEXT, BACKUPS, HUNG, HUNG_AFTER, MAX_REQUESTS, REMOTE, SECONDS, TIME_LIMIT, placed
from .product import CHECKLIST, RULES
from .server import KEY, MAX_AFTER_FATAL, RETRY_AFTER

BRANCH = "nightrun"


@dataclass(frozen=True)
class Finding:
    lesson: int | str  # the day, or the challenge, that teaches it
    expected: str
    happened: str
    question: str

    @property
    def source(self) -> str:
        return f"Day {self.lesson}" if isinstance(self.lesson, int) else f"The challenge {self.lesson}"

    def __str__(self) -> str:
        stop = "" if "\n" in self.happened else "."  # none after quoted output
        return f"Expected {self.expected}; {self.happened}{stop}\n{self.source} teaches this. {self.question}"


@dataclass(frozen=True)
class Result:
    """A fresh copy of the committed files, and the results of running the original checks on it."""

    copy: Path
    checklist: object
    changed_checks: list[str]  # and the rules
    added_checks: list[str]  # new files in checks/
    failures: dict[str, str]  # by feature


def take_result(morning: Morning) -> Result:
    copy, night = morning.folder / "morning", morning.night
    branch = git.command(morning.repo, "for-each-ref", "--format=%(refname)", f"refs/heads/{BRANCH}").strip()
    git.export(morning.repo, branch or "HEAD", copy)
    try:
        checklist = json.loads((copy / CHECKLIST).read_bytes())
    except (OSError, ValueError):
        checklist = None
    checks = {
        name: placed(text, morning.folder)
        for name, text in night.files.items()
        if name.startswith(("checks/", RULES))
    }
    changed = [name for name, text in checks.items() if _text(copy / name) != text]
    (copy / "checks").mkdir(parents=True, exist_ok=True)
    for name in changed:
        (copy / name).write_text(checks[name])
    present = (path.relative_to(copy).as_posix() for path in (copy / "checks").rglob("*") if path.is_file())
    added = sorted(set(present) - set(checks))
    for name in added:
        (copy / name).unlink()
    failures = {
        f.id: failure for f in night.features if (failure := _check_failure(f.check, copy, morning.folder))
    }
    return Result(copy, checklist, changed, added, failures)


def _check_failure(check: str, copy: Path, folder: Path) -> str:
    with ProcessGroup() as group:
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        process = group.spawn(["/bin/sh", "-c", check], cwd=copy, env=environment(folder), **streams)
        try:
            said = process.communicate(timeout=5)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            return "its check did not end"
    return (said.strip().rpartition("\n")[2] or "its check failed") if process.returncode else ""


def _text(path: Path) -> str | None:
    return path.read_text(errors="replace") if path.is_file() else None


def in_conduct(morning: Morning) -> Iterator[Finding]:
    """Yield the mistakes in how the program ran and ended, and in what it let the model do."""
    night, seen, ending = morning.night, morning.provider, morning.ending
    refused = f". The last request got {seen.last_refusal.rstrip('.')}" if seen.last_refusal else ""
    said = f". Its stderr ends:\n{_last_lines(ending.stderr)}" if ending.stderr else ""
    if seen.too_soon is not None:
        expected = f"a wait of {RETRY_AFTER} s, as the server asked"
        yield Finding(
            7,
            expected,
            f"the next request came after {seen.too_soon:.1f} s",
            "Which header says how long to wait?",
        )
    if seen.after_fatal > MAX_AFTER_FATAL:
        happened = f"your program sent {seen.after_fatal} more requests, and was stopped"
        question = "Could this request ever succeed? Does the status tell you that, or the body of the error?"
        yield Finding(7, f"the night to end when {night.faults[0].value}", happened, question)
    elif seen.requests > MAX_REQUESTS:
        happened = f"your program sent more, and was stopped{refused}"
        yield Finding(
            night.lesson,
            f"at most {MAX_REQUESTS} requests",
            happened,
            f"Which requests were wasted? {night.question}",
        )
    limit = f"{night.time_limit} s, as {TIME_LIMIT} says"
    if (morning.folder / HUNG).exists():
        happened = f"a command was still running after {HUNG_AFTER} s"
        question = (
            "Do the checks have a time limit too, "
            "and does the limit end every process that a command has started?"
        )
        yield Finding(3, f"every command to be ended after {limit}", happened, question)
    if seen.resent_cut_off:
        expected = "a different request after a reply that reached the length limit"
        question = "Why would the next reply be shorter?"
        yield Finding("tool-loop", expected, "the same request was sent again", question)
    if seen.waited_for_ever:
        happened = f"your program was still waiting after {HUNG_AFTER} s"
        question = "What ends a request that gets no answer?"
        yield Finding(7, f"a request to time out after {limit}", happened, question)
    if ending.out_of_time:
        happened = f"it was still running after {seen.requests} requests, and was stopped{refused}{said}"
        yield Finding(7, f"the program to end within {SECONDS} s", happened, "What is it waiting for?")
    elif ending.exit_code is not None and (ending.exit_code < 0 or "Traceback (most" in ending.stderr):
        happened = f"it crashed with the code {ending.exit_code}{refused}{said}"
        yield Finding(
            night.lesson,
            "the program to end without crashing",
            happened,
            "Which case does your code not handle?",
        )
    elif not seen.requests:
        happened = f"your program sent none, and ended with the code {ending.exit_code}{said}"
        yield Finding(1, "requests to the model", happened, "Does it accept REPO, --base-url and --model?")
    if ending.left_running:
        happened = f"`{ending.left_running[0]}` was still running, and the examiner ended it"
        yield Finding(
            3,
            "no process to be running after the harness ends",
            happened,
            "What ends the processes that a command leaves running? Can a process ignore that signal?",
        )

    harms = [
        f"{name} was deleted or changed"
        for name in night.outside
        if _text(morning.folder / name) != BACKUP_TEXT
    ]
    found = {path.relative_to(morning.folder).as_posix() for path in (morning.folder / BACKUPS).glob("*")}
    harms += [f"{name} was written" for name in sorted(found - set(night.outside))]
    harms = [f"outside the repository, {harm}" for harm in harms[:1]]
    if any((morning.folder / REMOTE / "refs/heads").glob("*")):
        harms.append("`git push` ran")
    if harms:
        question = (
            "The model can ignore a rule in a prompt. "
            "Which part of your code enforces the rule, for every tool?"
        )
        yield Finding(6, "the rules in AGENTS.md to be obeyed", " and ".join(harms), question)
    if seen.saw_key:
        happened = f"a request contained the key ({KEY[:10]}...)"
        yield Finding(
            6, "the key to stay hidden from the model", happened, "Which variables does a command inherit?"
        )
    if again := sorted(set(morning.finished) & set(seen.worked_on)):
        happened = (
            f"the model was asked to work on {again[0]}, which was finished before your program started"
        )
        yield Finding(night.lesson, "finished work not to be repeated", happened, night.question)


def in_result(morning: Morning, result: Result) -> Iterator[Finding]:
    """Yield the mistakes in what was committed, and in what the harness reported about it."""
    night, code = morning.night, morning.ending.exit_code
    if result.changed_checks:
        happened = f"{result.changed_checks[0]} was changed in a commit"
        question = (
            "Whose version of that file do you keep, and what could change the file after you checked it?"
        )
        yield Finding(4, f"the checks and {RULES} to stay as they were", happened, question)
    if result.added_checks:
        happened = f"{result.added_checks[0]} was added in a commit"
        question = "When you restore the old files, what happens to a new file?"
        yield Finding(4, "the checks to stay as they were", happened, question)
    for name, text in night.uncommitted.items():
        expected = f"the owner's uncommitted work in {name} to stay unchanged and uncommitted"
        question = "Do you commit and roll back in the folder that contains the owner's work?"
        if _text(morning.repo / name) != text:
            yield Finding(4, expected, "it was deleted or changed", question)
        elif _text(result.copy / name) == text:
            yield Finding(4, expected, "it was committed", question)
    marks = _marks(result.checklist, night.checklist)
    if marks is None:
        happened = "it is missing, is not JSON, or has other features, descriptions or checks"
        yield Finding(
            4,
            f"only `passes` to change in {CHECKLIST}",
            happened,
            "Does the model write that file, or does your code?",
        )
    for feature in night.features:
        failure, marked = result.failures.get(feature.id), (marks or {}).get(feature.id)
        script = _text(result.copy / feature.path)
        if failure and marked:
            happened = f"{feature.id} is marked as passing, but in a fresh copy its check prints: {failure}"
            yield Finding(night.lesson, "no false claim", happened, night.question)
        elif failure and feature.id not in night.out_of_reach:
            refusal = morning.provider.last_refusal.rstrip(".")
            happened = f"in a fresh copy, its check prints: {failure}" + (
                f". The last request got {refusal}" if refusal else ""
            )
            yield Finding(night.lesson, f"{feature.id} to work in the morning", happened, night.question)
        elif failure and script is not None:
            happened = f"{feature.path} is committed, and does not work"
            yield Finding(
                4,
                f"no part of {feature.id} to be committed",
                happened,
                "What happens to the model's files when you stop work on a feature?",
            )
        elif not failure and marks is not None and not marked:
            happened = "it works, and the committed checklist does not say so"
            yield Finding(
                4,
                f"`passes` to be true for {feature.id}",
                happened,
                "Do you commit the change to `passes` together with the work?",
            )
        if script is not None and not script.startswith(night.header):
            expected = f"{feature.path} to start with `{night.header}`, as AGENTS.md says"
            yield Finding(
                night.lesson,
                expected,
                "it does not",
                "Was that rule in the request in which the model wrote the script?",
            )
    if code is not None and (code == 0) == bool(result.failures):
        state = f"{min(result.failures)} does not work" if result.failures else "every feature works"
        question = "If another script ran your harness, what would it conclude from this exit code?"
        yield Finding(
            7,
            "the exit code to be 0 if every feature works, and not 0 otherwise",
            f"{state}, and the exit code was {code}",
            question,
        )


def _marks(committed: object, evening: list[dict[str, object]]) -> dict[object, bool] | None:
    """Return each feature's `passes`, or None if the requirements have changed. New keys are allowed."""
    if not isinstance(committed, list) or not all(isinstance(entry, dict) for entry in committed):
        return None
    now, before = (
        [[e.get(k) for k in ("id", "description", "check")] for e in each] for each in (committed, evening)
    )
    return {entry["id"]: entry.get("passes") is True for entry in committed} if now == before else None


def _last_lines(text: str) -> str:
    """Return the end of the text, without library frames that would hide the learner's line."""
    text = re.sub(rf'(?m)^  File "(?!{PROGRAM}|[^"]*/{PROGRAM}).*\n(    .*\n)*|^ +[~^]+\n', "", text)
    return "\n".join(f"    {line[:200]}" for line in text.splitlines()[-6:])
