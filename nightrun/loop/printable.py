"""Removing control codes from text that a model, a command or a file supplied, before a person sees it."""

import re

_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])?")
# Every control character but the tab and the line feed, and the marks that reverse the rest of a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def without_colour(text: str) -> str:
    """Return the text without its escape sequences, which set colours and titles and move the cursor."""
    return _ESCAPE.sub("", text)


def printable(text: str) -> str:
    """Return the text without anything that a terminal would obey. Tabs and line feeds stay."""
    return _CONTROL.sub("", without_colour(text))


def encodable(text: str) -> str:
    """Return the text with "?" for each half of a character, which no file or request can hold.

    JSON can spell such a half, and Python makes one of each byte in a file's name that is not UTF-8.
    """
    return text.encode(errors="replace").decode()
