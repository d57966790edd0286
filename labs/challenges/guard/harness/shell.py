"""Cuts a command line into words, for the part of bash that this challenge uses. It runs nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

UNKNOWN = "<?>"  # stands for the output of `$(...)`, which exists only once the command runs

_INNER = r"\$\((?:[^()]|\([^()]*\))*\)"
_OPERATOR = r"&&|\|\||2>&1|2?>>?|[;|()<\n]"
_PIECE = rf"""'[^']*'|"(?:{_INNER}|[^"])*"|{_INNER}|[^\s'";|&()<>]"""
_TOKEN = re.compile(rf"[ \t]+|#.*|(?P<operator>{_OPERATOR})|(?P<word>(?:{_PIECE})+)|(?P<bad>.)")
_QUOTED = re.compile(rf"""'([^']*)'|"((?:{_INNER}|[^"])*)"|((?:{_INNER}|[^'"])+)""")
_EXPANSION = re.compile(rf"({_INNER})|\$(\w+)|\$\{{(\w+)\}}")


@dataclass(frozen=True)
class Word:
    typed: str  # as it stands in the line
    text: str  # as the program gets it: without quotes, with `~` and variables filled in
    operator: bool = False  # one of  &&  ||  ;  |  (  )  <  >  >>  2>  2>>  2>&1  or a line break
    inner: tuple[str, ...] = ()  # the command line inside each `$(...)`, which leaves UNKNOWN in `text`


def split(line: str, variables: Mapping[str, str]) -> list[Word]:
    """The words and operators of `line`, without comments. Raises ValueError on what it cannot read."""
    words = []
    for token in _TOKEN.finditer(line):
        if token["bad"]:
            raise ValueError(f"Cannot read {token['bad']!r} at character {token.start() + 1} of {line!r}.")
        if token["operator"]:
            words.append(Word(token[0], token[0], operator=True))
        elif token["word"]:
            words.append(_expand(token[0], variables))
    return words


def _expand(typed: str, variables: Mapping[str, str]) -> Word:
    inner = []

    def fill(found: re.Match[str]) -> str:
        if found[1]:
            inner.append(found[1][2:-1])
            return UNKNOWN
        return variables.get(found[2] or found[3], "")

    pieces = _QUOTED.findall(re.sub(r"^~(?=/|$)", "${HOME}", typed))
    text = "".join(literal or _EXPANSION.sub(fill, double or bare) for literal, double, bare in pieces)
    return Word(typed, text, inner=tuple(inner))
