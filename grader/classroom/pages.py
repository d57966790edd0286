"""The feedback page of each student, and the class page. Only the second has a script, for marking."""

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
from .batch import Settings
from .grades import Grade, Outcome
from .identity.hand_in import HandIn
from .marking import sheet
from .marking.gradebook import Gradebook
from .marking.guides import Guide, guide_to
from .marks import Field, figure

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
        ran = [grade for grade in self.grades if grade.status is not Outcome.UNREADABLE]
        return [grade for grade in ran if grade.report and not grade.report.hollow]

    @property
    def median(self) -> float:
        return statistics.median(grade.score for grade in self.handed_in)

    @property
    def distribution(self) -> list[tuple[str, int]]:
        counts = Counter(grade.score and 1 + 4 * grade.score // grade.max_score for grade in self.handed_in)
        return [(band, counts[at]) for at, band in enumerate(BANDS)]

    @property
    def failures(self) -> list[tuple[str, list[Grade]]]:
        """Every check that somebody failed, with those who did. The most failed comes first."""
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
        """Those with nothing to read come last."""
        grades = (grade for grade in self.grades if grade.is_markable)
        return sorted(grades, key=lambda grade: not grade.work.choice.written)

    @property
    def guide(self) -> Guide:
        return guide_to(self.lab)


def pages(
    grades: Sequence[Grade], settings: Settings, book: Gradebook, unmatched: Sequence[HandIn]
) -> Iterator[tuple[str, str]]:
    """Each page, with its path in the output folder."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "anchor": _anchor, "figure": figure, "merged": _merged}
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
    script = (Path(__file__).with_name("templates") / "marking.js").read_text(encoding="utf-8")
    # The page allows the one script that has this hash, so nothing in a student's text could ever run.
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
