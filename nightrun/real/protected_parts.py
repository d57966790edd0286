"""The protected parts of files that the agent must otherwise be free to edit.

Those are a test file's old lines, a test runner's settings in a file such as `package.json`, and tests that
stand in source files.
`parts_of` returns them by name, in a form that ignores layout and comments, so that two versions of a file
can be compared. It reads the text and runs nothing, so it does not follow a variable or an import.
"""

import itertools
import json
import os
import re
import textwrap
import tomllib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String

Parts = dict[str, object]  # None stands for a part that is absent, and has to stay so

SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
MAKEFILES = ("gnumakefile", "makefile")
# These change how the tests run even if they are new. Names are in lower case.
FOUND_BY_RUNNERS = ("pyproject.toml", "setup.cfg", "tox.ini", *(f"vite.config{ending}" for ending in SCRIPTS))
SETTINGS_FILES = ("package.json", "cargo.toml", *MAKEFILES, *FOUND_BY_RUNNERS)

_AN_IMPORT = re.compile(rb"\s*(import|use|from \S+ import)\s|\s*(const|let|var)\s.*\brequire\([^()]*\);?$")
_RUNS_TESTS = re.compile(r"(test|check|lint|verify|e2e)s?([:_-].*)?")
_OF_PYPROJECT = ("tool.pytest", "tool.tox", "tool.coverage")
_OF_CARGO = (
    *("package.autotests", "lib.test", "lib.doctest", "lib.harness", "test", "profile.test"),
    *("workspace.default-members", "workspace.exclude"),
)


def parts_of(name: str, content: bytes, commands: Sequence[str] = ()) -> Parts:
    """Return the protected parts of a file. `commands` are the checks and the suite."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    base = os.path.basename(name).lower()
    try:
        if base == "package.json":
            return _of_package(json.loads(text), commands)
        if base == "pyproject.toml":
            return _pick(tomllib.loads(text), _OF_PYPROJECT)
        if base == "cargo.toml":
            return _of_cargo(tomllib.loads(text))
        if base in MAKEFILES:
            return _of_makefile(text)
        if base.endswith(".rs"):
            return _of_rust(text)
        if base.endswith(".py"):
            return _by_text("doctest", _DOCTEST.findall(text))
        if base.startswith("vite.config."):
            return {"test": list(_vite_settings(_read_code(text, "typescript"))) or None}
        if base.endswith(SCRIPTS):
            return _of_script(text)
        sections = re.findall(r"^\[(?:tool:)?(?:pytest|testenv|coverage)\b.*?(?=^\[|\Z)", text, re.M | re.S)
        return {"test section": "".join(sections).strip()}
    except (ValueError, AttributeError, TypeError, RecursionError):
        return {}  # no tool can read it either


def keeps_lines(before: bytes | None, after: bytes | None) -> bool:
    """Return whether a new version of a test file has all the lines of the old one, in their order."""
    kept = iter(_lines(after or b""))
    return all(line in kept for line in _lines(before or b""))


def _lines(text: bytes) -> list[bytes]:
    """Return the lines that a test must keep. A new case may change an import, or add a comma to a line."""
    lines = (line.rstrip().removesuffix(b",") for line in text.splitlines())
    return [line for line in lines if line and not _AN_IMPORT.match(line)]


# Settings.


def _pick(table: Mapping[str, Any], keys: Iterable[str]) -> Parts:
    """Return the values of dotted keys, such as `tool.pytest`."""
    parts: Parts = {}
    for key in keys:
        value: Any = table
        for word in key.split("."):
            value = (value or {}).get(word)
        parts[key] = value
    return parts


def _of_package(package: Mapping[str, object], commands: Sequence[str]) -> Parts:
    scripts = package.get("scripts")
    scripts = scripts if isinstance(scripts, dict) else {}
    reached = [name for name in scripts if _RUNS_TESTS.fullmatch(name)]
    texts = [*commands, *(str(scripts[name]) for name in reached)]
    for text in texts:  # one script may run another
        for name in re.findall(r"\b(?:run|run-script|yarn|pnpm)\s+(?:-\S+\s+)*(?=([\w:.-]+))", text):
            if name in scripts and name not in reached:
                reached.append(name)
                texts.append(str(scripts[name]))
    names = [f"{when}{name}" for name in reached for when in ("", "pre", "post")]
    runners = _pick(package, ("jest", "mocha", "ava", "tap", "c8", "nyc"))
    return {f"scripts.{name}": scripts.get(name) for name in names} | runners


def _of_cargo(manifest: Mapping[str, Any]) -> Parts:
    members = manifest.get("workspace", {}).get("members", [])  # the agent may add one
    untested = [
        each.get("name")
        for each in manifest.get("bin", [])
        if False in (each.get("test"), each.get("harness"))
    ]
    parts = _pick(manifest, _OF_CARGO) | {"bin.test": untested or None}
    return parts | {f"workspace member {name}": True for name in members}


def _of_makefile(text: str) -> Parts:
    rules: dict[str, str] = {}
    for target, rule in re.findall(r"^([\w.-]+) *:(.*\n?(?:\t.*\n?)*)", text, re.MULTILINE):
        rules[target] = rules.get(target, "") + rule.strip()
    # A target that only builds has to change as the sources do.
    return {target: rule for target, rule in rules.items() if _RUNS_TESTS.fullmatch(target)}


# Source code.


@dataclass(frozen=True)
class _Group:
    """The code between a pair of brackets."""

    bracket: str
    code: "_Code"


_Code = tuple[str | _Group, ...]  # each string is a word, a sign or a whole literal


@lru_cache(maxsize=32)
def _read_code(text: str, language: str) -> _Code:
    """Return code as nested words, without comments, spaces, or a comma before a closing bracket."""
    opened: list[tuple[str, list[str | _Group]]] = [("", [])]
    in_literal = False
    for kind, value in get_lexer_by_name(language).get_tokens(text):
        if kind in String.Doc or (kind in Comment and kind not in Comment.Preproc):
            continue
        if kind in String:
            code = opened[-1][1]
            code.append(f"{code.pop()}{value}" if in_literal else value)  # the lexer gives one in pieces
        else:
            for word in re.findall(r"\w+|\S", value):
                if word in "([{":
                    opened.append((word, []))
                elif word in ")]}" and len(opened) > 1:
                    bracket, code = opened.pop()
                    opened[-1][1].append(_Group(bracket, tuple(code[:-1] if code[-1:] == [","] else code)))
                else:
                    opened[-1][1].append(word)
        in_literal = kind in String
    return tuple(opened[0][1])


def _words(code: _Code) -> Iterator[str]:
    for each in code:
        if isinstance(each, _Group):
            yield from (each.bracket, *_words(each.code), ")")
        else:
            yield each


def _by_text(kind: str, examples: Iterable[str]) -> Parts:
    """Name examples that have no names of their own, by their last lines and a checksum."""
    texts = (textwrap.dedent(example).strip() for example in examples)
    return {
        f"{kind} {zlib.crc32(text.encode()):08x} ({text.splitlines()[-1].strip()[:60]})": text
        for text in texts
        if text
    }


_DOCTEST = re.compile(r"""^ *>>> .*(?:\n(?! *(?:>>>|\"\"\"|'''|```|$)).*)*""", re.MULTILINE)


def _vite_settings(code: _Code) -> Iterator[_Code]:
    """Yield each property called `test`, and each statement that sets one, wherever it stands."""
    for at, each in enumerate(code):
        if isinstance(each, _Group):
            yield from _vite_settings(each.code)
        elif each.strip("'\"") == "test":
            end = next((n for n in range(at, len(code)) if code[n] in (",", ";")), len(code))
            value = code[at + 1 : end]
            is_property = value[:1] in ((":",), ()) and (at == 0 or code[at - 1] == ",")
            is_assignment = "=" in value and code[at - 1] in (".", "const", "let", "var")
            is_pattern = any(isinstance(word, str) and word.startswith("/") for word in value[1:2])
            if (is_property or is_assignment) and not is_pattern:  # bundlers have a `test: /.../` too
                yield value


def _of_script(text: str) -> Parts:
    """Return Vitest's in-source tests, which follow `if (import.meta.vitest)`."""
    if "import.meta.vitest" not in text:
        return {}
    code, condition = _read_code(text, "typescript"), _Group("(", ("import", ".", "meta", ".", "vitest"))
    blocks = [code[at + 1 : at + 2] for at, each in enumerate(code) if each == condition]
    return {f"in-source test block {number}": block for number, block in enumerate(blocks, 1)}


_RUST_COMMENT = re.compile(r"^[ \t]*//[/!](.*)$", re.MULTILINE)
_RUST_EXAMPLE = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```", re.MULTILINE)
_RUN_BY_RUSTDOC = re.compile(r"((rust|should_panic|no_run|compile_fail|edition\d+|E\d+)[, ]*)*")
_MARKS_A_TEST = re.compile(r"(\w+ : : )*\w*test\w*( |$)|cfg \( (all \( ([^()]* , )?)?test [,)]")
_DEFINES = ("fn", "mod", "const", "static", "struct", "enum", "trait", "type", "macro_rules", "impl", "use")


def _of_rust(text: str) -> Parts:
    """Return each test, each item that is only compiled for tests, and each example that rustdoc runs."""
    comments = "\n".join(_RUST_COMMENT.findall(text))
    examples = [
        code for how, code in _RUST_EXAMPLE.findall(comments) if _RUN_BY_RUSTDOC.fullmatch(how.strip())
    ]
    tests = _rust_tests(_read_code(text, "rust"), "", (), False) if "test" in text else {}
    return tests | _by_text("doc test", examples)


def _rust_tests(code: _Code, module: str, conditions: tuple[str, ...], only_for_tests: bool) -> Parts:
    """Return the tests of one module, each with the `cfg` conditions that could switch it off."""
    found: dict[str, list[object]] = {}
    called: set[str] = set()
    for attributes, item in _rust_items(code):
        own_conditions = tuple(each for each in attributes if each.startswith(("cfg (", "path =")))
        is_test = only_for_tests or any(map(_MARKS_A_TEST.match, attributes))
        kind, name = _kind_and_name(item)
        if not item:  # an inner attribute, which applies to the whole module
            conditions, only_for_tests = conditions + own_conditions, is_test
        elif kind == "mod" and isinstance(body := item[-1], _Group):
            inner = _rust_tests(body.code, f"{module}{name}::", conditions + own_conditions, is_test)
            for key, part in inner.items():
                found.setdefault(key, []).extend([part] if part else [])
        elif kind != "use" and (is_test or "# [ test )" in " ".join(_words(item))):
            text = " ".join(_words(item))
            key = module + name if name else f"{module}{text[:40]} ({zlib.crc32(text.encode()):08x})"
            found.setdefault(key, []).append((conditions, attributes, item))
            called |= set(re.findall(r"(?<![.:] )\b(\w+) [(!]", text))
    # A new function or macro beside the tests could take the place of one that they call.
    return {module + name: None for name in called} | {key: part or None for key, part in found.items()}


def _rust_items(code: _Code) -> Iterator[tuple[tuple[str, ...], _Code]]:
    """Yield the attributes and the code of each item. An inner attribute comes alone, with no code."""
    attributes: list[str] = []
    item: list[str | _Group] = []
    for each in code:
        if isinstance(each, _Group) and item in (["#"], ["#", "!"]):
            attribute = " ".join(_words(each.code))
            if "!" in item:
                yield (attribute,), ()
            else:
                attributes.append(attribute)
            item = []
            continue
        item.append(each)
        is_body = isinstance(each, _Group) and each.bracket == "{"
        if each == ";" or (is_body and _kind_and_name(item)[0] not in ("const", "static", "use")):
            if item != [";"]:
                yield tuple(attributes), tuple(item)
            attributes, item = [], []


def _kind_and_name(item: Sequence[str | _Group]) -> tuple[str, str]:
    """Return an item's keyword and its name. An `impl` block and a call of a macro have no name."""
    words = [each for each in item if isinstance(each, str) and each not in ("!", "mut")]
    for kind, name in itertools.pairwise(words):
        if kind in _DEFINES and name not in ("fn", "unsafe"):  # as in `const fn`
            return kind, "" if kind == "impl" else name
    return "", ""
