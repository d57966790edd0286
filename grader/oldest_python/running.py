"""Runs an answer as the oldest supported Python would run it.

This module adds a guard to the answer's syntax tree before each use of a name that `library.py` lists. The
guard inspects the real object, so it does not confuse a learner's own `walk` with `Path.walk`. It raises the
same exception as the oldest Python. So a fallback in `try` works, and a line that never runs costs no points.
"""

import ast
import importlib.util
import sys
from collections import defaultdict
from types import ModuleType
from typing import TypeVar

from . import TooNew, library

T = TypeVar("T")

_LAZY_ANNOTATIONS = sys.version_info >= (3, 14)
_MODULES = set(library.MODULES.split())
_OWNERS: dict[str, list[str]] = defaultdict(list)  # "walk": ["pathlib.Path"]
_FUNCTIONS: dict[str, list[str]] = defaultdict(list)  # "onexc": ["shutil.rmtree"]
for _owner, _names in library.NAMES.items():
    for _name in _names.split():
        _OWNERS[_name].append(_owner)
for _function, _names in library.KEYWORDS.items():
    for _name in _names.split():
        _FUNCTIONS[_name].append(_function)


def execute(source: str, module: ModuleType) -> None:
    """Run an answer's source as the body of `module`, which must have a `__file__`."""
    file = str(module.__file__)
    tree = ast.fix_missing_locations(_AddGuards().visit(ast.parse(source, file)))
    vars(module).update({_global_name(guard.__name__): guard for guard in _GUARDS})
    exec(compile(tree, file, "exec", dont_inherit=True), vars(module))


def import_answer(name: str, source: str) -> None:
    """Import the module that contains an answer, and run its source with `execute`."""
    spec = importlib.util.find_spec(name)
    assert spec  # the lab has just been assembled
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    execute(source, module)
    package, _, child = name.rpartition(".")
    setattr(sys.modules[package], child, module)


def guard_import(module: str, *names: str) -> None:
    for path in (module, *(f"{module}.{name}" for name in names)):
        if any(f"{path}.".startswith(f"{newer}.") for newer in _MODULES):
            raise (ModuleNotFoundError if path == module else ImportError)(TooNew(f"`{path}`"))
    for name in names:
        if module in _OWNERS.get(name, ()):
            raise ImportError(TooNew(f"`{module}.{name}`"))


def guard_attribute(value: T, name: str) -> T:
    for owner in _OWNERS[name]:
        if _gets_from(value, name, _find(owner)):
            raise AttributeError(TooNew(f"`{owner.removeprefix('builtins.')}.{name}`"))
    return value


def guard_keyword(function: T, keyword: str) -> T:
    for path in _FUNCTIONS[keyword]:
        owner, _, name = path.rpartition(".")
        bound_to = getattr(function, "__self__", None) if getattr(function, "__name__", "") == name else None
        if function is _find(path) or _gets_from(bound_to, name, _find(owner)):
            raise TypeError(TooNew(f"the argument `{keyword}=` of `{name}`"))
    return function


_GUARDS = (guard_import, guard_attribute, guard_keyword)
_NOT_IMPORTED = object()


def _find(path: str) -> object:
    """Return the module, class or function with this dotted name, without importing anything."""
    if path in sys.modules:
        return sys.modules[path]
    owner, _, name = path.rpartition(".")
    return getattr(_find(owner), name, _NOT_IMPORTED) if owner else _NOT_IMPORTED


def _gets_from(value: object, name: str, owner: object) -> bool:
    """Return whether `value.name` would come from `owner`, a module or a class of the standard library."""
    if not isinstance(owner, type):
        return value is owner
    ancestors = (value if isinstance(value, type) else type(value)).__mro__
    if owner not in ancestors:
        return False
    own = [each for each in ancestors if each.__module__.partition(".")[0] not in sys.stdlib_module_names]
    # A subclass may already have the name in the oldest Python. For example, `datetime` has `strptime`.
    others = [*ancestors[: ancestors.index(owner)], *own, *([value] if own else [])]
    return not any(name in getattr(each, "__dict__", ()) for each in others)


def _global_name(guard: str) -> str:
    return f"__{guard}__"  # inside a class, Python would rename a name without the last two underscores


def _call(guard: str, where: ast.AST, *arguments: ast.expr | str) -> ast.Call:
    values = [ast.Constant(each) if isinstance(each, str) else each for each in arguments]
    return ast.copy_location(ast.Call(ast.Name(_global_name(guard), ast.Load()), values, []), where)


def _statement(value: ast.expr, where: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(value), where)


class _AddGuards(ast.NodeTransformer):
    def __init__(self) -> None:
        self._evaluate_annotations = _LAZY_ANNOTATIONS
        self._in_function = False

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        return [*(_statement(_call("guard_import", node, alias.name), node) for alias in node.names), node]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        names = [alias.name for alias in node.names]
        if node.module == "__future__" and "annotations" in names:
            self._evaluate_annotations = False
        if node.level or node.module in (None, "__future__"):
            return [node]
        return [_statement(_call("guard_import", node, str(node.module), *names), node), node]

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if node.attr in _OWNERS and isinstance(node.ctx, ast.Load):
            node.value = _call("guard_attribute", node, node.value, node.attr)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        for keyword in node.keywords:
            if keyword.arg and keyword.arg in _FUNCTIONS:
                node.func = _call("guard_keyword", node, node.func, keyword.arg)
        return node

    def visit_MatchValue(self, node: ast.pattern) -> ast.pattern:
        return node  # a pattern cannot contain a call

    visit_MatchClass = visit_MatchMapping = visit_MatchValue

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        self._visit_scope(node, in_function=False)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.stmt]:
        self._visit_scope(node, in_function=True)
        given = node.args
        parameters = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
        return [*self._evaluate(*(each.annotation for each in parameters if each), node.returns), node]

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        # No Python evaluates the annotation of a function's local variable.
        return [node] if self._in_function else [node, *self._evaluate(node.annotation)]

    def _visit_scope(self, node: ast.stmt, in_function: bool) -> None:
        outer, self._in_function = self._in_function, in_function
        self.generic_visit(node)
        self._in_function = outer

    def _evaluate(self, *annotations: ast.expr | None) -> list[ast.stmt]:
        if not self._evaluate_annotations:
            return []
        # Inside a tuple, `*Ts` is valid, and Python does not treat a string as a docstring.
        return [_statement(ast.Tuple([each], ast.Load()), each) for each in annotations if each]
