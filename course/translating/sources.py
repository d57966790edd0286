"""Lists all the English text that is translated, and the translation file that each section belongs in."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from grader.answers import contract
from grader.classroom.marking.guides import guide_to
from grader.labs import Lab, data_root, every_lab, harness_source
from grader.translation import source_hash, split_markdown

from ..building import lesson_path
from ..building.shown_code import shown_code
from ..mystery.cases import all_cases
from .calls import strings_to_translate

PAGES = ("site/pages/glossary.md", "site/pages/index.md", "site/pages/harness.md", "docs/learners.md")
CONTRACT = "contract"
SHOWN_CODE = "shown code"


@dataclass(frozen=True)
class Source:
    """One section of English."""

    label: str
    text: str

    @property
    def hash(self) -> str:
        return source_hash(self.text)


def english_sources() -> dict[str, list[Source]]:
    """Return the English sections, by the name of their translation file.

    A text that occurs several times is listed only the first time, and has one translation.
    """
    files = {f"pages/{Path(page).name}": _prose(data_root() / page) for page in PAGES}
    files |= {f"{lab.slug}.md": _lab(lab) for lab in every_lab()}
    files["pages/diagram.md"] = _diagram()
    files["pages/navigation.md"] = _navigation()
    files["interface.md"] = _interface()
    seen: set[str] = set()
    return {name: list(_unseen(sources, seen)) for name, sources in files.items()}


def _unseen(sources: Iterable[Source], seen: set[str]) -> Iterator[Source]:
    for source in sources:
        if source.text.strip() and source.hash not in seen:
            seen.add(source.hash)
            yield source


def _prose(page: Path) -> Iterator[Source]:
    """Yield the page's sections of prose. A label is the heading and the section's number under it."""
    heading, number = "top", 0
    for text, is_prose in split_markdown(page.read_text(encoding="utf-8")):
        if is_prose:
            if found := re.match(r"#+ ([^\n{]+)", text):
                heading, number = found[1].strip(), 0
            number += 1
            yield Source(f"{heading}, part {number}", text)


def _lab(lab: Lab) -> Iterator[Source]:
    yield Source("title", lab.title)
    yield Source("hours", lab.hours)
    yield from _numbered("goal", lab.goals)
    yield from _prose(lesson_path(lab))
    yield from _numbered(SHOWN_CODE, shown_code(lab, lesson_path(lab).read_text(encoding="utf-8")))
    yield Source(CONTRACT, contract(lab))
    yield from _numbered("hint", lab.hints)
    for number, question in enumerate(lab.quiz, 1):
        yield Source(f"question {number}", question.question)
        for letter, option in zip("abcdefghij", question.options, strict=False):
            yield Source(f"question {number}, option {letter}", option.text)
            yield Source(f"question {number}, why {letter}", option.why)
    if lab.written_points:
        guide = guide_to(lab)
        yield from _numbered("marking point", guide.points)
        yield Source("model answer", guide.model)
    if not lab.is_challenge and lab.day in all_cases():
        yield from _mystery(lab)


def _mystery(lab: Lab) -> Iterator[Source]:
    yield from _prose(lesson_path(lab).parent / "mysteries" / lesson_path(lab).name)
    case = all_cases()[lab.day]
    yield Source("mystery harness", case.harness)
    for fault in case.faults:
        yield Source(f"mystery {fault.name}, cause", fault.cause)
        yield Source(f"mystery {fault.name}, repair", fault.repair)
        yield Source(f"mystery {fault.name}, explanation", fault.explanation)


def _diagram() -> Iterator[Source]:
    days = tomllib.loads((data_root() / "site" / "harness.toml").read_text(encoding="utf-8"))
    for part in (part for parts in days.values() for part in parts):
        for key in ("name", "does", "default"):
            yield Source(f"{part['name']}, {key}", part.get(key, ""))


def _navigation() -> Iterator[Source]:
    """Yield the texts of site/mkdocs.yml, and the title of each page that is not translated."""
    site = data_root() / "site"
    settings = yaml.load((site / "mkdocs.yml").read_text(encoding="utf-8"), yaml.BaseLoader)
    yield from (Source(key, settings[key]) for key in ("site_description", "copyright"))
    yield from _numbered("theme", [each["toggle"]["name"] for each in settings["theme"]["palette"]])
    yield from _numbered("section", [title for entry in settings["nav"] for title in entry])
    for page in sorted([*data_root().glob("docs/*.md"), *site.glob("pages/*.md")]):
        title = re.search(r"(?m)^# (.+)", page.read_text(encoding="utf-8"))
        if title and page.relative_to(data_root()).as_posix() not in PAGES:
            yield Source(page.name, title[1])


def _interface() -> Iterator[Source]:
    """Yield each literal string that the code, a template or a script passes to `translate`."""
    packages = harness_source().parent
    for folder in (packages / "course", packages / "grader", data_root() / "site"):
        for path in sorted(folder.rglob("*")):
            if {"node_modules", "_data"}.isdisjoint(path.relative_to(folder).parts):
                yield from _numbered(path.name, strings_to_translate(path))


def _numbered(label: str, texts: Iterable[str]) -> list[Source]:
    return [Source(f"{label} {number}", text) for number, text in enumerate(texts, 1)]
