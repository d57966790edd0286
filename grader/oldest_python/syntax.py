"""Finds syntax that the running Python accepts but the oldest supported Python does not."""

import ast
import io
import itertools
import sys
import tokenize
from collections.abc import Iterator, Sequence

from . import VERSION


def first_newer_syntax(source: str) -> tuple[int, str] | None:
    """Return the first line that is too new and the reason, or None.

    The source must be valid in the running Python.
    """
    if sys.version_info[:2] == VERSION:
        return None
    tokens = list(tokenize.generate_tokens(io.StringIO(source, newline=None).readline))
    found = [*_in_f_strings(tokens), *_in_tree(ast.parse(source))]
    try:
        ast.parse(source, feature_version=VERSION)
    except SyntaxError as error:
        found.append((error.lineno or 1, error.msg))
    return min(found, default=None)


def _in_f_strings(tokens: Sequence[tokenize.TokenInfo]) -> Iterator[tuple[int, str]]:
    """Yield the f-string syntax that only Python 3.12 and later allow.

    `feature_version` does not detect it.
    """
    quotes: list[str] = []  # the quotes of the open f-strings, outermost first
    for at, (previous, token) in enumerate(itertools.pairwise([tokens[0], *tokens])):
        kind, line = tokenize.tok_name[token.type], token.start[0]
        # The text of an f-string, and its closing quote, lie outside its own braces.
        around = quotes[:-1] if kind in ("FSTRING_MIDDLE", "FSTRING_END") else quotes
        if around:
            continued = line > previous.end[0] and not previous.string.endswith("\n")
            if any(quote in token.string for quote in around):
                yield line, "The braces of an f-string cannot contain the kind of quote that encloses it"
            elif "\\" in token.string or continued:
                yield line, "An f-string cannot have a backslash between its braces"
            elif kind == "COMMENT":
                yield line, "An f-string cannot have a comment between its braces"
            elif "\n" in token.string and any(len(quote) == 1 for quote in around):
                yield line, "An f-string needs triple quotes to continue on another line"
            elif previous[:2] == (tokenize.OP, "!") and not _ends_conversion(token, tokens[at + 1]):
                yield line, f"An f-string cannot have a space after `!{token.string}`"
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
        elif kind == "FSTRING_END":
            quotes.pop()


def _ends_conversion(letter: tokenize.TokenInfo, following: tokenize.TokenInfo) -> bool:
    return following.start == letter.end and following.string in (":", "}")


def _in_tree(tree: ast.Module) -> Iterator[tuple[int, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FormattedValue) and any(map(_fields_in_format, _fields_in_format(node))):
            yield node.lineno, "An f-string cannot nest braces this deeply"
        match node:  # `feature_version` finds this too, but names the last line of the block
            case ast.ExceptHandler(ast.Tuple([first, *_]) as errors) if _start(errors) == _start(first):
                yield errors.lineno, "Several exceptions after `except` need parentheses around them"


def _start(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _fields_in_format(field: ast.FormattedValue) -> list[ast.FormattedValue]:
    parts = field.format_spec.values if isinstance(field.format_spec, ast.JoinedStr) else []
    return [part for part in parts if isinstance(part, ast.FormattedValue)]
