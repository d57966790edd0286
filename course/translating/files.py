"""Compares a language's files with the English, and adds the sections that they need."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.translation import Section, read_sections, source_hash

from .sources import CONTRACT, SHOWN_CODE, Source

# The parts of a section that other code depends on, so a translation must have the same ones.
_KEPT_PARTS = {
    "heading": r"(?m)^#{1,6} ",
    "code block": r"(?m)^ *(?:```|~~~)\w*",
    "link to": r"(?<=\]\()[^()]+(?=\))",
    "placeholder": r"\{\{.*?\}\}|\{%.*?%\}|\{\w+\}|\{ \..*? \}",
    "double blank line": r"\n\n\n",  # it starts a new cell in a notebook
}


def updated_files(folder: Path, sources: Mapping[str, Sequence[Source]]) -> dict[Path, str]:
    """Return the text that each of the language's files should have.

    Each missing section is added in English, and marked as still to translate. No translation is removed.
    """
    written = _read(folder)
    current = {source.hash for each in sources.values() for source in each}
    kept = {each.source: each for sections in written.values() for each in sections if _has_work(each)}
    files = {}
    for name in {*sources, *written}:
        outdated = [each for each in written.get(name, []) if _has_work(each) and each.source not in current]
        sections = []
        for source in sources.get(name, ()):
            english = Section(source.label, source.hash, source.text, is_translated=False)
            sections.append(replace(kept.get(source.hash, english), label=source.label))
            sections += [each for each in outdated if each.label == source.label]
            outdated = [each for each in outdated if each.label != source.label]
        files[folder / name] = "\n".join(each.written() for each in (*sections, *outdated))
    return files


def problems(folder: Path, sources: Mapping[str, Sequence[Source]]) -> Iterator[str]:
    """Report each section that is not translated, is out of date, or differs in form from its English."""
    written = _read(folder)
    english = {source.hash: source for each in sources.values() for source in each}
    translated = {each.source for sections in written.values() for each in sections if each.is_translated}
    for name in sorted({*sources, *written}):
        where = f"translations/{folder.name}/{name}"
        missing = [source.label for source in sources.get(name, ()) if source.hash not in translated]
        for section in (each for each in written.get(name, []) if each.is_translated):
            if section.source in english:
                for difference in _differences(english[section.source], section.text):
                    yield f'{where}, "{section.label}": {difference}.'
            elif section.label in missing:
                missing.remove(section.label)
                yield f'{where}, "{section.label}": its English has changed.'
            else:
                yield f'{where}, "{section.label}": its English has changed or been removed.'
        for label in missing:
            yield f'{where}, "{label}": it is not translated.'


def _has_work(section: Section) -> bool:
    """Return whether a translator has written in the section, even if it is still marked as to do."""
    return section.is_translated or (bool(section.text) and source_hash(section.text) != section.source)


def _differences(source: Source, translation: str) -> Iterator[str]:
    if source.label.startswith((CONTRACT, SHOWN_CODE)):  # only the translation of these is Markdown
        return
    for kind, pattern in _KEPT_PARTS.items():
        english, translated = (Counter(re.findall(pattern, text)) for text in (source.text, translation))
        for part in english - translated:
            yield f"the translation is missing the {kind} {part.strip()}".rstrip()
        for part in translated - english:
            yield f"the translation has an extra {kind} {part.strip()}".rstrip()


def _read(folder: Path) -> dict[str, list[Section]]:
    return {file.relative_to(folder).as_posix(): read_sections(file) for file in sorted(folder.rglob("*.md"))}
