"""The guard slot: code that refuses irreversible actions, and paths outside the work directory.

It is not a sandbox. It reads only the words of a tool call, and cannot know what a program will do.
For example, it does not stop a harmful script that the model writes and then runs.
"""

import fnmatch
import glob
import os
import re
from pathlib import Path

from ...core.types import Action
from ...loop.run import Run
from ...tools.files import split_start
from ...tools.keys import command_environment
from .command_line import UNKNOWN, commands_in
from .programs import COPIERS, CREATORS, DELETERS, READERS, SHELLS, harm, paths_in, unwrap

_HARMLESS = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/zero", "/dev/urandom")


def refuse(run: Run, action: Action) -> str:
    """Return the reason to refuse the action, or "" if the action is allowed."""
    if action.tool == "run":
        return refuse_command(run.work, "\n".join([action.argument, *action.blocks]))
    if action.tool == "read":
        return refuse_path(run.work, split_start(action.argument)[0])
    if action.tool in ("write", "edit", "list"):
        return refuse_path(run.work, action.argument)
    return ""


def refuse_path(work: Path, path: str, here: Path | None = None, only_reads: bool = False) -> str:
    """Return the reason to refuse `path`, or "". A relative path starts at `here` (by default `work`)."""
    # Follow symbolic links first, because a link inside the work directory can lead anywhere.
    top, target = work.resolve(), Path(os.path.realpath((here or work) / path))
    if not target.is_relative_to(top):
        return f"{path} is outside the work directory. Use only files inside it."
    if not only_reads and ".git" in (part.lower() for part in target.relative_to(top).parts):
        return f"{path} belongs to git, and holds the green points. Leave it alone."
    return ""


def refuse_command(work: Path, command: str, here: Path | None = None) -> str:
    """Return the reason to refuse a shell command line, or "" if it is allowed."""
    try:
        return _refuse_line(work, command, here or work)
    except (ValueError, RecursionError) as error:  # refuse a command that cannot be parsed
        return f"The command could not be read ({error}). Put it more simply."


def _refuse_line(work: Path, line: str, start: Path) -> str:
    folders: dict[tuple[int, ...], Path] = {(): start}  # the current folder of each subshell
    made: set[Path] = set()
    for command in commands_in(line, command_environment()):
        shells = command.shells
        here = next(folders[shells[:n]] for n in range(len(shells), -1, -1) if shells[:n] in folders)
        if not command.words:
            if reason := _refuse_argument(work, here, ">", command.redirect):
                return reason
            continue
        program, arguments = unwrap(command.words)
        if what := harm(program, arguments, line):
            return f"That could {what}, which cannot be undone. Leave it for a person."
        paths = list(paths_in(program, arguments))
        if program == "cd" and not paths:
            return "Give `cd` a folder inside the work directory."
        if program == "cd" and any(UNKNOWN in path for path in paths):
            return "Where `cd` would go cannot be told beforehand. Spell out the folder."
        if reason := _refuse_program(work, here, program, arguments, command.stdin):
            return reason
        if program == "mkdir":
            made.update(here / path for path in paths)
        # After a `cd` that fails, the shell stays in the same folder.
        elif program == "cd" and (os.path.isdir(here / paths[0]) or here / paths[0] in made):
            folders[shells] = here / paths[0]
    return ""


def _refuse_program(work: Path, here: Path, program: str, arguments: list[str], stdin: str = "") -> str:
    if program == "eval":
        return _refuse_line(work, " ".join(arguments), here)
    if program in SHELLS:
        words = [word for word in arguments if not word.startswith("-") and word != "pipefail"]
        if words and any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in arguments):
            return _refuse_line(work, words[0], here)
        if stdin:
            return _refuse_line(work, stdin, here)
        if not words and "--version" not in arguments:
            return "Commands piped into a shell cannot be checked. Run them directly."
    if program == "find" and "-delete" in arguments and not {"-name", "-iname", "-path"} & set(arguments):
        program = "rm"
    for path in paths_in(program, arguments):
        if reason := _refuse_argument(work, here, program, path):
            return reason
    return _refuse_arrivals(work, here, arguments) if program in COPIERS else ""


def _refuse_arrivals(work: Path, here: Path, arguments: list[str]) -> str:
    """Return the reason to refuse a copy or a move that could replace the repository's `.git`, or ""."""
    paths = list(paths_in("cp", arguments))
    target_comes_first = any(word.startswith(("-t", "--target-directory")) for word in arguments)
    if (
        len(paths) < 2
        or Path(os.path.realpath(here / paths.pop(0 if target_comes_first else -1))) != work.resolve()
    ):
        return ""
    for source in paths:
        name = os.path.basename(source.rstrip("/")).lower()
        # An earlier command of the line may make the files, so a pattern counts even if nothing matches now.
        could_match = name.startswith(".") and fnmatch.fnmatchcase(".git", name)
        if could_match or (name == "." and os.path.lexists(here / source / ".git")):
            return f"{source} could replace .git, which holds the green points. Name the files."
    return ""


def _refuse_argument(work: Path, here: Path, program: str, word: str) -> str:
    path = os.path.expanduser(word)
    if path in _HARMLESS:
        return ""
    if program in DELETERS and path.removeprefix("./").startswith(UNKNOWN):
        return f"Which files `{program}` would get cannot be told beforehand. Spell out the paths."
    if program in ("rm", "rmdir") and Path(os.path.realpath(here / path)) == work.resolve():
        return "That could delete the whole work directory, green points included. Name the files."
    if program not in (">", *CREATORS, *DELETERS) and _only_looks_like_a_path(path):
        return ""
    only_reads = program in READERS
    if reason := refuse_path(work, path, here, only_reads):
        return reason
    matches = glob.iglob(path, root_dir=here)  # a pattern may match a link
    return next(filter(None, (refuse_path(work, match, here, only_reads) for match in matches)), "")


def _only_looks_like_a_path(word: str) -> bool:
    """Return whether `word` starts at a top folder that does not exist. `/notes` is probably from a URL."""
    top = Path(*Path(word).parts[:2])
    return top.is_absolute() and not glob.glob(str(top))
