"""Finds changes that the user should review in a commit whose checks have passed.

A check tests one feature. It does not notice a new dependency, or damage to a file that it never reads. These
rules only compare each file before and after, so they may also report a change that was intended.
"""

import codecs
import contextlib
import difflib
import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ...disk.notes import INIT_FILE
from ...loop.transcript import clip, name_some
from ...morning.review import Concern
from ...morning.timeline import count

MANY_FILES = 100
LARGE_FILE = 1_000_000  # bytes
_FEW_LINES = 10  # a file that loses fewer is not worth naming, unless they were long
_FEW_BYTES = 1000
_REWRITTEN = 50  # lines. To lose this many is worth naming even if as much new text came in their place
_MOST_QUOTED = 6  # lines
_MOST_NAMED = 4  # files

# Files in which only some tables name dependencies, each with words from the names of those tables.
_TABLES = {
    "package.json": ("dependencies", "overrides", "resolutions"),
    "pyproject.toml": ("dependenc", "requires", "sources", "index"),
    "Cargo.toml": ("dependencies", "patch"),
    "composer.json": ("require", "repositories"),
}
_LISTS = (
    *(
        "*requirements*.txt",
        "*requirements*.in",
        "*requirements/*.txt",
        "constraints*.txt",
        "environment.y*ml",
    ),
    *("setup.py", "setup.cfg", "go.mod", "Gemfile", "*.gemspec", "pom.xml", "build.gradle*", "*.csproj"),
    *("Pipfile", ".gitmodules"),
)
_LOCKS = ("*.lock", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "bun.lockb", "go.sum", "pylock.toml")
# Files that git, an editor, a shell or a CI service runs or obeys without being asked.
_AUTOMATIC = (
    *(".husky/*", ".githooks/*", ".pre-commit-config.y*ml", "*lefthook.y*ml", ".gitattributes"),
    *(
        "pre-commit",
        "pre-merge-commit",
        "pre-push",
        "post-checkout",
        "post-commit",
        "post-merge",
        "*commit-msg",
    ),
    *(".envrc", "*mise.toml", ".vscode/tasks.json", ".devcontainer/*", ".npmrc", ".yarnrc*", ".pnpmfile.*js"),
    *(".github/workflows/*", ".github/actions/*", ".gitlab-ci.yml", ".circleci/*", ".buildkite/*"),
    *("Jenkinsfile", "azure-pipelines.y*ml", "bitbucket-pipelines.yml", ".travis.yml"),
)
_INSTALL_SCRIPTS = (
    "preinstall",
    "install",
    "postinstall",
    "prepublish",
    "preprepare",
    "prepare",
    "postprepare",
)
_INSTALLED = {"node_modules", "site-packages", "vendor"}  # a list in these folders is a package's own
_MARKS = {
    codecs.BOM_UTF8: "UTF-8 with a byte order mark",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_LEGACY = "an older encoding, such as Windows-1252"
_REPLACEMENT = "\ufffd".encode()


def names_packages(name: str) -> bool:
    """Return whether this file says what is installed."""
    return name == INIT_FILE or _matches(name, (*_TABLES, *_LISTS))


def is_lock_file(name: str) -> bool:
    return _matches(name, _LOCKS)


def automation_concerns(names: Iterable[str]) -> Iterator[Concern]:
    """Name the files among these that the user's own tools would run after a merge, such as git's hooks."""
    if found := [name for name in names if _matches(name, _AUTOMATIC)]:
        where = "can run commands on your machine or in your CI, outside the sandbox"
        yield Concern(f"It changed {name_some(found, _MOST_NAMED)}, which {where}.")


def set_up_concerns(name: str, old: bytes, new: bytes) -> Iterator[Concern]:
    """Say what a change to `init.sh` or to a list of dependencies adds and removes."""
    before, after = _entries(name, old), _entries(name, new)
    if name == INIT_FILE:
        text = f"It changed {name}, which runs before every round of checks."
    elif _matches(name, _TABLES):
        text = f"It changed the dependencies in {name}."
    else:
        text = f"It changed {name}, which lists dependencies."
        before, after = sorted(before), sorted(after)
    if before != after:
        yield Concern(text, _quote(before, after))
    if _matches(name, ["package.json"]) and (scripts := _install_scripts(new)) != _install_scripts(old):
        text = (
            f"It changed the install scripts in {name}. They run on your machine when you install the "
            "package."
        )
        yield Concern(text, _quote(_install_scripts(old), scripts))


def _install_scripts(package: bytes) -> list[str]:
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        scripts = json.loads(package)["scripts"]
        return [f"{name}: {scripts[name]}" for name in _INSTALL_SCRIPTS if name in scripts]
    return []


def _quote(before: list[str], after: list[str]) -> tuple[str, ...]:
    """Return the first few lines that were removed or added."""
    diff = list(difflib.unified_diff(before, after, n=0))[2:]
    lines = [clip(f"{line[0]} {line[1:]}", 200, "...") for line in diff if line[0] in "+-"]
    if len(lines) > _MOST_QUOTED:
        lines[_MOST_QUOTED - 1 :] = [f"and {len(lines) - _MOST_QUOTED + 1:,} more"]
    return tuple(lines)


def damage(name: str, old: bytes, new: bytes) -> list[Concern]:
    """Say whether a text file lost most of its text, its encoding or its line ends."""
    if b"\0" in old and not old.startswith(tuple(_MARKS)):
        return []
    found = (_encoding_change(old, new), _line_end_change(old, new))
    return [Concern(f"{name} {text}.") for text in (_loss(old, new), *found) if text]


def new_file_concerns(sizes: Mapping[str, int]) -> Iterator[Concern]:
    """Say whether there are very many new files, or large ones. `sizes` has each one's size in bytes."""
    if len(sizes) >= MANY_FILES:
        folders = Counter(name.partition("/")[0] for name in sizes if "/" in name)
        most = [f", {number:,} of them in {folder}/" for folder, number in folders.most_common(1)]
        yield Concern(f"It added {len(sizes):,} files{''.join(most)}.")
    if large := [f"{name} ({size / 1e6:.1f} MB)" for name, size in sizes.items() if size >= LARGE_FILE]:
        yield Concern(f"It added {count(len(large), 'large file')}: {name_some(large, _MOST_NAMED)}.")


def removal_concern(names: Sequence[str]) -> Concern:
    return Concern(f"It removed {name_some(names, _MOST_NAMED)}.")


def exposure_concern(names: Sequence[str]) -> Concern:
    # A file such as `.env` matters more than a folder of build products, so files are named first.
    listed = name_some(sorted(names, key=lambda name: name.endswith("/")), _MOST_NAMED)
    return Concern(f"It makes git stop ignoring your {listed}, so `git add .` would stage those files.")


def _matches(name: str, patterns: Iterable[str]) -> bool:
    path = PurePosixPath(name)
    if not _INSTALLED.isdisjoint(path.parts):
        return False
    return any(fnmatchcase(name if "/" in pattern else path.name, pattern) for pattern in patterns)


def _entries(name: str, content: bytes) -> list[str]:
    """Return the dependencies in a file of tables, or else the lines that are not comments."""
    text = content.decode("utf-8-sig", "replace")
    if text.strip() and _matches(name, _TABLES):
        with contextlib.suppress(ValueError, RecursionError):  # then its lines are compared
            document = json.loads(text) if name.endswith(".json") else tomllib.loads(text)
            return sorted(_dependencies(document, _TABLES[PurePosixPath(name).name]))
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def _dependencies(value: object, words: Sequence[str], keys: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield each value in a table whose name holds one of `words`, after the keys from that table on."""
    if isinstance(value, dict):
        for key, each in value.items():
            is_inside = keys or any(word in key.lower() for word in words)
            yield from _dependencies(each, words, (*keys, key) if is_inside else ())
    elif isinstance(value, list):
        for each in value:
            yield from _dependencies(each, words, keys)
    elif keys:
        yield f"{'.'.join(keys)}: {value}"


def _loss(old: bytes, new: bytes) -> str:
    """Describe how a file lost more than half of its lines or its text.

    Returns "" for a smaller loss, and for a loss below `_FEW_LINES`, `_REWRITTEN` or `_FEW_BYTES`,
    whichever applies.
    """
    before, after = _words_of_lines(old), _words_of_lines(new)
    gone, total = (before - after).total(), before.total()
    shrank = _length(after) < _length(before) / 2
    if gone > total / 2 and gone >= (_FEW_LINES if shrank else _REWRITTEN):
        if shrank:
            return f"lost {gone:,} of its {total:,} lines"
        return f"had {gone:,} of its {total:,} lines replaced"
    if shrank and _length(before) >= _FEW_BYTES:
        return f"shrank from {len(old):,} bytes to {len(new):,}"
    return ""


def _words_of_lines(content: bytes) -> Counter[str]:
    """Count the lines that are not blank, without their spaces, so that a new indentation loses nothing."""
    return Counter(filter(None, ("".join(line.split()) for line in _text(content).splitlines())))


def _length(lines: Counter[str]) -> int:
    return sum(len(line) * number for line, number in lines.items())


def _text(content: bytes) -> str:
    return content.decode("utf-16" if _encoding(content) == "UTF-16" else "utf-8-sig", "replace")


def _encoding(content: bytes) -> str:
    if marked := [name for mark, name in _MARKS.items() if content.startswith(mark)]:
        return marked[0]
    try:
        content.decode()
    except UnicodeDecodeError:
        return _LEGACY
    return "UTF-8"


def _encoding_change(old: bytes, new: bytes) -> str:
    if (lost := new.count(_REPLACEMENT) - old.count(_REPLACEMENT)) > 0:
        return (
            f"has {count(lost, 'character')} replaced by \ufffd, which happens when a file is read with the "
            "wrong encoding"
        )
    if garbled := _garbled_lines(old, new):
        return f"has lost accents or other characters that are not ASCII, in {count(garbled, 'line')}"
    before, after = _encoding(old), _encoding(new)
    if before != after and new and not (before == _LEGACY and new.isascii()):
        return f"was saved in {before}, and is now in {after}"
    return ""


def _garbled_lines(old: bytes, new: bytes) -> int:
    """Count the lines that came back without the characters that are not ASCII, or with them misread."""
    added = set(new.splitlines()) - set(old.splitlines()) - {b""}
    number = 0
    for line in old.splitlines():
        if not line.isascii():
            text = line.decode(errors="replace")
            spoilt = {text.encode("ascii", errors) for errors in ("ignore", "replace")}
            if _encoding(line) != _LEGACY:
                spoilt |= {line.decode(wrong, "ignore").encode() for wrong in ("latin-1", "cp1252")}
            if spoilt & added:
                number += 1
    return number


def _line_end_change(old: bytes, new: bytes) -> str:
    before, after = _line_ends(old), _line_ends(new)
    return (
        f"had {before} line endings, and now has {after} line endings"
        if before and after and before != after
        else ""
    )


def _line_ends(content: bytes) -> str:
    text = _text(content)
    windows, every = text.count("\r\n"), text.count("\n")
    if not every:
        return ""
    return "Windows (CRLF)" if windows == every else "mixed" if windows else "Unix (LF)"
