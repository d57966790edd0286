"""A grade for each student and day, from what was handed in and what the checks made of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..checks import CheckReport, Status, list_checks
from ..labs import Lab
from ..problems import Cause, shorten
from .batch import Answer
from .choosing import LATE, MAX_OTHERS, Choice
from .marks import Mark, Marks, fingerprint


class Outcome(StrEnum):
    GRADED = "graded"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    TIMEOUT = "timeout"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Work:
    """What one student handed in for one day."""

    student: str
    lab: Lab
    choice: Choice
    notes: tuple[str, ...] = ()  # about the student, such as not being on the roster

    def answers(self) -> list[Answer]:
        """The attempt that is graded, then the others whose scores its note gives."""
        found = [self.choice.graded, *self.choice.others[:MAX_OTHERS]] if self.choice.graded else []
        return [Answer(self.lab, each.attempt.source) for each in found]


@dataclass(frozen=True)
class Grade:
    work: Work
    max_score: int
    status: Outcome
    notes: tuple[str, ...]
    report: CheckReport | None = None
    mark: Mark | None = None  # of the written answer

    @property
    def score(self) -> int:
        """From the checks alone."""
        return self.report.score if self.report else 0

    @property
    def written_score(self) -> float | None:
        return self.mark.points if self.mark else None

    @property
    def total(self) -> float:
        return self.score + (self.written_score or 0)

    @property
    def max_total(self) -> int:
        return self.max_score + self.work.lab.written_points

    @property
    def is_markable(self) -> bool:
        handed_in = self.status is not Outcome.MISSING or self.work.choice.written
        return bool(self.work.lab.written_points and (handed_in or self.mark))

    @property
    def awaits_marking(self) -> bool:
        return bool(self.work.choice.written) and self.written_score is None

    @property
    def changed(self) -> bool:
        """Whether the written answer is no longer the one that was marked."""
        return self.mark is not None and self.mark.answer != fingerprint(self.work.choice.written)

    @property
    def is_late(self) -> bool:
        return any(note.startswith(LATE.rstrip(".")) for note in self.notes)


def grade_all(works: Sequence[Work], reports: Mapping[Answer, CheckReport]) -> list[Grade]:
    points = {lab: sum(check.points for check in list_checks(lab)) for lab in {work.lab for work in works}}
    return [_grade(work, points[work.lab], [reports[each] for each in work.answers()]) for work in works]


def with_marks(grades: Sequence[Grade], marks: Marks) -> list[Grade]:
    marked = []
    for grade in grades:
        work = grade.work
        grade = replace(
            grade, mark=marks.get((work.student, work.lab.day)) if work.lab.written_points else None
        )
        changed = ("The written answer has changed since it was marked.",) * grade.changed
        marked.append(replace(grade, notes=grade.notes + changed))
    return marked


def _grade(work: Work, max_score: int, reports: list[CheckReport]) -> Grade:
    choice = work.choice
    notes = [*work.notes, *choice.notes]
    if not choice.graded:
        status = Outcome.UNREADABLE if choice.unreadable else Outcome.MISSING
        return Grade(work, max_score, status, tuple(notes))
    report, *others = reports
    if others:
        scores = [
            f"{found.where} would score {other.score}"
            for found, other in zip(choice.others, others, strict=False)
        ]
        count = len(choice.others) + 1
        notes.append(f"{count} different attempts: graded {choice.graded.where}; {'; '.join(scores)}.")
    crashes = [check.message for check in report.checks if check.crashed]
    if report.hollow:
        notes.append(f"Not attempted: `{work.lab.function}` is still hollow.")
    elif trouble := report.problem or next(iter(crashes), None):
        notes.append(shorten(trouble.partition("\n")[0], 300))
    elif not report.score:
        notes.append("Every check failed.")
    return Grade(work, max_score, _outcome(report), tuple(notes), report)


def _outcome(report: CheckReport) -> Outcome:
    if report.cause and report.cause is not Cause.HOLLOW:
        return Outcome(report.cause.value)
    raised_everywhere = all(check.crashed and check.status is Status.FAILED for check in report.checks)
    return Outcome.CRASHED if raised_everywhere else Outcome.GRADED
