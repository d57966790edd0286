"""Builds the reference and starter versions of an answer cell, and inspects a learner's version."""

import ast
import re
import symtable
import warnings
from collections.abc import Mapping

from . import oldest_python
from .labs import Lab
from .oldest_python.syntax import first_newer_syntax
from .problems import OFF_LIMITS, AnswerError, Cause, Cell, refused_import, too_new

MARKER = "# ANSWER CELL: running it saves it into your lab."
MAX_CHARACTERS = 200_000


def reference_cell(lab: Lab) -> str:
    """Return the lab's reference answer as a notebook cell.

    Relative imports fail in a kernel, so they become absolute imports.
    """
    source = (lab.source / lab.module).read_text(encoding="utf-8")
    source = re.sub(r"^(\s*from )\.(?= import)", r"\1harness", source, flags=re.MULTILINE)
    source = re.sub(r"^(\s*from )\.(?=\w[\w.]* import)", r"\1harness.", source, flags=re.MULTILINE)
    return f"{MARKER}\n{source}"


def starter_cell(lab: Lab) -> str:
    """Return the reference cell without the body of the exercise's function.

    A challenge's starter also leaves out the helper functions.
    """
    source = reference_cell(lab)
    tree, lines = ast.parse(source), source.split("\n")
    hollow: dict[ast.stmt, list[str]] = {}
    for name in lab.functions:
        function = _definition(name, tree)
        if function is None or not ast.get_docstring(function):
            raise AnswerError(f"{lab.module} must define `{name}` with a docstring, as the exercise.")
        body = f'    raise NotImplementedError("{lab.label} exercise: write {name}")'
        hollow[function] = [*lines[function.lineno - 1 : function.body[0].end_lineno], body]
    if lab.is_challenge:
        return _challenge_starter(source, tree, hollow)
    for statement in sorted(hollow, key=lambda statement: -statement.lineno):
        lines[statement.lineno - 1 : statement.end_lineno] = hollow[statement]
    return "\n".join(lines)


def contract(lab: Lab) -> str:
    """Return the starter's docstrings as one text. They say what an answer must do."""
    tree = ast.parse(starter_cell(lab))
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    parts = [f"{each.name}:\n\n{ast.get_docstring(each)}" for each in functions]
    return "\n\n".join([ast.get_docstring(tree) or "", *parts]).strip()


def _challenge_starter(source: str, tree: ast.Module, hollow: Mapping[ast.stmt, list[str]]) -> str:
    """Return a challenge's starter, with only the code that states the task.

    A helper, a constant or even an import could reveal the design of the solution.
    """
    kept = [each for each in tree.body if each in hollow or isinstance(each, ast.If)]
    parts = [
        "\n".join(hollow[each]) if each in hollow else ast.get_source_segment(source, each) for each in kept
    ]
    body = "\n\n\n".join(map(str, parts))
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    standard, supplied = list[str](), list[str]()
    for each in tree.body:
        if isinstance(each, ast.Import | ast.ImportFrom):
            each.names = [alias for alias in each.names if (alias.asname or alias.name.split(".")[0]) in used]
            if each.names:
                (supplied if "harness" in _packages(each) else standard).append(ast.unparse(each))
    docstring = ast.get_source_segment(source, tree.body[0]) if ast.get_docstring(tree) else ""
    head = "\n\n".join(filter(None, [docstring, "\n".join(standard), "\n".join(supplied)]))
    return f"{MARKER}\n{head}\n\n\n{body}\n"


def is_hollow(lab: Lab, source: str) -> bool:
    """Return whether the cell is empty, or its function contains only placeholders."""
    try:
        tree = _parse(lab, source)
    except AnswerError:
        return False
    functions = [function for name in lab.functions if (function := _definition(name, tree))]
    bodies = [function.body for function in functions] or [tree.body]
    return all(_is_placeholder(statement) for body in bodies for statement in body)


def is_reference(lab: Lab, source: str) -> bool:
    """Return whether the source is the reference answer, ignoring comments and layout."""
    try:
        return ast.dump(_parse(lab, source)) == ast.dump(ast.parse(reference_cell(lab)))
    except (AnswerError, RecursionError):
        return False


def has_other_contract(lab: Lab, source: str) -> bool:
    """Return whether the function's docstring differs from the exercise's current docstring.

    Such an answer may have been written for an older version of the exercise.
    """
    try:
        own, present = (
            _definition(lab.function, _parse(lab, cell)) for cell in (source, reference_cell(lab))
        )
    except AnswerError:
        return True
    return not (own and present and ast.get_docstring(own) == ast.get_docstring(present))


def require_runnable(lab: Lab, source: str) -> None:
    """Raise AnswerError for any problem that can be found without running the cell."""
    tree = _parse(lab, source)
    cell = Cell(lab.key, source)
    if newer := first_newer_syntax(source):
        line, reason = newer
        raise AnswerError(too_new(cell.line(line), reason), line=line)
    if is_hollow(lab, source):
        message = f"`{lab.function}` is still hollow.\nWrite its body in the {_name(lab)} cell."
        raise AnswerError(message, Cause.HOLLOW)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for package in _packages(node):
                if package in OFF_LIMITS:
                    raise AnswerError(refused_import(cell.line(node.lineno), package), line=node.lineno)
    for node in tree.body:
        if isinstance(node, ast.AsyncFunctionDef) and node.name in lab.functions:
            message = f"{cell.line(node.lineno)} is async, but the harness does not await it.\n"
            message += "Use a plain `def`."
            raise AnswerError(message, line=node.lineno)
    symbols = symtable.symtable(source, lab.module, "exec").get_symbols()
    for name in lab.functions:
        if not any(symbol.get_name() == name and symbol.is_local() for symbol in symbols):
            raise AnswerError(_missing_function_message(lab, name, tree))


def _name(lab: Lab) -> str:
    return Cell(lab.key, "").name


def _parse(lab: Lab, source: str) -> ast.Module:
    if len(source) > MAX_CHARACTERS:
        raise AnswerError(f"Your {_name(lab)} is over {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            # `ast.parse` accepts a `return` or `break` outside its block, but `compile` does not.
            compile(source, "<answer>", "exec", dont_inherit=True)
            return ast.parse(source)
    except SyntaxError as error:
        where = Cell(lab.key, source).line(error.lineno or 1)
        message = f"{where} is not valid Python: {error.msg}.\n{_syntax_advice(error)}"
        raise AnswerError(message, line=where.number) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise AnswerError(f"Python cannot read your {_name(lab)}: {error}. Type the code again.") from error


def _syntax_advice(error: SyntaxError) -> str:
    if (error.text or "").lstrip().startswith(("%", "!")):
        return "An answer cannot contain notebook magics (lines that start with % or !). Remove that line."
    if error.msg.startswith("f-string"):
        return (
            f"Every answer must run on {oldest_python.NAME}. In that version, the braces of an f-string "
            "cannot contain a backslash, a comment, or the kind of quote that encloses the f-string."
        )
    return "Check that line and the line before it."


def _definition(name: str, tree: ast.Module) -> ast.FunctionDef | None:
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == name]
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


def _missing_function_message(lab: Lab, name: str, tree: ast.Module) -> str:
    """Return the message for an answer that does not define the function `name`."""
    others = [
        f"`{node.name}` on line {node.lineno}" for node in tree.body if isinstance(node, ast.FunctionDef)
    ]
    instead = f" It defines {', '.join(others[:5])}." if others else ""
    return (
        f"Your {_name(lab)} has no function named `{name}`.{instead}\n"
        "The harness calls the function by that name. Keep the original `def` line, and do not indent it."
    )
