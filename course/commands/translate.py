"""`course translate`."""

from typing import Annotated

import typer

from grader.translation import ENGLISH, languages, translations_folder
from grader.writing import write_atomically
from nightrun.core.types import HarnessError

from ..store.files import read_if_present
from ..translating.files import problems, updated_files
from ..translating.sources import english_sources
from ..verify import in_checkout
from .terminal import count, out


def command(
    language: Annotated[str, typer.Argument(metavar="LANG", help="The language's code, such as `zh`.")],
) -> None:
    """Add each new or changed section of English to a language's files, and list what is left to do.

    No translated text is removed. The exit code is 1 while anything is left to do.
    """
    if not in_checkout():
        raise HarnessError(
            "`course translate` writes the course's own files, so it works only in a git clone."
        )
    if language == ENGLISH:
        raise HarnessError("English is the source language. Name another language, such as zh.")
    if language not in languages():
        raise HarnessError(
            f"The course has no language {language!r}. To add it, create "
            f"translations/{language}/language.toml "
            'with the name of the language, such as name = "Deutsch".'
        )
    folder, sources = translations_folder() / language, english_sources()
    for path, text in sorted(updated_files(folder, sources).items()):
        if (read_if_present(path) or b"") != text.encode():
            write_atomically(path, text.encode())
            out.print(f"Wrote translations/{language}/{path.relative_to(folder)}")
    remaining = list(problems(folder, sources))
    for problem in remaining:
        out.print(problem)
    out.print(f"Found {count(len(remaining), 'problem')}.")
    raise typer.Exit(1 if remaining else 0)
