"""Bytes into text, for every file that a person may have saved: lists, settings, notebooks and rosters."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .core.types import HarnessError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be")))
# What Windows saves, one code page for each script. A few accents cannot tell two Latin ones apart.
LEGACY = ("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5hkscs", "cp932", "cp949")

# A warning that nobody has configured goes to standard error, which is where the user should see it.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    text: str
    assumed: str = ""  # the encoding, if the bytes are not Unicode and so it is a guess

    def notice(self, name: object) -> str:
        """What to tell whoever saved the file, or "" if nothing was guessed."""
        advice = "If it looks wrong, save it as UTF-8."
        return self.assumed and f"{name} is not UTF-8, and was read as {self.assumed}. {advice}"


def readings(data: bytes, legacy: Sequence[str] = LEGACY) -> Iterator[Reading]:
    """The texts that these bytes could be, likeliest first, with plain line ends. There is at least one."""
    import chardet  # a tenth of a second, which most commands need not spend

    for guess in chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        compat_names=False,
        include_encodings=[*_UNICODE, *legacy],
    ):
        encoding = guess["encoding"] or "utf-8"  # it names none for text with many control characters
        text = data.decode(encoding, errors="replace").lstrip("\ufeff")
        text = text.removesuffix("\x1a")  # the end-of-file mark that some Windows tools still append
        yield Reading(plain_line_ends(text), "" if encoding in _UNICODE else encoding)


def read_text(path: Path, most_bytes: int | None = None) -> str:
    """The file's text, whatever its encoding. If that had to be guessed, the user is told."""
    try:
        with path.open("rb") as file:
            data = file.read(None if most_bytes is None else most_bytes + 1)
    except OSError as error:
        raise HarnessError(f"{path} cannot be read: {error.strerror}.") from error
    if most_bytes is not None and len(data) > most_bytes:
        raise HarnessError(f"{path} is larger than {most_bytes:,} bytes, which is the limit for it.")
    reading = next(readings(data))
    warn_once(reading.notice(path))
    return reading.text


@cache  # a command may read one file several times
def warn_once(notice: str) -> None:
    if notice:
        _log.warning(notice)


def pasting_advice(text: str, line: int) -> str:
    """What to do if a parser stopped at this line because of text pasted from a page or a chat, or ""."""
    content = "".join(text.split("\n")[line - 1 : line])
    if content.lstrip().startswith("```"):
        return "That line is a Markdown fence. Delete the lines that start with ```."
    if "\N{NO-BREAK SPACE}" in content:
        return "That line has a no-break space, which looks like a space. Type the line again."
    if "\N{LEFT DOUBLE QUOTATION MARK}" in content:
        return 'That line has curly quotes. Use straight ones (").'
    return ""


def plain_line_ends(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
