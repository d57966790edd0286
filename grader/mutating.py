"""Functions for writing a lab's `mutants.py`. Use Day 1's file as an example.

    MUTANTS = [
        Mutant(
            "adds-two",
            "Adds 2 where it should multiply by 2.",
            caught_by="doubles",
            change=first_of(
                replace("* 2", "+ 2"),
                seam("def double(number): return unmutated(number) // 2 + 2"),
            ),
        ),
    ]

A change takes an answer cell and returns the changed cell, or None if it does not apply.
`replace` produces the clearest diff, but it depends on the exact text of the answer. A `seam` wraps the
function, so it applies to any answer. Make a `seam` the last change of the headline mutant. For other
changes, write a function that finds nodes with `ast` and calls `rewrite`.
`mutants.py` is loaded outside the lab, so it cannot import `harness`. The code inside a `seam` can.
"""

import ast
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

Change = Callable[[str], str | None]


@dataclass(frozen=True)
class Mutant:
    """A mistake that a learner might make."""

    name: str  # as typed after --mutant
    description: str  # one sentence
    caught_by: str  # the id or the name of the check that must fail
    change: Change


def replace(old: str, new: str) -> Change:
    """Return a change that replaces every `old` in the code.

    Docstrings and comments often quote the code, and are not changed.
    """

    def change(source: str) -> str | None:
        tree = ast.parse(source)
        prose = [_span(source, node) for node in ast.walk(tree) if _is_docstring(node)]
        data, found = source.encode(), old.encode()
        at = len(data)
        while (at := data.rfind(found, 0, at)) >= 0:
            in_comment = data[data.rfind(b"\n", 0, at) + 1 : at].lstrip().startswith(b"#")
            if not in_comment and not any(start <= at < end for start, end in prose):
                data = data[:at] + new.encode() + data[at + len(found) :]
        return data.decode() if data != source.encode() else None

    return change


def seam(wrapper: str) -> Change:
    """Return a change that appends `wrapper` to the answer.

    The last `def` in the wrapper must have the exercise's name. It can call the answer as `unmutated`. The
    wrapper should import everything that it uses, because a learner may have removed an import.
    """
    wrapper = textwrap.dedent(wrapper).strip()
    name = [node.name for node in ast.parse(wrapper).body if isinstance(node, ast.FunctionDef)][-1]
    return lambda source: f"{source.rstrip()}\n\n\nunmutated = {name}\n\n\n{wrapper}\n"


def design(beside: str, name: str, description: str, caught_by: str) -> Mutant:
    """Return a mutant that replaces the whole answer with one of a challenge's naive designs.

    The design is in `naive/NAME.py`, in the same folder as the file `beside`.
    """
    folder = Path(beside).with_name("naive")
    path = next(folder.glob(f"{name.replace('-', '[-_]')}.py"), folder / f"{name}.py")
    return Mutant(name, description, caught_by, lambda _: path.read_text(encoding="utf-8"))


def first_of(*changes: Change) -> Change:
    """Return a change that uses the first of these changes that applies."""
    return lambda source: next(filter(None, (change(source) for change in changes)), None)


def rewrite(source: str, edits: Mapping[ast.stmt | ast.expr, str]) -> str:
    """Replace nodes of `ast.parse(source)` with new text, and keep all other comments and layout.

    The second and later lines of the text are indented to the node's column. An empty text removes a
    statement, and leaves `pass` if Python requires a statement there. The nodes must not overlap.
    """
    for node in sorted(edits, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        data = source.encode()
        start, end = _span(source, node)
        line_start = start - node.col_offset
        indent = data[line_start:start].decode()
        rest, _, following = data[end:].partition(b"\n")
        text = edits[node].replace("\n", "\n" + (indent if indent.isspace() else " " * len(indent)))
        source = (data[:start] + (text or "pass").encode() + data[end:]).decode()
        if not text and not indent.strip() and rest.strip()[:1] in (b"", b"#"):
            without_line = (data[:line_start] + following).decode()
            source = without_line if parses(without_line) else source
    return source


def parses(source: str) -> bool:
    try:
        ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    return True


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _span(source: str, node: ast.AST) -> tuple[int, int]:
    """Return where a node starts and ends, in bytes, because `ast` counts columns in UTF-8 bytes."""
    assert isinstance(node, ast.stmt | ast.expr) and node.end_lineno and node.end_col_offset is not None
    lengths = [len(line) for line in source.encode().splitlines(keepends=True)]
    start = sum(lengths[: node.lineno - 1]) + node.col_offset
    return start, sum(lengths[: node.end_lineno - 1]) + node.end_col_offset
