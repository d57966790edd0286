"""Builds a grade for each student and day, from the submission and the results of its checks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ..checks import CheckReport, Status, list_checks
from ..labs import Lab
from ..problems import Cause, shorten
from .batch import Answer
from .choosing import LATE, MAX_OTHERS, Choice
from .marks import Edit, Field, Mark, Marks, fingerprint, origin_of


class Outcome(StrEnum):
    GRADED = "graded"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    TIMEOUT = "timeout"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Work:
    """What one student submitted for one day."""

    student: str
    lab: Lab
    choice: Choice
    notes: tuple[str, ...] = ()  # notes about the student, such as "Not on the roster."
    origins: tuple[str, ...] = ()  # the hashes of the submissions' names in the download

    @property
    def origin(self) -> str:
        return self.origins[0] if self.origins else origin_of(self.student)

    def answers(self) -> list[Answer]:
        """Return the attempt to grade, followed by the other attempts whose points appear in the note."""
        found = [self.choice.graded, *self.choice.others[:MAX_OTHERS]] if self.choice.graded else []
        return [Answer(self.lab, each.attempt.source) for each in found]


class Owners:
    """Finds the student that each mark belongs to.

    A mark moves with its submission if that submission is matched to another student.
    """

    def __init__(self, works: Iterable[Work]) -> None:
        works = list(works)
        self.students = {work.student for work in works}
        self.works = {(work.student, work.lab.day): work for work in works if work.lab.written_points}
        self._authors: dict[tuple[int, str], set[str]] = defaultdict(set)
        self._holders: dict[tuple[int, str], dict[str, str]] = defaultdict(dict)
        for (student, day), work in self.works.items():
            answer = fingerprint(work.choice.written)
            self._authors[day, answer].add(student)
            for origin in work.origins if answer or work.choice.graded else ():
                self._holders[day, origin][student] = answer

    def authors(self, day: int, answer: str) -> set[str]:
        """Return the students whose written answer has this fingerprint."""
        return self._authors.get((day, answer), set())

    def holders(self, day: int, origin: str) -> dict[str, str]:
        """Return the students who have this submission, each with the fingerprint of their written answer."""
        return self._holders.get((day, origin), {})

    def of(self, student: str, day: int, origin: str, answers: Collection[str]) -> list[str]:
        """Return the students who now have the submission that was marked under the name `student`."""
        work = self.works.get((student, day))
        holders = [each for each, answer in self.holders(day, origin).items() if answer in answers]
        # Each group member already has a mark. A member who leaves must not add a mark to the others.
        if not holders or (work and (origin in work.origins or len(holders) > 1)):
            return [student]
        return sorted(holders)

    def marks(self, edits: Sequence[Edit]) -> Marks:
        """Group the edits into one mark for each student and day."""
        answers = defaultdict(set)
        for edit in edits:
            answers[edit.student, edit.day, edit.origin].add(edit.answer)
        own = defaultdict(list)
        for edit in edits:
            marked = edit.student, edit.day, edit.origin
            for student in self.of(*marked, answers[marked]):
                own[student, edit.day].append(edit)
        return {whose: Mark(tuple(each)) for whose, each in own.items()}


@dataclass(frozen=True)
class Grade:
    work: Work
    max_score: int
    status: Outcome
    notes: tuple[str, ...]
    report: CheckReport | None = None
    mark: Mark = field(default_factory=Mark)  # the mark for the written answer

    @property
    def score(self) -> int:
        """Return the points from the checks, without the written mark."""
        return self.report.score if self.report else 0

    @property
    def written_score(self) -> float | None:
        return self.mark.points

    @property
    def total(self) -> float:
        return self.score + (self.written_score or 0)

    @property
    def max_total(self) -> int:
        return self.max_score + self.work.lab.written_points

    @property
    def is_absent(self) -> bool:
        return self.status is Outcome.MISSING and not self.work.choice.written

    @property
    def is_markable(self) -> bool:
        return bool(self.work.lab.written_points and (self.mark.edits or not self.is_absent))

    @property
    def awaits_marking(self) -> bool:
        return bool(self.work.choice.written) and self.written_score is None

    @property
    def changed(self) -> bool:
        """Return whether the written answer has changed since it was marked."""
        if self.is_absent or self.mark.points is None:
            return False
        return not self.mark.is_for(fingerprint(self.work.choice.written))

    @property
    def is_late(self) -> bool:
        return any(note.startswith(LATE.rstrip(".")) for note in self.notes)


def grade_all(works: Sequence[Work], reports: Mapping[Answer, CheckReport]) -> list[Grade]:
    points = {lab: sum(check.points for check in list_checks(lab)) for lab in {work.lab for work in works}}
    return [_grade(work, points[work.lab], [reports[each] for each in work.answers()]) for work in works]


def with_marks(grades: Sequence[Grade], marks: Marks) -> list[Grade]:
    """Return the grades with their written marks, and with notes about changed or conflicting marks."""
    marked = []
    for grade in grades:
        work = grade.work
        if work.lab.written_points:
            grade = replace(grade, mark=marks.get((work.student, work.lab.day), Mark()))
        if grade.changed:
            grade = replace(
                grade, notes=(*grade.notes, "The written answer has changed since it was marked.")
            )
        if grade.mark.has_conflict(Field.POINTS):
            note = "Two submissions have different marks, so the written answer must be marked again."
            grade = replace(grade, notes=(*grade.notes, note))
        marked.append(grade)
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
        notes.append(f"Found {count} different attempts. Graded {choice.graded.where}; {'; '.join(scores)}.")
    crashes = [check.message for check in report.checks if check.crashed]
    if report.hollow:
        notes.append(f"Not attempted: `{work.lab.function}` still has the starter's code.")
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
