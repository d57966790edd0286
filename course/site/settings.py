"""Reads the site's own TOML files, and the site's part of each language.toml."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter

from grader.labs import data_root
from grader.translation import ENGLISH, translations_folder
from nightrun.core.types import HarnessError

SOURCES = data_root() / "site"

T = TypeVar("T")


class LanguageSettings(BaseModel):
    """Holds the table `[site]` of a language.toml. docs/site.md describes its keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    fonts: list[str] = []
    line_height: float | None = None
    italics: bool = True
    search_separator: str = ""


class _LanguageFile(BaseModel):
    site: LanguageSettings = LanguageSettings()


def language_settings(language: str) -> LanguageSettings:
    """Return the site's settings for the language with this code."""
    if language == ENGLISH:
        return LanguageSettings()
    return read_toml(translations_folder() / language / "language.toml", _LanguageFile).site


def read_toml(path: Path, shape: type[T]) -> T:
    """Read a TOML file, and check that its content has the type `shape`."""
    try:
        return TypeAdapter(shape).validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValueError as error:
        raise HarnessError(
            f"Cannot read {path}: {error}\nSee the comment at its top for the format."
        ) from error
