"""A model's tools on a real repository. `models/toolbox.py` has the descriptions that the model reads.

The course's tools are sized for a context of 5,000 characters. These fill the room that one result has,
and no more, so nothing cuts a result later and its first line stays true.
"""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ..core.types import Action
from ..loop import slots
from ..loop.actions import ToolError
from ..loop.run import Run
from ..loop.transcript import clip, name_some
from ..mechanisms.guard import refuse_path
from ..tools import files
from ..tools.keys import WITHHELD
from ..tools.runner import CommandResult, Runner
from . import messages
from .agent_checkout import AgentCheckout
from .command_output import WHOLE_OUTPUT, shorten
from .models.toolbox import split_range

Tool = Callable[[Run, Action], str]

LONGEST_LINE = 2000  # characters of one line that `read` shows
LONGEST_MATCH = 300  # and that `search` shows
MOST_MATCHES = 200
_FIRST_LINE = 100  # characters that are kept for a result's first line
_BAD_PATTERN = 128  # git's exit code


@dataclass(frozen=True)
class NightTools:
    checkout: AgentCheckout
    runner: Runner  # for the model's commands

    def by_name(self) -> Mapping[str, Tool]:
        """Return the tools slot. Secrets are withheld from every result."""

        def withholding_secrets(tool: Tool) -> Tool:
            return lambda run, action: self.runner.keys.redact(tool(run, action))

        tools = {
            "read": self.read,
            "write": write,
            "edit": edit,
            "list": list_folder,
            "search": self.search,
            "run": self.run_command,
            "note": messages.note,
            "blocked": messages.blocked,
        }
        return {name: withholding_secrets(tool) for name, tool in tools.items()}

    def read(self, run: Run, action: Action) -> str:
        """Handle `@read path` or `@read path:FIRST-LAST`. Return as many of those lines as fit."""
        name, first, last = split_range(action.argument)
        text = files.text_in(_inside(run, name))
        for secret in self.runner.keys.values:  # before a line is cut, and without changing the numbering
            text = text.replace(secret, WITHHELD + "\n" * secret.count("\n"))
        lines, first = files.lines_of(text), max(first, 1)
        if not lines:
            return "empty"
        if first > len(lines):
            raise ToolError(f"The file has only {len(lines)} lines.")
        if 0 < last < first:
            raise ToolError("The last line comes before the first. Give the numbers of both, not a count.")
        last, room = min(last or len(lines), len(lines)), _room(run, action)
        numbered = (f"{number}\t{lines[number - 1]}" for number in range(first, last + 1))
        shown = _as_many_as_fit(numbered, room, LONGEST_LINE)
        end = first + len(shown) - 1
        more = f". No more fit; to go on, read from line {end + 1}" if end < last else ""
        return "\n".join([f"lines {first} to {end} of {len(lines)}{more}", *shown])

    def search(self, run: Run, action: Action) -> str:
        """Handle `@search pattern`, with an optional block for a path. Return the lines that match.

        It is `git grep`, run like one of the model's commands. So a slow pattern has a time limit.
        """
        if not action.argument:
            raise ToolError("Give the pattern to search for.")
        name = "".join(action.blocks).strip() or "."
        if not _inside(run, name).exists() and not set(name) & set("*?["):
            raise ToolError(f"There is no file or folder {name}.")
        path, pattern = shlex.quote(name), shlex.quote(action.argument)
        # A path that git ignores, such as a library in node_modules, is searched if it is asked for.
        skip_ignored = f"$(git check-ignore -q -- {path} 2>/dev/null || echo --exclude-standard)"
        for syntax in ("--perl-regexp", "--extended-regexp", "--fixed-strings"):  # git may lack the first
            grep, what = f"git -c core.quotePath=false grep -n -I {syntax}", f"-e {pattern} -- {path}"
            # The first finds committed files even if they are ignored; the second, new files and submodules.
            result = self._run(run, f"{grep} {what}; {grep} --no-index {skip_ignored} {what}")
            if result.exit_code != _BAD_PATTERN:
                break
        if result.exit_code not in (0, 1):
            raise ToolError(f"The search failed: {result.output[-200:]}")
        as_text = " for the exact text, since the pattern is not valid" if syntax == "--fixed-strings" else ""
        return _show_matches(result.output, _room(run, action), as_text)

    def run_command(self, run: Run, action: Action) -> str:
        """Handle `@run command`, or `@run` with one block. Run the command in the sandbox."""
        command = "\n".join([action.argument, *action.blocks]).strip()
        if not command:
            raise ToolError("Give the command to run.")
        result = self._run(run, command)
        status = "timed out" if result.exit_code is None else f"exit {result.exit_code}"
        output = result.output.replace(f"{self.checkout.work}/", "")
        return f"{status}\n{shorten(output, _room(run, action))}".rstrip()

    def _run(self, run: Run, command: str) -> CommandResult:
        self.checkout.use_scratch_git()
        job = self.runner.job(run.until_window_ends)
        return job.run(command, run.settings.command_seconds, limit=WHOLE_OUTPUT)


def write(run: Run, action: Action) -> str:
    """Handle `@write path` with one block. Replace the whole file."""
    text = "".join(action.blocks)
    text.encode()  # if the text cannot be stored, fail before the file is opened and emptied
    warning = _syntax_warning(run.work / action.argument, text)
    return slots.write(run, action) + warning


def edit(run: Run, action: Action) -> str:
    """Handle `@edit path` with two blocks. Replace the first block's text, which must occur once."""
    path = run.work / action.argument
    text = files.edited(path, action.blocks)
    warning = _syntax_warning(path, text)
    pairs = zip_longest(files.lines_of(files.text_in(path)), files.lines_of(text))
    line = next((number for number, (old, new) in enumerate(pairs, 1) if old != new), None)
    path.write_bytes(text.encode())
    return f"replaced, with the first change in line {line}{warning}" if line else "replaced"


def list_folder(run: Run, action: Action) -> str:
    """Handle `@list path`. Return the names in that folder."""
    paths = sorted(path for path in (run.work / action.argument).iterdir() if path.name != ".git")
    names = [f"{path.name}/" if path.is_dir() else path.name for path in paths]
    most = len(_as_many_as_fit(names, _room(run, action), LONGEST_LINE))
    return name_some(names, most, "\n") or "empty"


def _show_matches(output: str, room: int, how: str) -> str:
    matches = list(dict.fromkeys(output.split("\n"))) if output else []
    if not matches:
        return f"no matches{how}"
    shown = _as_many_as_fit(matches[:MOST_MATCHES], room - len(how), LONGEST_MATCH)
    total = "1 match" if len(matches) == 1 else f"{len(matches)} matches"
    if len(output.encode()) >= WHOLE_OUTPUT:  # the runner has dropped some
        total = "very many matches"
    if len(shown) < len(matches):
        return "\n".join([f"the first {len(shown)} of {total}{how}. Narrow the pattern or the path", *shown])
    return "\n".join([f"{total}{how}", *shown])


def _syntax_warning(path: Path, text: str) -> str:
    """Return a warning if the text breaks a file's syntax.

    The course's tools refuse such a change. But a real project may use a newer Python than ours.
    """
    fault = files.new_syntax_fault(path, text)
    return f". Warning: the file may not parse now. {fault}." if fault else ""


def _inside(run: Run, name: str) -> Path:
    """Return the path of a file to read. Raises ToolError if it is outside the checkout.

    The guard cannot check this path, because it does not understand the range of lines after the name.
    """
    if refusal := refuse_path(run.work, name):
        raise ToolError(refusal)
    return run.work / name


def _room(run: Run, action: Action) -> int:
    """Return how many characters a result may have after its first line, which also repeats the call."""
    return max(run.settings.observation_limit - len(action.argument) - _FIRST_LINE, 40)


def _as_many_as_fit(lines: Iterable[str], room: int, longest: int) -> list[str]:
    """Return the first lines that fit in `room` characters together. A line that is too long says so."""
    shown: list[str] = []
    longest = min(longest, room - 1)
    for line in lines:
        line = clip(line, longest, " [line cut]")
        room -= len(line) + 1
        if room < 0:
            break
        shown.append(line)
    return shown
