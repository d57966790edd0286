"""The result of the checks, as the test cell's value."""

from dataclasses import dataclass

from grader.checks import CheckReport, CheckResult, Status

from . import show

SIGNS: dict[Status, tuple[str, show.Tone]] = {
    Status.PASSED: ("✓", "good"),
    Status.FAILED: ("✗", "bad"),
    Status.NOT_RUN: ("–", "muted"),
}
_OPEN_MESSAGES = 3  # one mistake often fails many checks, and the first few say enough


@dataclass(frozen=True, repr=False)
class Marks:
    """A person sees the HTML. nbgrader reads the `repr`, and gives full marks for all but a number."""

    report: CheckReport | None  # None if the checks could not be started
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return str(self.report.score if self.report else 0)

    def _repr_html_(self) -> str:
        notes = [show.notice(note, "warn") for note in self.notes]
        return show.stack(*notes, self.report and _report(self.report))._repr_html_()


def _report(report: CheckReport) -> show.Block:
    points = f"{report.score} of {report.max_score} points"
    if report.hollow:
        waiting = show.join(_row(check.name, check.points, Status.NOT_RUN) for check in report.checks)
        advice = f"{points}. {report.checks[0].message} Run that cell, then this one."
        return show.stack(show.notice(advice), show.fold(f"The {len(report.checks)} checks", waiting))
    failed = [check for check in report.checks if check.status is Status.FAILED]
    if report.passed:
        verdict = show.notice(f"All {len(report.checks)} checks passed: {points}.", "good")
    elif report.problem:
        verdict = show.notice(f"{report.problem}\n{points}.", "bad")
    else:
        advice = "Start with the first. After each edit, run the answer cell and then this one."
        verdict = show.notice(
            f"{len(failed)} of {len(report.checks)} checks failed: {points}. {advice}", "bad"
        )
    messages = [check.message for check in failed]
    distinct = [check for at, check in enumerate(failed) if check.message not in messages[:at]]
    rows = (
        _row(check.name, check.points, check.status, _message(check, check in distinct[:_OPEN_MESSAGES]))
        if check.message != report.problem
        else _row(check.name, check.points, check.status)
        for check in report.checks
    )
    printed = show.text(report.output, "What your code printed", height=8) if report.output else None
    return show.stack(verdict, show.join(rows), printed)


def _message(check: CheckResult, opened: bool) -> object:
    if check.status is not Status.FAILED:
        return ""
    message = show.notice(check.message, "bad")
    return message if opened else show.fold("Why", message)


def _row(name: str, points: int, status: Status, message: object = "") -> show.Block:
    sign, tone = SIGNS[status]
    return show.html(
        '<div class="nr-check nr-{}"><b role="img" aria-label="{}">{}</b><span>{}</span>'
        '<span class="nr-caption">{} / {}</span>{}</div>',
        *(tone, status.replace("_", " "), sign, show.prose(name)),
        *(points if status is Status.PASSED else 0, points, message),
    )
