"""Splits a command line into words, for the part of bash that this challenge uses. It runs nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

UNKNOWN = "<?>"  # replaces the output of `$(...)`, which is known only when the command runs

_INNER = r"\$\((?:[^()]|\([^()]*\))*\)"
_OPERATOR = r"&&|\|\||2>&1|2?>>?(?![|(])|<(?![<>(])|[;|()\n]"
_PIECE = rf"""'[^']*'|"(?:{_INNER}|[^"])*"|{_INNER}|[^\s'";|&()<>]"""
_TOKEN = re.compile(rf"[ \t]+|#.*|(?P<operator>{_OPERATOR})|(?P<word>(?:{_PIECE})+)|(?P<bad>.)")
_QUOTED = re.compile(rf"""'([^']*)'|"((?:{_INNER}|[^"])*)"|((?:{_INNER}|[^'"])+)""")
_EXPANSION = re.compile(rf"({_INNER})|\$(\w+)|\$\{{(\w+)\}}")
_BRACES = re.compile(r"(?<!\$)\{([^{}]*,[^{}]*)\}")
_UNREADABLE = re.compile(r"`|\$\{(?!\w+\})|\\([$\\]|\Z)")  # inside double quotes, and outside them
_UNREADABLE_BARE = re.compile(r"\\|\{[^{}]*\.\.\w+\}|\$\Z")


@dataclass(frozen=True)
class Word:
    typed: str  # as it is written in the line
    text: str  # as the program receives it: without quotes, and with `~` and variables expanded
    operator: bool = False  # one of  &&  ||  ;  |  (  )  <  >  >>  2>  2>>  2>&1  or a line break
    inner: tuple[str, ...] = ()  # the command line inside each `$(...)`. In `text`, UNKNOWN replaces it
    pattern: bool = False  # it has a * ? or [ outside quotes, so the shell may replace it with file names


def split(line: str, variables: Mapping[str, str]) -> list[Word]:
    """Return the words and operators of `line`, without comments. A word such as `a{b,c}` becomes two words.

    Raises ValueError for any other bash syntax, such as `&`, `<<`, backticks or a backslash outside quotes.
    """
    words = []
    for token in _TOKEN.finditer(line):
        if token["bad"]:
            raise ValueError(f"Cannot read {token['bad']!r} at character {token.start() + 1} of {line!r}.")
        if token["operator"]:
            words.append(Word(token[0], token[0], operator=True))
        elif token["word"]:
            words += [replace(_expand(each, variables), typed=token[0]) for each in _braces(token[0])]
    return words


def _braces(typed: str) -> list[str]:
    """Expand `a{b,c}` to `ab` and `ac`, except inside quotes or `$(...)`."""
    found = _BRACES.search(
        re.sub(rf"""'[^']*'|"[^"]*"|{_INNER}""", lambda quoted: "_" * len(quoted[0]), typed)
    )
    if not found:
        return [typed]
    start, end = found.span()
    words = []
    at = start + 1
    for choice in found[1].split(","):
        words += _braces(typed[:start] + typed[at : at + len(choice)] + typed[end:])
        at += len(choice) + 1
    return words


def _expand(typed: str, variables: Mapping[str, str]) -> Word:
    inner = []

    def fill(found: re.Match[str]) -> str:
        if found[1]:
            inner.append(found[1][2:-1])
            return UNKNOWN
        return variables.get(found[2] or found[3], "")

    pieces = _QUOTED.findall(re.sub(r"^~(?=/|$)", "${HOME}", typed))
    outside_inner = [(re.sub(_INNER, "", double), re.sub(_INNER, "", bare)) for _, double, bare in pieces]
    for double, bare in outside_inner:
        if _UNREADABLE.search(double + bare) or _UNREADABLE_BARE.search(bare) or re.match("~[^/]", typed):
            raise ValueError(f"Cannot read the word {typed!r}.")
    pattern = any(set("*?[") & set(bare) for _, bare in outside_inner)
    text = "".join(literal or _EXPANSION.sub(fill, double or bare) for literal, double, bare in pieces)
    return Word(typed, text, inner=tuple(inner), pattern=pattern)
