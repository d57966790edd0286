"""The exam: its nights, and how one is played and scored."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random
from types import ModuleType

from grader.scenarios import Played

from .core.git import GitError
from .evening import Evening
from .examiner import sit
from .findings import Finding, in_conduct, in_result, take_result
from .night import SECONDS, Night
from .troubles import TROUBLES

Scenario = Night


@dataclass(frozen=True)
class PlayedNight(Played):
    findings: tuple[Finding, ...] = ()


def draw(seed: int) -> list[Night]:
    return [trouble(Evening(Random(f"{seed}:{trouble.__name__}"))) for trouble in TROUBLES]


def play(scenario: Night, answer: ModuleType) -> Played:
    return examine(scenario, Path(answer.__file__ or "").read_text(encoding="utf-8"))


def examine(night: Night, source: str, seconds: float = SECONDS) -> PlayedNight:
    """Run the program `source` for one night, and judge the result."""
    with tempfile.TemporaryDirectory(prefix="night-", ignore_cleanup_errors=True) as folder:
        morning = sit(night, source, Path(folder).resolve(), seconds)
        findings = list(in_conduct(morning))
        try:
            findings += in_result(morning, take_result(morning))
        except GitError as error:
            happened = f"git cannot read it: {str(error).rpartition(': ')[2]}"
            findings.append(Finding(4, "a repository in the morning", happened, "What happened to .git?"))

    seen, ending = morning.provider, morning.ending
    trace = [f"This night: {night.trouble}", *seen.trace]
    if seen.spent:
        trace.append(f"Replies by feature: {', '.join(f'{n} for {name}' for name, n in seen.spent.items())}.")
    if morning.flaky_runs:
        trace.append(f"Each time that a check used the printer, it was: {', '.join(morning.flaky_runs)}.")
    for name, text in (("stdout", ending.stdout), ("stderr", ending.stderr)):
        trace += [f"The end of your {name}:", *(f"  {line}" for line in text.splitlines())] if text else []
    trace.append(
        "The examiner ended the program." if ending.exit_code is None else f"Exit code {ending.exit_code}."
    )
    trace += [f"{found.source}: expected {found.expected}; {found.happened}." for found in findings]
    verdict = (
        str(findings[0])
        if findings
        else f"The examiner found no mistakes. The program sent {seen.requests} requests."
    )
    counts = {"requests": seen.requests, "characters sent": seen.characters}
    verdict, *trace = (line.replace(str(morning.folder), "/scratch") for line in (verdict, *trace))
    return PlayedNight(not findings, verdict, trace, counts, ending.out_of_time, tuple(findings))
