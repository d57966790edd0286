"""The answer cell: the reference, the hollow starter, and a learner's own."""

import ast
import re
import symtable
import warnings

from .labs import Lab, harness_source
from .problems import OFF_LIMITS, AnswerError, Cause, Cell, refused_import

MARKER = "# ANSWER CELL: running it saves it into your lab."
MAX_CHARACTERS = 200_000


def reference_cell(lab: Lab) -> str:
    """The day's finished module as a cell. Relative imports fail in a kernel, so they are spelled out."""
    source = (harness_source() / lab.module).read_text(encoding="utf-8")
    source = re.sub(r"^(\s*from )\.(?= import)", r"\1harness", source, flags=re.MULTILINE)
    source = re.sub(r"^(\s*from )\.(?=\w[\w.]* import)", r"\1harness.", source, flags=re.MULTILINE)
    return f"{MARKER}\n{source}"


def starter_cell(lab: Lab) -> str:
    """The reference cell with the function's body taken out. Everything else stays."""
    source = reference_cell(lab)
    function = _definition(lab, ast.parse(source))
    if function is None or not ast.get_docstring(function):
        raise AnswerError(f"{lab.module} must define `{lab.function}` with a docstring: it is the exercise.")
    lines = source.split("\n")
    body = f'    raise NotImplementedError("Day {lab.day} exercise: write {lab.function}")'
    return "\n".join([*lines[: function.body[0].end_lineno], body, *lines[function.end_lineno :]])


def is_hollow(lab: Lab, source: str) -> bool:
    """Whether the exercise is not attempted: the cell is empty, or the function has only placeholders."""
    try:
        tree = _parse(lab, source)
    except AnswerError:
        return False
    function = _definition(lab, tree)
    return all(_is_placeholder(statement) for statement in (function or tree).body)


def is_reference(lab: Lab, source: str) -> bool:
    """Whether this is the reference answer, comments and layout aside."""
    try:
        return ast.dump(_parse(lab, source)) == ast.dump(ast.parse(reference_cell(lab)))
    except (AnswerError, RecursionError):
        return False


def has_other_contract(lab: Lab, source: str) -> bool:
    """Unless the function has the docstring that the exercise has now, it may be written to another."""
    try:
        own, present = (_definition(lab, _parse(lab, cell)) for cell in (source, reference_cell(lab)))
    except AnswerError:
        return True
    return not (own and present and ast.get_docstring(own) == ast.get_docstring(present))


def require_runnable(lab: Lab, source: str) -> None:
    """Raise AnswerError for whatever can be seen to be wrong without running the cell."""
    tree = _parse(lab, source)
    cell = Cell(lab.day, source)
    if is_hollow(lab, source):
        message = f"`{lab.function}` is still hollow.\nWrite its body in the Day {lab.day} answer cell."
        raise AnswerError(message, Cause.HOLLOW)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for package in _packages(node):
                if package in OFF_LIMITS:
                    raise AnswerError(refused_import(cell.line(node.lineno), package))
    for node in tree.body:
        if isinstance(node, ast.AsyncFunctionDef) and node.name == lab.function:
            raise AnswerError(
                f"{cell.line(node.lineno)} is async, but nothing awaits it.\nUse a plain `def`."
            )
    symbols = symtable.symtable(source, lab.module, "exec").get_symbols()
    if not any(symbol.get_name() == lab.function and symbol.is_local() for symbol in symbols):
        raise AnswerError(_renamed(lab, tree))


def _parse(lab: Lab, source: str) -> ast.Module:
    if len(source) > MAX_CHARACTERS:
        raise AnswerError(f"Your Day {lab.day} answer is over {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            # Only compiling finds a `return` or `break` that has slipped out of its block.
            compile(source, "<answer>", "exec", dont_inherit=True)
            return ast.parse(source)
    except SyntaxError as error:
        magic = (error.text or "").lstrip().startswith(("%", "!"))
        advice = "Move notebook magics to another cell." if magic else "Look at it and the line before it."
        where = Cell(lab.day, source).line(error.lineno or 1)
        raise AnswerError(f"{where} is not valid Python: {error.msg}.\n{advice}") from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise AnswerError(f"Python cannot read your Day {lab.day} answer: {error}. Type it again.") from error


def _definition(lab: Lab, tree: ast.Module) -> ast.FunctionDef | None:
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == lab.function]
    return found[-1] if found else None


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def _packages(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    return [node.module.partition(".")[0]] if node.module and not node.level else []


def _renamed(lab: Lab, tree: ast.Module) -> str:
    others = [
        f"`{node.name}` on line {node.lineno}" for node in tree.body if isinstance(node, ast.FunctionDef)
    ]
    instead = f" It defines {', '.join(others[:5])}." if others else ""
    return (
        f"Your Day {lab.day} answer has no function named `{lab.function}`.{instead}\n"
        "The harness calls it by that name: keep the `def` line as it was given, not indented."
    )
