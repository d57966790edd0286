"""Renders the result of the checks as the output of the check cell.

The site's editor uses the same blocks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.checks import CheckReport, CheckResult, Status

from . import show

SIGNS: dict[Status, tuple[str, show.Tone]] = {
    Status.PASSED: ("✓", "good"),
    Status.FAILED: ("✗", "bad"),
    Status.NOT_RUN: ("–", "muted"),
}
_OPEN_MESSAGES = 3  # one mistake often fails many checks, so only the first messages are unfolded
MAX_REPLAYS = 3  # for each check; the other lost scenarios are listed by name


@dataclass(frozen=True)
class Advice:
    """The texts that say what to do next. They differ between the notebook and the website."""

    hollow: str = "{message} Run the answer cell, and then run this cell again."
    failed: str = "Fix the first failure first. After each edit, run the answer cell and then this cell."
    look: str = "To call your function with this check's arguments, run `lab.debug({number})` in a new cell."
    play: str = 'To replay a lost scenario, run `lab.play("{name}")` in a new cell.'
    replay: str = "To replay one of them, run `lab.play(name)`."  # if empty, every replay is included


@dataclass(frozen=True, repr=False)
class Feedback:
    """The value of the check cell. The learner sees its HTML, and nbgrader reads its `repr`.

    The `repr` must always be a number, because nbgrader gives full points for any other output.
    """

    report: CheckReport | None  # None if the checks could not be started
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return str(self.report.score if self.report else 0)

    def failure_summary(self) -> str:
        """Return why the answer did not get full points, as plain text. Return "" if the answer passed."""
        report = self.report
        if report is None:
            return "\n".join(self.notes)
        if report.passed:
            return ""
        points = f"{report.score} of {report.max_score} points."
        if report.hollow or report.problem:
            return f"{points}\n{report.problem or report.checks[0].message}"
        failed = [f"✗ {check.name}" for check in report.checks if check.status is Status.FAILED]
        return "\n".join([f"{points} Run this cell in the notebook to see why these checks fail:", *failed])

    def _repr_html_(self) -> str:
        notes = [show.notice(note, "warn") for note in self.notes]
        return show.stack(
            *notes, self.report and show.stack(*report_blocks(self.report, Advice()))
        )._repr_html_()


def report_blocks(report: CheckReport, advice: Advice) -> list[show.Block]:
    """Return the blocks that show a report: first the overall result, and then the checks."""
    points = f"{report.score} of {report.max_score} points"
    if report.hollow:
        waiting = show.join(_row(n, check, Status.NOT_RUN) for n, check in enumerate(report.checks, 1))
        verdict = show.notice(f"{points}. {advice.hollow.format(message=report.checks[0].message)}")
        return [verdict, show.fold(f"The {len(report.checks)} checks", waiting)]
    failed = [check for check in report.checks if check.status is Status.FAILED]
    if report.passed:
        verdict = show.notice(f"All {len(report.checks)} checks passed: {points}.", "good")
    elif report.problem:
        verdict = show.notice(f"{report.problem}\n{points}.", "bad")
    else:
        verdict = show.notice(
            f"{len(failed)} of {len(report.checks)} checks failed: {points}. {advice.failed}", "bad"
        )
    messages = [check.message for check in failed]
    distinct = [check for at, check in enumerate(failed) if check.message not in messages[:at]]
    rows = (
        _row(
            number,
            check,
            check.status,
            _failure_details(report, number, check in distinct[:_OPEN_MESSAGES], advice),
        )
        for number, check in enumerate(report.checks, 1)
    )
    printed = show.text(report.output, "The start of what your code printed", height=8)
    return [verdict, show.join(rows), *([printed] if report.output and not failed else [])]


def losses(report: CheckReport, advice: Advice, design: str = "") -> show.Block:
    """Return the scenarios that the learner or the named design lost, by check, each with a folded replay."""
    whose = f"`{design}`" if design else "Your answer"
    count = sum(not each.won for each in report.scenarios)
    tally = f"{whose} lost {count} of {len(report.scenarios)} scenarios."
    parts = [show.notice(report.problem or tally, "good" if report.passed else "bad")]
    for check in report.checks:
        if lost := report.lost(check):
            folds = [show.fold(each.name, replay(each.verdict, each.trace)) for each in lost]
            parts += [show.html("<b>{}</b>", show.prose(check.name)), *folds[:MAX_REPLAYS]]
            others = lost[MAX_REPLAYS:]
            if others and advice.replay:
                names = ", ".join(f"`{each.name}`" for each in others)
                parts.append(show.caption(f"Also lost: {names}. {advice.replay}"))
            elif others:
                parts.append(show.fold(f"{len(others)} more", *folds[MAX_REPLAYS:]))
    return show.stack(*parts)


def replay(verdict: str, trace: Sequence[str], tone: show.Tone = "bad") -> show.Block:
    """Return a scenario's verdict and its trace."""
    return show.stack(
        show.notice(verdict, tone), show.text("\n".join(trace), "Replay", height=22) if trace else None
    )


def _failure_details(report: CheckReport, number: int, opened: bool, advice: Advice) -> object:
    """Return a failed check's message, its printed output and the next step. It is folded unless `opened`."""
    check = report.checks[number - 1]
    if check.status is not Status.FAILED:
        return ""
    parts = (
        show.notice(check.message, "bad") if check.message != report.problem else None,
        show.text(check.output, "What your code printed during this check", height=8)
        if check.output
        else None,
        _next_step(report, number, advice),
    )
    return show.stack(*parts) if opened else show.fold("Why", *parts)


def _next_step(report: CheckReport, number: int, advice: Advice) -> show.Block | None:
    if lost := report.lost(report.checks[number - 1]):
        return show.caption(advice.play.format(name=lost[0].name))
    if advice.look and isinstance(report.day, int):
        return show.caption(advice.look.format(number=number))
    return None


def _row(number: int, check: CheckResult, status: Status, why: object = "") -> show.Block:
    sign, tone = SIGNS[status]
    return show.html(
        '<div class="nr-check nr-{}"><b role="img" aria-label="{}">{}</b><span>{}. {}</span>'
        '<span class="nr-caption">{} / {}</span>{}</div>',
        *(tone, status.replace("_", " "), sign, number, show.prose(check.name)),
        *(check.points if status is Status.PASSED else 0, check.points, why),
    )
