"""Shows highlighted source code.

Excerpts are read from the real file, so a lesson never shows an old copy.
"""

import ast
import textwrap

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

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
    lines = source.splitlines()
    spans = [_span(ast.parse(source), name, filename) for name in names]
    pieces = (textwrap.dedent("\n".join(lines[first - 1 : last])) for first, last in spans)
    where = ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in spans)
    return code("\n\n".join(pieces), filename, f"lines {where}" if not where.isdigit() else f"line {where}")


def _span(module: ast.Module, dotted: str, filename: str) -> tuple[int, int]:
    """Return the first and last line of a definition: `name`, `Class.method`, `CONSTANT` or `__doc__`."""
    body = module.body
    for part in dotted.split("."):
        found = {name: node for at, node in enumerate(body) if (name := _name(node, at))}
        if part not in found:
            raise LookupError(f"{filename} has no `{dotted}`. It has: {', '.join(found)}.")
        node = found[part]
        following = body[body.index(node) + 1 :][:1]
        body = getattr(node, "body", [])
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    described = isinstance(node, ast.Assign | ast.AnnAssign) and following and _is_string(following[0])
    return first, (following[0] if described else node).end_lineno or first


def _name(node: ast.stmt, position: int) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return "__doc__" if position == 0 and _is_string(node) else None


def _is_string(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
