"""Repairs the damage that editors and notebooks do to a cell. No repair changes what the function does."""

import ast
import re
import textwrap
import warnings
from collections.abc import Callable

MAX_CHARACTERS = 1_000_000  # enough for a script that contains a whole lesson

_LESSON_NAMES = {"lab", "show", "open_lab", "get_ipython"}
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\u3000": " ", "\u200b": "", "\ufeff": "", "\x1a": ""})
_QUOTES = str.maketrans("“”‘’", "\"\"''")
_TIMED = re.compile(r"^(\s+|\s*\w+ *= *)%time +(?=\S)")
_IPYTHON = re.compile(r"^(\s*)(?:(?:\w+ *= *)?(?:%%?[a-z]|![\w ./]).*|\?\??[\w.]+\s*|[\w.*]+\?\??\s*)$")


def _without_magics(text: str) -> str:
    """Remove notebook magics, but only from lines that cause a syntax error.

    A line such as `% width` may be the valid continuation of an expression.
    """
    lines = text.split("\n")
    for _ in range(50):
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse("\n".join(lines))
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            # `%time` runs the rest of its line, so that part stays.
            line = _IPYTHON.sub(lambda found: found[1] and f"{found[1]}pass", _TIMED.sub(r"\1", lines[at]))
            if line != lines[at]:
                lines[at] = line
                continue
        except (ValueError, RecursionError, MemoryError):
            pass
        break
    return "\n".join(lines)


_REPAIRS: tuple[tuple[str, Callable[[str], str]], ...] = (
    ("invisible characters were replaced", lambda text: text.translate(_SPACES).replace("\0", "")),
    ("Markdown code fences were removed", lambda text: re.sub(r"(?m)^```\w* *$", "", text)),
    ("notebook magics were removed", _without_magics),
    ("the cell's indentation was removed", textwrap.dedent),
    ("tabs were read as four spaces", lambda text: text.expandtabs(4)),
    ("curly quotes were replaced with straight quotes", lambda text: text.translate(_QUOTES)),
    ("notebook magics were removed", _without_magics),  # again, for magics that another error had hidden
)


def parse(source: str) -> ast.Module | None:
    """Return the syntax tree of the source, or None if the source is invalid or too long."""
    if len(source) > MAX_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def repair(source: str) -> tuple[str, list[str]]:
    """Return the cell as valid Python, and a description of each repair.

    If the repairs do not make the cell valid, return it unchanged.
    """
    # The text is already decoded and will be stored as UTF-8, so update any `coding` line.
    source = re.sub(r"\A((?:.*\n)?#.{0,40}?coding[:=] *)[-\w.]+", r"\1utf-8", source)
    if len(source) > MAX_CHARACTERS or parse(source):
        return source, []
    repaired, done = source, []
    for description, change in _REPAIRS:
        if (changed := change(repaired)) != repaired:
            repaired = changed
            done.append(description)
            if parse(repaired):
                return repaired, list(dict.fromkeys(done))
    return source, []


def without_lesson(source: str, function: str) -> str:
    """Remove the lesson's own code from the source, and keep only what `function` needs.

    Lesson code appears when a learner merges cells or exports the notebook. The removed lines become blank
    lines, so the line numbers do not change.
    """
    tree = parse(source)
    if tree is None or not (_is_lesson(tree) and any(function in _binds(each) for each in tree.body)):
        return source
    kept = _needed(tree.body, {function})
    numbers = {number for statement in kept for number in _lines(statement)}
    return "\n".join(line if number in numbers else "" for number, line in enumerate(source.split("\n"), 1))


def with_imports(source: str, answer_cell: str) -> str:
    """Add the imports and helpers from the answer cell to a function that was written in another cell."""
    tree, cell = parse(source), parse(answer_cell)
    if tree is None or cell is None:
        return source
    own = {name for statement in tree.body for name in _binds(statement)}
    offered = [statement for statement in cell.body if not _binds(statement) <= own]
    lines = answer_cell.split("\n")
    numbers = sorted({number for each in _needed(offered, _uses(tree) - own) for number in _lines(each)})
    return "\n".join([*(lines[number - 1] for number in numbers), source])


def _is_lesson(tree: ast.Module) -> bool:
    for statement in tree.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == "course.notebook":
            return True
    running = [each for each in tree.body if not isinstance(each, ast.FunctionDef | ast.ClassDef)]
    bound = {name for statement in tree.body for name in _binds(statement)}
    return any(_uses(statement) & _LESSON_NAMES - bound for statement in running)


def _needed(statements: list[ast.stmt], names: set[str]) -> list[ast.stmt]:
    """Return the statements that define these names, and all the statements that those depend on."""
    waiting = [(statement, _binds(statement)) for statement in statements]
    kept: list[ast.stmt] = []
    for _ in range(50):  # enough for any real answer, and it limits the work on other files
        found = [statement for statement, binds in waiting if binds & (names | {"*"})]
        if not found:
            break
        waiting = [(statement, binds) for statement, binds in waiting if not binds & (names | {"*"})]
        kept += found
        names = {name for statement in found for name in _uses(statement)}
    return kept


def _binds(statement: ast.stmt) -> set[str]:
    """Return the names that the statement defines."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {statement.name}
        case ast.ImportFrom("__future__"):
            return {"*"}  # always keep it, like a star import
        case ast.Import() | ast.ImportFrom():
            return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    return _names(statement, ast.Store)


def _uses(node: ast.AST) -> set[str]:
    """Return the names that the node reads and does not assign. This approximates its free variables."""
    parameters = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
    return _names(node, ast.Load) - _names(node, ast.Store) - parameters


def _names(node: ast.AST, context: type) -> set[str]:
    found = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {each.id for each in found if isinstance(each.ctx, context)}


def _lines(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)
