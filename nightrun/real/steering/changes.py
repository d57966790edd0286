"""Reading from git what a feature's commits changed: each file's lines, and what deserves a look."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from ...loop.transcript import name_some
from ...morning.review import Concern, FileChange
from ..commits import ABSENT, Change, Commit, File, net_changes
from . import concerns
from .ignoring import no_longer_ignored

_LARGEST_READ = 2_000_000  # bytes. Of a larger file, only the size is compared
_READ_AT_ONCE = 10  # files


@dataclass(frozen=True)
class LineCount:
    added: int
    removed: int
    moved_from: str = ""


LineCounts = Mapping[str, LineCount]  # of one commit, by each file's name after it


def count_lines(repo: Path, commits: Iterable[Commit]) -> dict[str, LineCounts]:
    """Return the lines added to and removed from each file, by the commit's id. A binary file has none."""
    counts: dict[str, dict[str, LineCount]] = {commit.id: {} for commit in commits}
    options = ("--stdin", "-r", "-z", "--numstat", "--find-renames", "--no-textconv", "--no-ext-diff")
    words = iter(git.feed(repo, _lines(counts), "diff-tree", *options).split("\0")[:-1])
    files: dict[str, LineCount] = {}
    for word in words:
        if word in counts:
            files = counts[word]
            continue
        added, removed, name = word.split("\t", 2)
        moved_from, name = ("", name) if name else (next(words), next(words))
        files[name] = LineCount(_number(added), _number(removed), moved_from)
    return dict(counts)


def files_of(commits: Sequence[Commit], counts: Mapping[str, LineCounts]) -> list[FileChange]:
    """Return the files that these commits, given newest first, change when they are taken together."""
    net = net_changes(commits)
    lines = {name: [counts[each.id][name] for each in commits if name in counts[each.id]] for name in net}
    moves = {name: each.moved_from for name in net for each in lines[name] if each.moved_from in net}
    moved_away, files = set(moves.values()), []
    for name, (old, new) in sorted(net.items()):
        added, removed = sum(each.added for each in lines[name]), sum(each.removed for each in lines[name])
        if name in moves:
            files.append(FileChange(f"{moves[name]} → {name}", "moved", added, removed))
        elif not (name in moved_away and new == ABSENT):
            how = "added" if old == ABSENT else "removed" if new == ABSENT else "changed"
            files.append(FileChange(name, how, added, removed))
    return files


def concerns_of(repo: Path, commit: Commit, counts: LineCounts) -> list[Concern]:
    """Return the changes in this commit that the user should review, with changes to the setup first."""
    changes = dict(commit.work)
    for name, lines in counts.items():
        if name in changes and lines.moved_from in changes and not concerns.names_packages(name):
            changes[name] = changes.pop(lines.moved_from)[0], changes[name][1]
    changes = {name: change for name, change in changes.items() if _changes_content(change)}
    sizes = _sizes(repo, {file.blob for change in changes.values() for file in change})
    locks = [name for name in changes if concerns.is_lock_file(name)]
    added = {name: sizes[new.blob] for name, (old, new) in changes.items() if old == ABSENT}
    removed = [name for name, (old, new) in changes.items() if new == ABSENT and sizes[old.blob]]

    set_up: list[Concern] = []
    damage: list[Concern] = []
    to_read = {}
    for name, (old, new) in changes.items():
        before, after = sizes[old.blob], sizes[new.blob]
        is_edit = ABSENT not in (old, new) and name not in locks
        if max(before, after) <= _LARGEST_READ and (is_edit or concerns.names_packages(name)):
            to_read[name] = old, new
        elif is_edit and after < before / 2:
            damage.append(Concern(f"{name} shrank from {before:,} bytes to {after:,}."))
    for name, old_content, new_content in _contents(repo, to_read):
        if concerns.names_packages(name):
            set_up += concerns.set_up_concerns(name, old_content, new_content)
        if ABSENT not in changes[name]:
            damage += concerns.damage(name, old_content, new_content)
    if locks and not set_up:
        set_up.append(Concern(f"It changed {name_some(locks)}, which pins the versions of dependencies."))
    if removed:
        damage.insert(0, concerns.removal_concern(removed))
    if exposed := no_longer_ignored(repo, commit):
        set_up.insert(0, concerns.exposure_concern(exposed))
    return [*concerns.automation_concerns(commit.work), *set_up, *concerns.new_file_concerns(added), *damage]


def _changes_content(change: Change) -> bool:
    """Return whether the bytes of a file or a link differ. A submodule has none."""
    old, new = change
    return old.blob != new.blob and "160000" not in (old.mode, new.mode)


def _sizes(repo: Path, blobs: set[str]) -> dict[str, int]:
    """Return each blob's size in bytes. A file that is absent, or not in a partial clone, has none."""
    answers = git.feed(repo, _lines(blobs - {ABSENT.blob}), "cat-file", "--batch-check").splitlines()
    return {ABSENT.blob: 0} | {line.split()[0]: _number(line.split()[-1]) for line in answers}


def _contents(repo: Path, changes: Mapping[str, Change]) -> Iterator[tuple[str, bytes, bytes]]:
    """Yield each file's name, with its bytes before and after."""
    names = list(changes)
    for start in range(0, len(names), _READ_AT_ONCE):
        some = names[start : start + _READ_AT_ONCE]
        content = _read(repo, {file for name in some for file in changes[name]} - {ABSENT})
        for name in some:
            old, new = changes[name]
            yield name, content.get(old.blob, b""), content.get(new.blob, b"")


def _read(repo: Path, files: set[File]) -> dict[str, bytes]:
    answer = git.feed(repo, _lines(file.blob for file in files), "cat-file", "--batch")
    rest, content = answer.encode(errors="surrogateescape"), {}
    while rest:
        heading, _, rest = rest.partition(b"\n")
        blob, *_, size = heading.decode().split()
        if size.isdigit():
            content[blob], rest = rest[: int(size)], rest[int(size) + 1 :]
    return content


def _lines(words: Iterable[str]) -> str:
    return "".join(f"{word}\n" for word in words)


def _number(word: str) -> int:
    return int(word) if word.isdigit() else 0
