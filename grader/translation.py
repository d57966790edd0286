"""Looks up the translations of the course's teaching text, which are kept in `translations/LANGUAGE/`.

A translation file is a series of sections. Each starts with a marker, `<!-- LABEL: HASH -->`, where the hash
identifies the English text. So a section whose English has changed is no longer found, and the reader gets
the new English in place of an outdated translation. docs/authors.md describes how to translate.
"""

import hashlib
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from nightrun.core.types import HarnessError

from .labs import Lab, Option, Question, data_root

ENGLISH = "en"
TO_DO = ", to translate"

_MARKER = re.compile(rf"^<!-- (.+): ([0-9a-f]{{10}})({TO_DO})? -->[ \t]*$", re.MULTILINE)
_MARKDOWN_PART = re.compile(
    r"(?P<fixed>^```python\b.*?^```$|^<!--[^\n]*-->$)"  # a code cell, or a marker such as `only:`
    r"|^(?P<fence>```|~~~).*?^(?P=fence)$"  # matched so that a comment in it is not taken for a heading
    r"|(?P<heading>^\#{1,6} )",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Section:
    """One section of a translation file."""

    label: str  # says where the English is, such as "hint 2". Only people and messages use it
    source: str  # the hash of the English text
    text: str
    is_translated: bool = True  # False while `text` is still the English

    def written(self) -> str:
        return f"<!-- {self.label}: {self.source}{'' if self.is_translated else TO_DO} -->\n{self.text}\n"


@dataclass(frozen=True)
class Translation:
    """All the text of one language. Each method returns the English where it has no translation."""

    language: str
    sections: Mapping[str, str]  # by the hash of the English text

    def translate(self, english: str) -> str:
        """Return the translation of one section.

        `course translate` finds the calls that have a literal string, in Python, Jinja and JavaScript.
        """
        return self.sections.get(source_hash(english), english)

    def markdown(self, english: str) -> str:
        """Return a page or a lesson with its prose translated. Its code cells and markers do not change."""
        parts = split_markdown(english)
        return "".join(self.translate(text) if is_prose else text for text, is_prose in parts)

    def lab(self, lab: Lab) -> Lab:
        """Return the lab with its title, goals, hints and quiz translated."""
        translate = self.translate
        quiz = (
            Question(
                translate(each.question),
                tuple(Option(translate(one.text), one.correct, translate(one.why)) for one in each.options),
            )
            for each in lab.quiz
        )
        return replace(
            lab,
            title=translate(lab.title),
            hours=translate(lab.hours),
            goals=tuple(map(translate, lab.goals)),
            hints=tuple(map(translate, lab.hints)),
            quiz=tuple(quiz),
        )


UNTRANSLATED = Translation(ENGLISH, {})


def written_placeholder(translation: Translation = UNTRANSLATED) -> str:
    """Return the text that the cell for the written answer starts with."""
    # It is recognised in stored notebooks, so neither the English nor a released translation may change.
    return translation.translate("*Double-click here, and replace this line with your answer.*")


def written_placeholders() -> set[str]:
    """Return the written answer's placeholder in every language."""
    return {written_placeholder(load_translation(language)) for language in languages()}


def translations_folder() -> Path:
    return data_root() / "translations"


def languages() -> dict[str, str]:
    """Return each language's name by its code, with English first."""
    files = sorted(translations_folder().glob("*/language.toml"))
    return {ENGLISH: "English"} | {file.parent.name: _language_name(file) for file in files}


@cache
def load_translation(language: str = ENGLISH) -> Translation:
    """Read the translation for a code such as `zh`. Raises HarnessError if the course does not have it."""
    if language not in (known := languages()):
        choices = ", ".join(f"{code} ({name})" for code, name in known.items())
        raise HarnessError(f"The course has no language {language!r}. Choose one of: {choices}.")
    files = sorted((translations_folder() / language).rglob("*.md"))
    sections = (section for file in files for section in read_sections(file))
    return Translation(language, {each.source: each.text for each in sections if each.is_translated})


def read_sections(file: Path) -> list[Section]:
    """Return the sections of a translation file, in order."""
    try:
        before, *parts = _MARKER.split(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise HarnessError(f"{file} is not UTF-8, at byte {error.start}. Save it as UTF-8.") from error
    if before.strip():
        raise HarnessError(f"{file} has text before its first marker. Move that text into a section.")
    rows = zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True)
    return [
        Section(label, source, text.strip(), bool(text.strip()) and not to_do)
        for label, source, to_do, text in rows
    ]


def source_hash(english: str) -> str:
    """Return the hash that identifies an English text. Moving its line breaks does not change the hash."""
    return hashlib.sha256(" ".join(english.split()).encode()).hexdigest()[:10]


def split_markdown(markdown: str) -> Iterator[tuple[str, bool]]:
    """Yield the consecutive parts of a page, each with True if it is a section of prose.

    A section ends at a heading, a code cell or a marker. The blank lines around it are separate parts.
    """
    start = 0
    for part in _MARKDOWN_PART.finditer(markdown):
        if part["fixed"] or part["heading"]:
            yield from _prose_and_blanks(markdown[start : part.start()])
            start = part.start()
        if part["fixed"]:
            yield part[0], False
            start = part.end()
    yield from _prose_and_blanks(markdown[start:])


def _prose_and_blanks(text: str) -> list[tuple[str, bool]]:
    if not text.strip():
        return [(text, False)]
    before, prose, after = text.partition(text.strip())
    return [(before, False), (prose, True), (after, False)]


def _language_name(file: Path) -> str:
    try:
        return str(tomllib.loads(file.read_text(encoding="utf-8-sig"))["name"])
    except (ValueError, KeyError) as error:
        raise HarnessError(f'{file} must be UTF-8, with a line such as name = "Deutsch".') from error
