"""Adds a translation of the source code that a lesson shows. docs/authors.md describes the marker."""

import re
from collections.abc import Iterator

from grader.labs import Lab
from grader.translation import Translation, source_hash
from nightrun.core.types import HarnessError

from ..definitions import source_of

_MARKER = re.compile(r"^<!-- shows: (?P<file>\S+) (?P<names>.+) -->\n", re.MULTILINE)


def shown_code(lab: Lab, lesson: str) -> Iterator[str]:
    """Yield the source code that each of the lesson's markers names."""
    return (_code(lab, marker) for marker in _MARKER.finditer(lesson))


def with_translated_code(lab: Lab, lesson: str, translation: Translation) -> str:
    """Return the lesson with each marker replaced by the translation of its code, or by nothing."""

    def translated(marker: re.Match[str]) -> str:
        text = translation.sections.get(source_hash(_code(lab, marker)))
        return f"{text}\n\n" if text else ""

    return _MARKER.sub(translated, lesson)


def _code(lab: Lab, marker: re.Match[str]) -> str:
    path = lab.folder / "harness" / marker["file"]
    try:
        return source_of(path.read_text(encoding="utf-8"), path.name, marker["names"].split())
    except (OSError, LookupError) as error:
        raise HarnessError(f"Correct `{marker[0].strip()}` in the {lab.label} lesson. {error}") from error
