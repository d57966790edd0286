"""Undoes commits in memory, so that several ways can be tried and a conflict changes nothing.

Git reports a conflict when two changes are next to each other, as when each feature adds a function to the
end of one file. Here only changes to the same lines conflict. The checks then decide whether the result
works.
"""

import difflib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ..core import git
from .commits import ABSENT, Commit, File

Edit = tuple[int, int, list[str]]  # the lines from, the lines to, and what takes their place


class Clash(Exception):
    """The lines that a commit wrote in this file have been changed since."""


class Undoing:
    def __init__(self, work: Path, commit: str) -> None:
        self._work = work
        listed = git.command(work, "ls-tree", "-r", "-z", commit).split("\0")[:-1]
        rows = (row.partition("\t") for row in listed)
        self._files = {name: File(about.split()[0], about.split()[2]) for about, _, name in rows}
        self._merged: dict[str, str] = {}  # texts that git does not hold yet, under names of our own
        self._text = cache(self._read)

    def without(self, commits: Iterable[Commit]) -> dict[str, File]:
        """Return the files that change if these commits, given newest first, are undone. Raises Clash."""
        changed: dict[str, File] = {}
        for commit in commits:
            for name, (before, after) in commit.work.items():
                changed[name] = self._undo(
                    name, changed.get(name, self._files.get(name, ABSENT)), before, after
                )
        present = {name for name, file in (self._files | changed).items() if file != ABSENT}
        for name in present.intersection(changed).difference(self._files):  # a folder may be in its place
            if any(other.startswith(f"{name}/") or name.startswith(f"{other}/") for other in present):
                raise Clash(name)
        return {name: file for name, file in changed.items() if file != self._files.get(name, ABSENT)}

    def stored(self, file: File) -> File:
        """Write a merged file's text into git, and return the file with its real id."""
        if file.blob not in self._merged:
            return file
        blob = git.feed(self._work, self._merged[file.blob], "hash-object", "-w", "--stdin")
        return File(file.mode, blob.strip())

    def _undo(self, name: str, now: File, before: File, after: File) -> File:
        if now in (before, after):
            return before
        if not all(file.mode.startswith("100") for file in (now, before, after)):  # gone, a link, a submodule
            raise Clash(name)
        texts = [self._text(file.blob) for file in (after, now, before)]
        if any("\0" in text for text in texts) or (text := merge_lines(*texts)) is None:
            raise Clash(name)
        self._merged[blob := f"merged-{len(self._merged)}"] = text
        return File(before.mode if now.mode == after.mode else now.mode, blob)

    def _read(self, blob: str) -> str:
        return (
            self._merged[blob] if blob in self._merged else git.command(self._work, "cat-file", "blob", blob)
        )


def merge_lines(base: str, one: str, other: str) -> str | None:
    """Return `base` with the changes of both, or None if they change the same lines in different ways."""
    lines, now = _lines(base), _lines(one)
    ours = next(_readings(lines, now))
    for theirs in _readings(lines, _lines(other)):
        merged = _edited(lines, ours + [edit for edit in theirs if edit not in ours])
        if merged := merged or _edited_where_found(lines, theirs, now):
            return "".join(merged)[:-1]
    return None


def _edited_where_found(lines: list[str], edits: list[Edit], now: list[str]) -> list[str] | None:
    """Apply each edit where its block of lines stands in `now`, if every block is there exactly once."""
    moved = []
    for start, end, new in edits:
        block = lines[start:end]
        if len(block) < 2 or len(_places(block, lines)) != 1 or len(found := _places(block, now)) != 1:
            return None
        moved.append((found[0], found[0] + len(block), new))
    return _edited(now, moved)


def _places(block: list[str], lines: list[str]) -> list[int]:
    return [at for at, line in enumerate(lines) if line == block[0] and lines[at : at + len(block)] == block]


def _edited(lines: list[str], edits: list[Edit]) -> list[str] | None:
    merged: list[str] = []
    last = (-1, 0)
    for start, end, new in sorted(edits):
        if start < last[1] or (start, end) == last:
            return None
        merged += [*lines[last[1] : start], *new]
        last = start, end
    return merged + lines[last[1] :]


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n")]


def _readings(old: list[str], new: list[str]) -> Iterator[list[Edit]]:
    """Yield the ways to describe a change as edits. Lines that repeat, such as blank ones, allow several."""
    start, end = _common_start(old, new), _common_start(old[::-1], new[::-1])
    shorter = min(len(old), len(new))
    margins = (start, min(end, shorter - start)), (min(start, shorter - end), end)
    for head, tail in dict.fromkeys(margins):
        was, now = old[head : len(old) - tail], new[head : len(new) - tail]
        steps = difflib.SequenceMatcher(None, was, now).get_opcodes()
        yield [(head + a, head + b, now[c:d]) for kind, a, b, c, d in steps if kind != "equal"]


def _common_start(one: list[str], other: list[str]) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)
