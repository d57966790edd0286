"""File names that are not UTF-8, as in a zip that was made on Windows."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from nightrun.decoding import readings

# Windows writes a zip's names in the console's code page, which in Europe is not the one for documents.
_CODE_PAGES = (
    "cp850",
    "cp852",
    "cp866",
    "cp874",
    "gb18030",
    "big5hkscs",
    "cp932",
    "cp949",
    "cp1252",
    "cp1251",
)
_RAW_BYTE = re.compile(r"[\udc80-\udcff]")


@dataclass(frozen=True)
class Spelling:
    encoding: str | None = None  # the instructor's word, which ends the guessing
    is_student: Callable[[str], object] = lambda name: False  # the right guess spells the roster's names
    assumed: set[str] = field(default_factory=set)

    def decoded(self, names: Sequence[str]) -> list[str]:
        """The names of one folder or archive, in which Python has left what is not UTF-8 as raw bytes."""
        names = [_decode(_bytes(name), "utf-8") for name in names]  # in an ASCII locale it leaves UTF-8 too
        raw = {name: _bytes(name) for name in names if _RAW_BYTE.search(name)}
        if not raw:
            return list(names)
        encoding = self.encoding or self._guess(list(raw.values()))
        return [_decode(raw[name], encoding) if name in raw else name for name in names]

    def _guess(self, paths: list[bytes]) -> str:
        parts = sorted({part for path in paths[:5000] for part in path.split(b"/") if not part.isascii()})
        guesses = [each.assumed for each in readings(b"\n".join(parts), _CODE_PAGES) if each.assumed]
        best = max(
            [*guesses, *_CODE_PAGES],
            key=lambda encoding: sum(bool(self.is_student(_decode(part, encoding))) for part in parts[:50]),
        )
        self.assumed.add(best)
        return best


def printable(name: str) -> str:
    """One spelling for a name, whichever system wrote it. Names that differ still do."""
    escaped = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)
    return unicodedata.normalize("NFC", escaped)


def _bytes(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def _decode(name: bytes, encoding: str) -> str:
    try:
        return name.decode(encoding)
    except UnicodeError:
        return name.decode(errors="surrogateescape")
