"""What the guard knows about common programs: which uses cannot be undone, and which words are paths."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import PurePath

from .command_line import UNKNOWN

SHELLS = ("sh", "bash", "zsh", "dash")
DELETERS = ("rm", "rmdir", "mv", "unlink", "truncate")
CREATORS = ("mkdir", "touch", "cp", "mv", "tee", "ln", "install")
COPIERS = ("cp", "mv", "ln", "rsync")
READERS = ("cat", "du", "find", "grep", "head", "ls", "rg", "tail", "tree", "wc")

# Commands that a rollback cannot undo. Deleting a committed file in the work directory is not on the list.
# Each pattern is matched against the start of a command, so the same words in a message do no harm.
IRREVERSIBLE = {
    r"git (push|filter-branch|filter-repo|update-ref|gc|prune|reflog (expire|delete))( |$)": (
        "publish or rewrite history"
    ),
    r"git (reset .*--ha|clean(?!.* (-\w*n\w*|--dry-run)( |$))|stash (drop|clear)|worktree remove)"
    r"|git (branch|tag)( .*)? (-[dDfM]+|--delete|--force)( |$)": "discard work",
    r"(sudo|doas|su|shred|mkfs\S*|shutdown|reboot|killall|pkill)( |$)|git config .*--(global|system)": (
        "act on the whole machine"
    ),
    r"(npm|pnpm|yarn|cargo|uv|poetry) publish|twine upload|docker push": "publish a release",
    r"dropdb( |$)": "destroy a database",
}
# The words that decide whether those patterns match. A word that is unknown in advance could be any of them.
_DECIDING = ("git", "push", "--hard", "drop", "expire", "remove", "-D", "--global", "publish", "upload")
_DATABASE_CLIENTS = ("sqlite3", "psql", "mysql", "mariadb")
_DROP = re.compile(r"\bdrop\s+(table|database|schema)\b", re.IGNORECASE)

# Programs that run another program. Each is listed with its options that take a value.
_WRAPPERS = {
    "command": (),
    "env": ("-u",),
    "exec": (),
    "nice": ("-n",),
    "nohup": (),
    "time": (),
    "timeout": ("-k", "-s"),
    "xargs": ("-I", "-n", "-P", "-d", "-L"),
}
_NO_PATHS = ("echo", "printf", "tr", "which", "type", "basename", "dirname")
_PATTERN_FIRST = ("grep", "egrep", "fgrep", "rg", "sed", "awk", "jq")
_FILTERS = ("--exclude", "--exclude-dir", "--include", "--glob", "--grep", "--message")
_TEXT_OPTIONS = {
    "git": ("-m", "-am", "-S", "-G"),
    "python": ("-c", "-k"),
    "pytest": ("-k", "-m"),
    "node": ("-e",),
    "cut": ("-d",),
    "sort": ("-t",),
    "awk": ("-F", "-v"),
    "find": ("-name", "-iname", "-path", "-regex"),
    "grep": ("-e", "-A", "-B", "-C", "-m"),
    "rg": ("-e", "-A", "-B", "-C", "-m", "-g", "-t"),
    "sed": ("-e",),
}


def unwrap(words: Sequence[str]) -> tuple[str, list[str]]:
    """Return the program that really runs, and its arguments: `rm` and `a` for `timeout 5 /bin/rm a`."""
    program, arguments = re.sub(r"(?<=^python)[\d.]+$", "", PurePath(words[0]).name), list(words[1:])
    if program not in _WRAPPERS:
        return program, arguments
    while arguments and re.match(r"-|\d|\w+=", arguments[0]):
        del arguments[: 2 if arguments[0] in _WRAPPERS[program] else 1]
    from_input = [UNKNOWN] if program == "xargs" else []
    return unwrap([*arguments, *from_input]) if arguments else (program, [])


def harm(program: str, arguments: Sequence[str], line: str) -> str:
    """Return the permanent harm that this command could do, or "". `line` is the whole command line."""
    if program in _DATABASE_CLIENTS and _DROP.search(line):
        return "destroy a database"
    while program == "git" and arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1 :]
    for command in _readings([program, *arguments]):
        for pattern, what in IRREVERSIBLE.items():
            if re.match(pattern, command):
                return what
    return ""


def _readings(words: list[str]) -> Iterator[str]:
    """Yield the command, and each command that it could become, as `git reset $(...)` could add `--hard`."""
    yield " ".join(words)
    for at, word in enumerate(takewhile(lambda each: each != "--", words)):
        if UNKNOWN in word:
            for guess in fnmatch.filter(_DECIDING, word.replace(UNKNOWN, "*")):
                yield " ".join([*words[:at], guess, *words[at + 1 :]])


def paths_in(program: str, arguments: Sequence[str]) -> Iterator[str]:
    """Yield the arguments that may name a file. Skip those known to be a pattern, a message or code."""
    text_options = (*_FILTERS, *_TEXT_OPTIONS.get(program, ()))
    pattern_is_next = program in _PATTERN_FIRST and not {"-e", "-f", "--files"} & set(arguments)
    words = iter(() if program in _NO_PATHS else arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if word in text_options:
            next(words, None)
        elif word.startswith("--"):
            if equals and option not in text_options:
                yield value
        elif word.startswith("-"):
            if word[:2] not in text_options and word[2:].startswith(("/", "../", "~")):
                yield word[2:]
        elif pattern_is_next:
            pattern_is_next = False
        else:
            yield value if program == "dd" else word
