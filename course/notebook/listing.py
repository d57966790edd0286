"""Shows highlighted source code.

Excerpts are read from the real file, so a lesson never shows an old copy.
"""

import ast

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

from ..definitions import line_span, source_of
from . import show


def code(source: str, filename: str, aside: str = "") -> show.Block:
    """Return the source in a panel, highlighted for the language that `filename` implies."""
    try:
        lexer = get_lexer_for_filename(filename)
    except ClassNotFound:
        lexer = TextLexer()
    coloured = Markup(highlight(source, lexer, HtmlFormatter(nowrap=True)))
    return show.panel(show.html('<pre class="nr-code">{}</pre>', coloured), filename, aside)


def excerpt(source: str, filename: str, names: tuple[str, ...]) -> show.Block:
    """Return the named definitions of a Python file. With no names, return the whole file, of any type."""
    if not names:
        return code(source, filename)
    spans = [line_span(ast.parse(source), name, filename) for name in names]
    where = ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in spans)
    aside = f"line {where}" if where.isdigit() else f"lines {where}"
    return code(source_of(source, filename, names), filename, aside)
