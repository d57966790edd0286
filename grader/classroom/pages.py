"""Renders each student's feedback page and the class page. Only the class page has a script, for marking."""

import base64
import hashlib
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from ..checks import Status
from ..labs import Lab
from ..translation import ENGLISH, Translation
from .batch import Settings
from .grades import Grade, Outcome
from .identity.submission import Submission
from .marking import sheet
from .marking.gradebook import Gradebook, describe_labs
from .marking.guides import Guide, guide_to
from .marks import Field, format_points

BANDS = ("0", "1–24%", "25–49%", "50–74%", "75–99%", "Full")


@dataclass(frozen=True)
class DaySummary:
    """The figures and lists that the class page shows for one lab."""

    lab: Lab
    grades: list[Grade]
    translation: Translation  # for the question and the marking guide

    @property
    def submitted(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.status is not Outcome.MISSING]

    @property
    def attempted(self) -> list[Grade]:
        """Return the grades whose checks ran. A blank answer is left out, because it fails every check."""
        ran = [grade for grade in self.grades if grade.status is not Outcome.UNREADABLE]
        return [grade for grade in ran if grade.report and not grade.report.hollow]

    @property
    def median(self) -> float:
        return statistics.median(grade.score for grade in self.submitted)

    @property
    def distribution(self) -> list[tuple[str, int]]:
        counts = Counter(1 + 4 * x.score // x.max_score if x.score else 0 for x in self.submitted)
        return [(band, counts[at]) for at, band in enumerate(BANDS)]

    @property
    def failures(self) -> list[tuple[str, list[Grade]]]:
        """Return each check that someone failed, with the grades that failed it. The most failed is first."""
        failing = defaultdict(list)
        for grade in self.attempted:
            for check in grade.report.checks if grade.report else ():
                if check.status is Status.FAILED:
                    failing[check.name].append(grade)
        return sorted(failing.items(), key=lambda each: -len(each[1]))

    @property
    def blank(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.report and grade.report.hollow]

    @property
    def unreadable(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.status is Outcome.UNREADABLE]

    @property
    def markable(self) -> list[Grade]:
        """Return the grades that can have a written mark. Blank written answers come last."""
        grades = (grade for grade in self.grades if grade.is_markable)
        return sorted(grades, key=lambda grade: not grade.work.choice.written)

    @property
    def guide(self) -> Guide:
        return guide_to(self.lab, self.translation)

    @property
    def guide_language(self) -> str | None:
        """Return the guide's language, or None if it is the language of the rest of the page."""
        return None if self.translation.language == ENGLISH else self.translation.language


def pages(
    grades: Sequence[Grade],
    settings: Settings,
    book: Gradebook,
    unmatched: Sequence[Submission],
    translation: Translation,
) -> Iterator[tuple[str, str]]:
    """Yield the path of each page in the results folder, and its HTML."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "anchor": _anchor, "points": format_points, "merged": _merged}
    environment.filters["describe_labs"] = describe_labs
    by_student: dict[str, list[Grade]] = defaultdict(list)
    by_lab: dict[Lab, list[Grade]] = defaultdict(list)
    for grade in grades:
        by_student[grade.work.student].append(grade)
        by_lab[grade.work.lab].append(grade)
    links = _page_names(by_student)
    for student, own in by_student.items():
        yield links[student], environment.get_template("feedback.html").render(student=student, grades=own)
    days = [DaySummary(lab, own, translation) for lab, own in by_lab.items()]
    page = environment.get_template("class.html")
    script = (Path(__file__).with_name("templates") / "marking.js").read_text(encoding="utf-8")
    # The page allows only the script with this hash, so a script in a student's text cannot run.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    marking = {"script": Markup(script), "script_hash": digest, "columns": ",".join(sheet.COLUMNS)}
    about = {"days": days, "students": by_student, "links": links, "settings": settings, "book": book}
    yield "index.html", page.render(**about, **marking, changed=sheet.CHANGED, unmatched=unmatched)


def _merged(grade: Grade) -> dict[str, object]:
    """Return what marking.js needs to know about the mark that has been merged."""
    version, mark = sheet.Version.of(grade), grade.mark
    fields = {
        name: {
            "value": mark.value(field),
            "current": [edit.id for edit in mark.current(field)],
            "edits": {edit.id: edit.value for edit in mark.edits if edit.field is field},
        }
        for name, field in (("points", Field.POINTS), ("comment", Field.COMMENT))
    }
    about = {"student": version.student, "origin": version.origin, "answer": version.answer}
    return {**about, "changed": version.changed, **fields}


def _anchor(lab: Lab) -> str:
    return lab.label.lower().replace(" ", "-")


def _page_names(students: Iterable[str]) -> dict[str, str]:
    """Return a safe file name for each student.

    The names are distinct even if the file system ignores case.
    """
    plain = {name: re.sub(r"[^\w.@-]+", "-", name).strip(".-")[:50] for name in students}
    uses = Counter(name.casefold() for name in plain.values())
    for student, name in plain.items():
        if not name or uses[name.casefold()] > 1:
            plain[student] = f"{name or 'student'}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
    return {student: f"feedback/{name}.html" for student, name in plain.items()}


def _prose(text: str) -> Markup:
    """Escape the text for HTML, and format the parts in backticks as code."""
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup().join(Markup("<code>{}</code>").format(p) if at % 2 else p for at, p in enumerate(parts))
