"""Remove control codes from text that a model, a command or a file supplied, before the user sees it."""

import re

_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])?")
# Every control character except tab and line feed, and the marks that reverse the rest of a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def without_colour(text: str) -> str:
    """Return the text without its escape sequences, which set colours and titles and move the cursor."""
    return _ESCAPE.sub("", text)


def printable(text: str) -> str:
    """Return the text without anything that a terminal would obey. Tabs and line feeds stay."""
    return _CONTROL.sub("", without_colour(text))


def encodable(text: str) -> str:
    """Replace each lone surrogate with "?", because it cannot be encoded in a file or a request.

    JSON can contain lone surrogates. Python also makes one for each byte of a file name that is not UTF-8.
    """
    return text.encode(errors="replace").decode()
