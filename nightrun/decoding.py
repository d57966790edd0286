"""Decode the files that a user may have saved in any encoding: lists, settings, notebooks and rosters."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .core.types import HarnessError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be")))
# The code pages that Windows uses, one for each writing system. Only one Latin code page is listed,
# because a text with a few accents is not enough to choose between two of them.
LEGACY = ("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5hkscs", "cp932", "cp949")

# When logging is not configured, a warning goes to standard error, where the user will see it.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    text: str
    assumed: str = ""  # the guessed encoding, or "" if the bytes are Unicode

    def notice(self, name: object) -> str:
        """Return a warning for the user if the encoding was guessed, and "" otherwise."""
        if not self.assumed:
            return ""
        advice = "If it looks wrong, save it as UTF-8."
        return f"{name} is not UTF-8, and was read as {self.assumed}. {advice}"


def readings(data: bytes, legacy: Sequence[str] = LEGACY) -> Iterator[Reading]:
    """Yield at least one possible decoding of the bytes, the most likely first, with Unix line endings."""
    import chardet  # imported here because it takes 0.1 s, and most commands do not need it

    for guess in chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        compat_names=False,
        include_encodings=[*_UNICODE, *legacy],
    ):
        encoding = guess["encoding"] or "utf-8"  # None for text with many control characters
        text = data.decode(encoding, errors="replace").lstrip("\ufeff")
        text = text.removesuffix("\x1a")  # the end-of-file mark that some Windows tools still append
        yield Reading(plain_line_ends(text), "" if encoding in _UNICODE else encoding)


def read_text(path: Path, most_bytes: int | None = None) -> str:
    """Return the file's text, in any encoding. Warn the user if the encoding had to be guessed."""
    try:
        with path.open("rb") as file:
            data = file.read(None if most_bytes is None else most_bytes + 1)
    except OSError as error:
        raise HarnessError(f"{path} cannot be read: {error.strerror}.") from error
    if most_bytes is not None and len(data) > most_bytes:
        raise HarnessError(f"{path} is larger than {most_bytes:,} bytes, which is the limit for this file.")
    reading = next(readings(data))
    warn_once(reading.notice(path))
    return reading.text


@cache  # a command may read one file several times
def warn_once(notice: str) -> None:
    if notice:
        _log.warning(notice)


def pasting_advice(text: str, line: int) -> str:
    """Return advice if a parser failed at this line because of text pasted from a page or chat, else ""."""
    content = "".join(text.split("\n")[line - 1 : line])
    if content.lstrip().startswith("```"):
        return "That line is a Markdown fence. Delete the lines that start with ```."
    if "\N{NO-BREAK SPACE}" in content:
        return "That line has a no-break space, which looks like a space. Type the line again."
    if "\N{LEFT DOUBLE QUOTATION MARK}" in content:
        return 'That line has curly quotes. Use straight quotes (").'
    return ""


def plain_line_ends(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
