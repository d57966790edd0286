"""The tools that look at files and change them. Each answers briefly, and says how to get more."""

import ast
import json
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.types import Action
from ..loop import slots
from ..loop.actions import ToolError
from ..loop.run import Run
from ..loop.transcript import name_some

VIEW_LINES = 100
MAX_HITS = 50
LINE_WIDTH = 300
_SKIPPED = ("__pycache__", "node_modules")


def split_start(argument: str) -> tuple[str, int]:
    """Split `path` or `path:line` into the path and the number of the first line to show."""
    path, colon, line = argument.rpartition(":")
    return (path, max(int(line), 1)) if colon and line.isdecimal() else (argument, 1)


def read(run: Run, action: Action) -> str:
    """`@read path` or `@read path:line` shows 100 numbered lines."""
    path, start = split_start(action.argument)
    lines = lines_of(text_in(run.work / path))
    if start > max(len(lines), 1):
        raise ToolError(f"The file has only {len(lines)} lines.")
    end = min(start + VIEW_LINES - 1, len(lines))
    shown = [f"{number} {_clip(lines[number - 1])}" for number in range(start, end + 1)]
    more = f"; for more, @read {path}:{end + 1}" if end < len(lines) else ""
    return "\n".join([f"lines {start} to {end} of {len(lines)}{more}" if lines else "empty", *shown])


def write(run: Run, action: Action) -> str:
    """`@write path` and one block replaces a whole file."""
    if len(action.blocks) == 1:
        _require_parses(run.work / action.argument, action.blocks[0])
    return slots.write(run, action)


def edit(run: Run, action: Action) -> str:
    """`@edit path` and two blocks replaces the first block's text, which must occur once."""
    path = run.work / action.argument
    text = edited(path, action.blocks)
    _require_parses(path, text)
    path.write_bytes(text.encode())
    return "replaced"


def list_folder(run: Run, action: Action) -> str:
    """`@list path` names what is in a folder."""
    paths = sorted(path for path in (run.work / action.argument).iterdir() if path.name != ".git")
    names = [f"{path.name}/" if path.is_dir() else path.name for path in paths]
    return name_some(names, VIEW_LINES, " ") or "empty"


def search(run: Run, action: Action) -> str:
    """`@search text` shows the lines that hold the text, unless there are more than 50."""
    if not action.argument:
        raise ToolError("Give the text to search for.")
    hits = [
        f"{path.relative_to(run.work)}:{number}: {_clip(line.strip())}"
        for path, text in _text_files(run.work)
        for number, line in enumerate(lines_of(text), 1)
        if action.argument in line
    ]
    if len(hits) > MAX_HITS:
        return f"{len(hits)} hits, withheld because that is over {MAX_HITS}. Search for something narrower."
    return "\n".join(["1 hit" if len(hits) == 1 else f"{len(hits)} hits", *hits])


def edited(path: Path, blocks: Sequence[str]) -> str:
    """Return the file's text, with the first block replaced by the second block."""
    if len(blocks) != 2:
        raise ToolError("Give two fenced blocks: the text to replace, then its replacement.")
    text = text_in(path)
    newline = "\r\n" if "\r\n" in text else "\n"
    old, new = (block.removesuffix("\n").replace("\n", newline) for block in blocks)
    if (count := text.count(old)) != 1:
        advice = "Add the lines around it." if count else "Read the file and copy the text exactly."
        raise ToolError(f"The text to replace occurs {count} times, and must occur once. {advice}")
    return text.replace(old, new)


def new_syntax_fault(path: Path, text: str) -> str:
    """Return the syntax error in `text`. Return "" if there is none, or if the file already has an error."""
    fault = _syntax_fault(path, text)
    # A file that is already broken may need several edits to fix. It may also be a dialect such as JSONC.
    if fault and path.is_file() and _syntax_fault(path, path.read_bytes().decode(errors="replace")):
        return ""
    return fault


def _require_parses(path: Path, text: str) -> None:
    text.encode()  # if the text cannot be stored, fail before the file is opened and emptied
    if fault := new_syntax_fault(path, text):
        advice = f"{fault} and send the call again."
        raise ToolError(f"The result would not parse, so the file is unchanged. {advice}")


def _syntax_fault(path: Path, text: str) -> str:
    try:
        if path.suffix == ".py":
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text.removeprefix("\ufeff"))
        elif path.suffix == ".json":
            json.loads(text.removeprefix("\ufeff"))
    except (SyntaxError, json.JSONDecodeError) as error:
        number = error.lineno or 1
        line = "".join(lines_of(text)[number - 1 : number]).strip()
        return f"Line {number}, `{_clip(line)}`: {error.msg}. Correct that line"
    except (RecursionError, MemoryError):
        return "It is nested too deeply. Flatten it"
    return ""


def text_in(path: Path) -> str:
    if not path.is_file():  # reading a named pipe, for example, would wait for ever
        raise ToolError("There is no such file. Use @list or @search to find it.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise ToolError("The file is not UTF-8 text. Use @run with a program that can read it.") from None


def lines_of(text: str) -> list[str]:
    """Split the text into lines as a compiler does. `splitlines` would also split at a form feed."""
    lines = re.split(r"\r\n|\r|\n", text)
    return lines if lines[-1] else lines[:-1]


def _text_files(work: Path) -> Iterator[tuple[Path, str]]:
    for folder, folders, names in os.walk(work):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SKIPPED)
        for path in (Path(folder, name) for name in sorted(names)):
            if path.is_file() and not path.is_symlink():  # a link may lead out of the work directory
                try:
                    yield path, path.read_text(encoding="utf-8")
                except (UnicodeDecodeError, OSError):
                    continue


def _clip(line: str) -> str:
    return line if len(line) <= LINE_WIDTH else f"{line[:LINE_WIDTH]} [line cut]"
