"""Text files as editors save them."""

import codecs
import json
from pathlib import Path

from ..core.types import HarnessError


def read_text(path: Path) -> str:
    """The file's text with plain line ends, whatever its encoding."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise HarnessError(f"{path} cannot be read: {error.strerror}.") from error
    try:
        text = content.decode(json.detect_encoding(content))  # any form of Unicode, marked or not
    except UnicodeDecodeError as error:
        text = _legacy(path, content, error)
    # The last is the end-of-file mark that some Windows tools still append.
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").removesuffix("\x1a")


def _legacy(path: Path, content: bytes, error: UnicodeDecodeError) -> str:
    from charset_normalizer import from_bytes

    marked = content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not marked and error.reason != "unexpected end of data":
        # A few accents among plain letters give detection too little to go on, and are mostly Western.
        if b"\x80\x80\x80" not in bytes(min(byte, 0x80) for byte in content):
            return content.decode("cp1252", errors="replace")
        if (guess := from_bytes(content).best()) is not None:
            return str(guess)
    raise HarnessError(f"{path} is torn or is not text (at byte {error.start}). Save it again as UTF-8.")
