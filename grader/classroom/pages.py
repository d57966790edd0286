"""The feedback page of each student, and the class page. They are plain files with no script."""

import hashlib
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import jinja2
from markupsafe import Markup

from ..checks import Status
from ..labs import Lab
from .batch import Settings
from .grades import Grade, Outcome

BANDS = ("0", "1–24%", "25–49%", "50–74%", "75–99%", "Full")


@dataclass(frozen=True)
class DaySummary:
    lab: Lab
    grades: list[Grade]

    @property
    def handed_in(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.status is not Outcome.MISSING]

    @property
    def attempted(self) -> list[Grade]:
        """Those whose checks ran. A blank fails every check, and says nothing about any."""
        ran = [grade for grade in self.grades if grade.status is Outcome.GRADED]
        return [grade for grade in ran if grade.report and not grade.report.hollow]

    @property
    def median(self) -> float:
        return statistics.median(grade.score for grade in self.handed_in)

    @property
    def distribution(self) -> list[tuple[str, int]]:
        counts = Counter(grade.score and 1 + 4 * grade.score // grade.max_score for grade in self.handed_in)
        return [(band, counts[at]) for at, band in enumerate(BANDS)]

    @property
    def most_failed(self) -> list[tuple[str, int]]:
        checks = (check for grade in self.attempted if grade.report for check in grade.report.checks)
        return Counter(check.name for check in checks if check.status is Status.FAILED).most_common(6)


def pages(grades: Sequence[Grade], settings: Settings) -> Iterator[tuple[str, str]]:
    """Each page, with its path in the output folder."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    by_student: dict[str, list[Grade]] = defaultdict(list)
    by_lab: dict[Lab, list[Grade]] = defaultdict(list)
    for grade in grades:
        by_student[grade.work.student].append(grade)
        by_lab[grade.work.lab].append(grade)
    links = _page_names(by_student)
    for student, own in by_student.items():
        yield links[student], environment.get_template("feedback.html").render(student=student, grades=own)
    days = [DaySummary(lab, own) for lab, own in by_lab.items()]
    page = environment.get_template("class.html")
    yield "index.html", page.render(days=days, students=by_student, links=links, settings=settings)


def _page_names(students: Iterable[str]) -> dict[str, str]:
    """A safe file name for each, distinct also on a disk that ignores case."""
    plain = {name: re.sub(r"[^\w.@-]+", "-", name).strip(".-")[:50] for name in students}
    uses = Counter(name.casefold() for name in plain.values())
    for student, name in plain.items():
        if not name or uses[name.casefold()] > 1:
            plain[student] = f"{name or 'student'}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
    return {student: f"feedback/{name}.html" for student, name in plain.items()}


def _prose(text: str) -> Markup:
    """Escaped text in which backticks mark code."""
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup().join(Markup("<code>{}</code>").format(p) if at % 2 else p for at, p in enumerate(parts))
