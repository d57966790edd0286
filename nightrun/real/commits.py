"""Reading commits: the files that each one changed, and the feature that it was made for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..core import git
from ..core.types import Feature
from ..disk.notes import CHECKLIST_FILE, NOTES_FILE
from ..loop.printable import encodable
from .paths import REF, UNCONFIRMED_REF

RECORDS = (CHECKLIST_FILE, NOTES_FILE)  # the harness's own files, which every feature's commit changes
TAKEN = "refs/nightrun/taken-"  # the branch as it was, when the user took its work in commits of their own
CANDIDATE_REF = "refs/nightrun/candidate"  # the last commit that was made, which may be on no branch yet
AUTHOR = "nightrun <nightrun@localhost>"
BY_HAND = "Take in a person's changes"  # the subject of a commit of a person's edits in the worktree
TAKES_OUT = "Takes-out: "  # starts a line in a rejection's message, and a feature's id follows
_FEATURE = "Feature: "  # starts a line with the id, in the message for a feature whose id holds a colon


class File(NamedTuple):
    mode: str
    blob: str


ABSENT = File("000000", "")
SUBMODULE = "160000"  # the mode of a pointer to a commit of another repository
Change = tuple[File, File]  # before and after


@dataclass(frozen=True)
class Commit:
    id: str
    time: str  # when it was first written, which a rebase keeps
    message: str
    changes: dict[str, Change]  # none for a merge

    @property
    def work(self) -> dict[str, Change]:
        """The changes, without those to the harness's own files."""
        return {name: change for name, change in self.changes.items() if name not in RECORDS}


def commit_of(repo: Path, name: str) -> str:
    """Return the id of the commit that `name` stands for, or "" if there is none."""
    try:
        return git.command(repo, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").strip()
    except git.GitError:
        return ""


def newest_work(repo: Path) -> str:
    """Return the last commit of the unconfirmed work if there is any, or else of the branch, or else ""."""
    return commit_of(repo, UNCONFIRMED_REF) or commit_of(repo, REF)


def contains(repo: Path, commit: str, ancestor: str) -> bool:
    """Return whether the history of `commit` includes `ancestor`."""
    return not git.command(repo, "rev-list", "--max-count=1", f"{commit}..{ancestor}")


def ignored_among(repo: Path, names: Iterable[str]) -> list[str]:
    """Return the files among or below `names` that `git add` would skip."""
    options = ("-z", "--others", "--ignored", "--exclude-standard")
    return git.command(repo, "ls-files", *options, "--", *names).split("\0")[:-1]


def subject_for(feature: Feature) -> str:
    """Return the message of the commit that holds a feature's work."""
    mark = "" if feature.check else " (unverified)"
    message = f"{feature.id}{mark}: {feature.description}"
    if ": " in feature.id:  # then the subject does not show where the id ends
        message += f"\n\n{_FEATURE}{feature.id}"
    return encodable(message)


def read_commits(repo: Path, *selection: str) -> list[Commit]:
    """Return the commits that `git log` selects with these arguments, newest first."""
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
    """Return each commit of work that has not been rejected, with its feature's id, newest first.

    An id may have been used before for something else. So a commit that the user has merged must also match
    the feature's description.
    """
    described = {feature.id: feature.description for feature in features}
    ours = ("--ignore-missing", REF, UNCONFIRMED_REF)
    tips = (*ours, "HEAD", f"--glob={TAKEN}*")
    unmerged = set(git.command(repo, "rev-list", *ours, "^HEAD", "--").split())
    found: dict[tuple[str, str], tuple[str, Commit]] = {}  # a rebase leaves two of each
    rejected: set[str] = set()
    for commit in read_commits(repo, "--fixed-strings", f"--author={AUTHOR}", *tips):
        rejected.update(taken_out_by(commit.message))
        name, description = _split_subject(commit.message, described)
        dropped = name and commit.id in unmerged and commit.work and TAKES_OUT not in commit.message
        listed = name in described and (commit.id in unmerged or described[name] == description)
        if name not in rejected and (listed or dropped):
            found.setdefault((commit.time, commit.message), (name, commit))
    return list(found.values())


def taken_out_by(message: str) -> list[str]:
    """Return the ids of the features whose work a commit with this message removes."""
    return [line.removeprefix(TAKES_OUT) for line in message.split("\n")[1:] if line.startswith(TAKES_OUT)]


def net_changes(commits: Iterable[Commit]) -> Mapping[str, Change]:
    """Return what these commits, given newest first, change when they are taken together."""
    net: dict[str, Change] = {}
    for commit in commits:
        net |= {name: (old, net.get(name, (old, new))[1]) for name, (old, new) in commit.work.items()}
    return {name: (old, new) for name, (old, new) in net.items() if old != new}


def _split_subject(message: str, described: Mapping[str, str]) -> tuple[str, str]:
    """Split a commit message into the feature's id and its description. Either may hold a colon."""
    subject, _, named = message.rstrip("\n").partition(f"\n\n{_FEATURE}")
    parts = " ".join(subject.split()).split(": ")
    readings = [
        (": ".join(parts[:cut]).removesuffix(" (unverified)"), ": ".join(parts[cut:]))
        for cut in range(1, len(parts))
    ]
    readings = [(name, description) for name, description in readings if named in ("", name)]
    exact = [(name, description) for name, description in readings if described.get(name) == description]
    listed = [(name, description) for name, description in readings if name in described]
    return [*exact, *listed, *readings, ("", "")][0]


def _file(mode: str, blob: str) -> File:
    return ABSENT if mode == ABSENT.mode else File(mode, blob)
