"""Commits with the files that they changed, and which feature each of nightrun's belongs to."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ....core import git
from ....core.types import Feature
from ....disk.notes import CHECKLIST_FILE, NOTES_FILE
from ..history import REF

RECORDS = (CHECKLIST_FILE, NOTES_FILE)  # the harness's own files, which every feature's commit changes
TAKEN = "refs/nightrun/taken-"  # the branch as it was, when the user took its work in commits of their own
TAKES_OUT = "Takes-out: "  # starts a line in a rejection's message, and a feature's id follows


class File(NamedTuple):
    mode: str
    blob: str


ABSENT = File("000000", "")
Change = tuple[File, File]  # before and after


@dataclass(frozen=True)
class Commit:
    id: str
    time: str  # when it was first written, which a rebase keeps
    message: str
    changes: dict[str, Change]  # none for a merge

    @property
    def work(self) -> dict[str, Change]:
        return {name: change for name, change in self.changes.items() if name not in RECORDS}


def read_commits(repo: Path, *selection: str) -> list[Commit]:
    """Newest first. `selection` is as for `git log`."""
    form = ("--format=%H %at %B", "--raw", "-z", "--no-abbrev", "--no-renames", "--date-order")
    words = iter(git.command(repo, "log", *form, *selection, "--").split("\0")[:-1])
    commits: list[Commit] = []
    for word in words:
        if word.lstrip("\n").startswith(":"):
            old_mode, new_mode, old, new, _ = word.lstrip("\n:").split()
            commits[-1].changes[next(words)] = _file(old_mode, old), _file(new_mode, new)
        else:
            name, time, message = word.lstrip("\n").split(" ", 2)
            commits.append(Commit(name, time, message, {}))
    return commits


def work_on_features(repo: Path, features: Iterable[Feature]) -> list[tuple[str, Commit]]:
    """Each commit that was made for a feature and not taken out again, newest first, after its id.

    An id may have been used before for something else, so what the user has merged must also agree in its
    description.
    """
    described = {feature.id: feature.description for feature in features}
    tips = ("--ignore-missing", REF, "HEAD", f"--glob={TAKEN}*")
    unmerged = set(git.command(repo, "rev-list", "--ignore-missing", REF, "^HEAD", "--").split())
    found: dict[tuple[str, str], tuple[str, Commit]] = {}  # a rebase leaves two of each
    rejected: set[str] = set()
    for commit in read_commits(repo, "--fixed-strings", "--author=nightrun <nightrun@localhost>", *tips):
        lines = commit.message.split("\n")
        rejected |= {line.removeprefix(TAKES_OUT) for line in lines[1:] if line.startswith(TAKES_OUT)}
        name, description = _about(" ".join(commit.message.split()), described)
        dropped = name and commit.id in unmerged and commit.work and TAKES_OUT not in commit.message
        listed = name in described and (commit.id in unmerged or described[name] == description)
        if name not in rejected and (listed or dropped):
            found.setdefault((commit.time, commit.message), (name, commit))
    return list(found.values())


def net_changes(commits: Iterable[Commit]) -> Mapping[str, Change]:
    """What these commits, newest first, come to."""
    net: dict[str, Change] = {}
    for commit in commits:
        net |= {name: (old, net.get(name, (old, new))[1]) for name, (old, new) in commit.work.items()}
    return {name: (old, new) for name, (old, new) in net.items() if old != new}


def _about(message: str, ids: Container[str]) -> tuple[str, str]:
    """The id and the description in a feature's message. Either may hold a colon."""
    parts = message.split(": ")
    readings = [
        (": ".join(parts[:cut]).removesuffix(" (unverified)"), ": ".join(parts[cut:]))
        for cut in range(1, len(parts))
    ]
    return next((each for each in reversed(readings) if each[0] in ids), [*readings, ("", "")][0])


def _file(mode: str, blob: str) -> File:
    return ABSENT if mode == ABSENT.mode else File(mode, blob)
