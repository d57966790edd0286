"""Finds the night's commits that the user merged, and then removed from their own branch.

The user may only have undone the merge in order to review the work first. So the work stays on the branch
`nightrun`, and the user is warned before a merge brings it back.
"""

import contextlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from ..core import git
from ..disk.notes import read_optional
from ..disk.writing import write_atomically
from ..loop.transcript import name_some
from . import merging
from .branch import base_of
from .commits import AUTHOR, Commit, work_on_features
from .paths import BRANCH, REF

_WARNED_FILE = "warned"  # in the run's home. It lists the dropped commits for which a merge was refused


def dropped_work(repo: Path, home: Path) -> list[tuple[str, Commit]]:
    """Return each feature's commit that the user's branch once had, and that a merge would bring back."""
    once_theirs = merging.recorded_commits(home)
    with contextlib.suppress(git.GitError):  # the branch may be gone
        once_theirs += git.command(
            repo, "rev-list", "-g", "-n200", f"refs/heads/{base_of(home)}", "--"
        ).split()
    gone = set(git.command(repo, "rev-list", "--ignore-missing", *once_theirs, "^HEAD", "--").split())
    gone &= set(git.command(repo, "rev-list", f"HEAD..{REF}", "--").split())
    if not gone or merging.is_taken(repo, REF, "HEAD"):
        return []
    listed = git.command(
        repo, "log", "-z", "--format=%at %B", "--fixed-strings", f"--author={AUTHOR}", "HEAD", "--"
    )
    rebased = set(listed.split("\0"))
    gone -= {each.id for each in merging.dropped_commits(repo, home, REF, "HEAD", base_of(home))}
    return [
        (name, commit)
        for name, commit in work_on_features(repo, ())
        if commit.id in gone and f"{commit.time} {commit.message}" not in rebased
    ]


def notice_of(dropped: Sequence[tuple[str, Commit]]) -> str:
    """Return what to tell the user of this work."""
    commits = merging.name_commits([commit for _, commit in dropped])
    names = list(dict.fromkeys(name for name, _ in dropped))
    others = f", and do the same for {name_some(names[1:])}" if names[1:] else ""
    return (
        f"You removed {commits} from your branch. The branch {BRANCH} still contains that work, so a merge "
        f"would bring it back. To prevent that, run `nightrun reject {shlex.quote(names[0])}`{others}."
    )


def first_warning(repo: Path, home: Path) -> str:
    """Return the notice of any dropped work, or "" if there is none or it was given before."""
    warned = read_optional(home / _WARNED_FILE).split()
    if not (dropped := [(name, each) for name, each in dropped_work(repo, home) if each.id not in warned]):
        return ""
    write_atomically(home / _WARNED_FILE, "\n".join([*warned, *(each.id for _, each in dropped)]))
    return notice_of(dropped)
