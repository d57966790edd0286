"""Writes the manual's tables of commands, options and settings from the code, so that they match `--help`.

A page marks the place of a table with `<!-- generated: SUBJECT -->` and `<!-- end generated -->`.
The subject is `settings`, a program such as `course`, or one command such as `course site build`.
"""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import typer

from nightrun import cli as nightrun_cli
from nightrun.core.types import HarnessError

from . import app as course_app

PROGRAMS = {"course": course_app.build_app, "nightrun": nightrun_cli.build_app}
MARKED_TABLE = re.compile(
    r"^<!-- generated: (?P<subject>[^\n]+) -->\n(?:(?!<!-- generated:).)*?^<!-- end generated -->$",
    re.MULTILINE | re.DOTALL,
)


def pages_with_tables(docs: Path) -> dict[Path, str]:
    """Return the text that each page with a generated table should have."""
    pages = {path: path.read_text(encoding="utf-8") for path in sorted(docs.glob("*.md"))}
    return {path: _fill_tables(text, path) for path, text in pages.items() if "\n<!-- generated:" in text}


def find_command(words: Sequence[str]) -> Any:
    """Return Typer's object for a command such as ["course", "site", "build"], or None if there is none."""
    program, *names = words
    if program not in PROGRAMS:
        return None
    command: Any = typer.main.get_command(PROGRAMS[program](names))
    for name in names:
        command = getattr(command, "commands", {}).get(name)
    return command


def _fill_tables(text: str, page: Path) -> str:
    def fill(marked: re.Match[str]) -> str:
        subject = marked["subject"]
        return f"<!-- generated: {subject} -->\n\n{_table_for(subject, page)}\n\n<!-- end generated -->"

    filled, count = MARKED_TABLE.subn(fill, text)
    if count != text.count("\n<!-- generated:"):
        raise HarnessError(f"A generated table in {page} has no end. Add the line <!-- end generated -->.")
    return filled


def _table_for(subject: str, page: Path) -> str:
    if subject == "settings":
        return _settings_table()
    command = find_command(subject.split())
    if command is None:
        raise HarnessError(f"{page} has a table for `{subject}`, which is not a command. Correct the name.")
    if hasattr(command, "commands"):
        rows = [(_code(f"{subject} {name}"), each.short_help) for name, each in command.commands.items()]
        return _table(["Command", "What it does"], rows)
    return _usage_and_options(subject, command)


def _usage_and_options(name: str, command: Any) -> str:
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each.param_type_name == "option" and not each.hidden]
    words = [name, *(_label(each) for each in arguments)]
    words += [_label(each) for each in options if each.required]
    if not all(each.required for each in options):
        words.append("[OPTIONS]")
    usage = f"```text\n{' '.join(words)}\n```"
    rows = [(_code(_label(each)), _help(each)) for each in arguments + options]
    return f"{usage}\n\n{_table(['Argument or option', 'Meaning'], rows)}" if rows else usage


def _label(parameter: Any) -> str:
    """Return an argument or option as it is written in a usage line, such as `[DIR]` or `--out FILE`."""
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value if parameter.required or value.startswith("[") else f"[{value}]"
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _help(parameter: Any) -> str:
    text, default = parameter.help or "", parameter.default
    if isinstance(parameter.show_default, str):
        return f"{text} Default: {parameter.show_default}."
    if not parameter.show_default or default in (None, "", [], ()) or isinstance(default, bool):
        return text
    return f"{text} Default: {'the current folder' if default == Path() else _code(str(default))}."


def _settings_table() -> str:
    from nightrun.real.config import Config  # pydantic is slow to import

    run_options = {name for option in find_command(["nightrun", "run"]).params for name in option.opts}
    rows = []
    for name, field in Config.model_fields.items():
        default = "" if field.default in (None, "", ()) else _code(json.dumps(field.default))
        meaning = field.description or ""
        if (option := f"--{name.replace('_', '-')}") in run_options:
            meaning += f" Option: `{option}`."
        rows.append((_code(name), default, meaning))
    return _table(["Setting", "Default", "Meaning"], rows)


def _code(text: str) -> str:
    return f"`{text}`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])
