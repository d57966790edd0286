"""Finds named definitions in Python source code."""

import ast
import textwrap
from collections.abc import Sequence


def source_of(source: str, filename: str, names: Sequence[str]) -> str:
    """Return the source code of the named definitions in a Python file."""
    lines, module = source.splitlines(), ast.parse(source)
    spans = (line_span(module, name, filename) for name in names)
    return "\n\n".join(textwrap.dedent("\n".join(lines[first - 1 : last])) for first, last in spans)


def line_span(module: ast.Module, dotted: str, filename: str) -> tuple[int, int]:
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
