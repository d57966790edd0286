"""Checks, from the syntax tree, that only one module uses git.

This catches simple mistakes, such as a `subprocess.run(["git", ...])` in another module. It follows imports
and simple assignments. It cannot detect a command that a program builds while it runs.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

GIT_LIBRARIES = {"git", "gitdb", "pygit2", "dulwich"}
_IMPORTERS = {"importlib.import_module", "__import__"}
_LAUNCHER = re.compile(
    r"subprocess\.\w+|os\.(system|popen|exec\w+|spawn\w+|posix_spawnp?)|asyncio\.create_subprocess_\w+|.*\.spawn"
)
# Matches `git` where a shell would run it as a command: at the start, or after an operator.
_GIT_COMMAND = re.compile(r"(^|[;&|(`\n])\s*(\w+=\S*\s+|env\s+|exec\s+)*(\S*/)?git(\s|$)")
_WRAPPERS = re.compile(r"(\S*/)?(env|sh|bash)")


def uses_of_git(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Yield the line number and a description of each place where a module uses git directly."""
    imported: dict[str, str] = {}
    assigned: dict[str, list[ast.expr]] = defaultdict(list)
    for node in ast.walk(tree):
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
            imported |= {alias.asname: alias.name for alias in node.names if alias.asname}
        elif isinstance(node, ast.ImportFrom) and node.level == 0 and node.module:
            modules = [node.module]
            imported |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                assigned[ast.unparse(target)].append(node.value)
        if isinstance(node, ast.stmt) and (library := _git_library(modules)):
            yield node.lineno, f"imports {library}"

    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        head, dot, rest = ast.unparse(call.func).partition(".")
        name = imported.get(head, head) + dot + rest
        arguments = call.args[:1] + [word.value for word in call.keywords if word.arg in ("args", "command")]
        prefixes = (
            text for argument in arguments for text in _command_prefixes(argument, assigned, frozenset())
        )
        if name in _IMPORTERS and (library := _git_library(list(prefixes))):
            yield call.lineno, f"imports {library}"
        elif _LAUNCHER.fullmatch(name) and any(map(_GIT_COMMAND.search, prefixes)):
            yield call.lineno, "runs git"


def _git_library(modules: list[str]) -> str | None:
    return next((name for name in modules if name.partition(".")[0] in GIT_LIBRARIES), None)


def _command_prefixes(
    node: ast.expr, assigned: dict[str, list[ast.expr]], seen: frozenset[str]
) -> Iterator[str]:
    """Yield the strings that the command in this expression may start with."""
    inner: list[ast.expr] = []
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.List(elts=words) | ast.Tuple(elts=words) if words:
            wrapped = any(map(_WRAPPERS.fullmatch, _command_prefixes(words[0], assigned, seen)))
            inner = words if wrapped else words[:1]
        case ast.JoinedStr(values=parts):
            inner = parts
        case ast.BinOp(left=first) | ast.Starred(value=first) | ast.Call(args=[first, *_]):
            inner = [first]
        case ast.Call(func=ast.Attribute(value=text_to_split)):
            inner = [text_to_split]
        case ast.Name() | ast.Attribute() if (name := ast.unparse(node)) not in seen:
            inner, seen = assigned.get(name, []), seen | {name}
    for expression in inner:
        yield from _command_prefixes(expression, assigned, seen)


def functions_without_work_directory(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Yield the line and name of each public function that does not require `work: Path` first."""
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or node.name.startswith("_"):
            continue
        positional = node.args.posonlyargs + node.args.args
        required = positional[: len(positional) - len(node.args.defaults)]
        first = required[0] if required else None
        is_path = first and first.annotation and ast.unparse(first.annotation) in ("Path", "pathlib.Path")
        if not (first and is_path and first.arg.startswith("work")):
            yield node.lineno, node.name
