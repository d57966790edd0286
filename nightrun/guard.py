"""The guard slot: code that refuses irreversible actions, and paths outside the work directory.

It is not a sandbox. It reads a call's words and cannot know what a program will do once it runs:
a script that the model writes and then starts gets past it.
"""

import os
import re
import shlex
from pathlib import Path

from .core.types import Action
from .run import Run
from .tools import split_start

# What no rollback undoes. Deleting a committed file in the work directory is not on the list.
IRREVERSIBLE = {
    r"\bgit\b[^;&|\n]*\s(push|filter-branch|update-ref|reflog|gc|prune)(\s|$)": "publish or rewrite history",
    r"\bgit\b[^;&|\n]*\s(reset\s+--hard|clean\s|branch\s+-[dDfM]|stash\s+(drop|clear))": "discard work",
    r"(^|[;&|(\n])\s*(sudo|doas|shred|mkfs\S*|shutdown|reboot|killall|pkill)(\s|$)": "act on the machine",
    r"(?i)\bdrop\s+(table|database)\b": "destroy a database",
}
_OPERATORS = set("();&|\n")
_SHELLS = ("sh", "bash", "zsh", "dash")


def refuse(run: Run, action: Action) -> str:
    """Why the action must not be carried out, or "" if it may be."""
    if action.tool == "run":
        return refuse_command(run.work, "\n".join([action.argument, *action.blocks]))
    if action.tool == "read":
        return refuse_path(run.work, split_start(action.argument)[0])
    if action.tool in ("write", "edit", "list"):
        return refuse_path(run.work, action.argument)
    return ""


def refuse_path(work: Path, path: str) -> str:
    # Links are followed first: a path inside the work directory can lead anywhere.
    top, target = work.resolve(), Path(os.path.realpath(work / path))
    if not target.is_relative_to(top):
        return f"{path} is outside the work directory. Use only files inside it."
    if ".git" in (part.lower() for part in target.relative_to(top).parts):
        return f"{path} belongs to git, and holds the green points. Leave it alone."
    return ""


def refuse_command(work: Path, command: str) -> str:
    for pattern, harm in IRREVERSIBLE.items():
        if re.search(pattern, command):
            return f"That could {harm}, which cannot be undone. Leave it for a person."
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError as error:
        return f"The command could not be read ({error}). Put it more simply."
    program = ""
    for word in words:
        if word and set(word) <= _OPERATORS:
            program = ""
        elif not program:
            program = Path(word).name  # programs live outside the work directory, and that is fine
        elif reason := _refuse_word(work, program, word):
            return reason
    return ""


def _refuse_word(work: Path, program: str, word: str) -> str:
    if program in _SHELLS and " " in word:
        return refuse_command(work, word)
    path = os.path.expanduser(os.path.expandvars(word.rpartition("=")[2]))
    if path == os.devnull:
        return ""
    # "/notes" is more likely a pattern or part of a URL than a place on this machine.
    top = Path(*Path(path).parts[:2])
    if top.is_absolute() and not os.path.exists(top) and "*" not in top.name:
        return ""
    return refuse_path(work, path)
