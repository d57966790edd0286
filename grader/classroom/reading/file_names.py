"""Decodes file names that are not UTF-8, such as those in a zip file that was made on Windows."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from nightrun.decoding import readings

# Windows writes zip names in the console's code page. In Europe, documents use a different code page.
_CODE_PAGES = ("cp850", "cp866", "cp874", "gb18030", "big5hkscs", "cp932", "cp949")
_RAW_BYTE = re.compile(r"[\udc80-\udcff]")


@dataclass(frozen=True)
class NameDecoder:
    encoding: str | None = None  # from --encoding
    assumed: set[str] = field(default_factory=set)  # the encodings that had to be guessed

    def decoded(self, names: Sequence[str]) -> list[str]:
        """Decode the names in one folder or archive.

        Python has left the names that are not UTF-8 as raw bytes.
        """
        # In an ASCII locale, Python leaves UTF-8 as raw bytes too.
        names = [name if name.isascii() else _decode(name, "utf-8") for name in names]
        if not (raw := [name for name in names if _RAW_BYTE.search(name)]):
            return names
        encoding = self.encoding
        if encoding is None:
            sample = "\n".join(raw[:1000]).encode(errors="surrogateescape")
            encoding = next(readings(sample, _CODE_PAGES)).assumed or "cp437"  # the zip format's default
            self.assumed.add(encoding)
        return [_decode(name, encoding) if _RAW_BYTE.search(name) else name for name in names]


def printable(name: str) -> str:
    """Escape control characters and normalise Unicode in a name. Different names stay different."""
    escaped = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)
    return unicodedata.normalize("NFC", escaped)


def _decode(name: str, encoding: str) -> str:
    data = name.encode(errors="surrogateescape")
    try:
        return data.decode(encoding)
    except UnicodeError:
        return data.decode(errors="surrogateescape")
