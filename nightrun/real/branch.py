"""The branch `nightrun`: whether a night may use it, and where it starts."""

import os
from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from ..disk.writing import write_atomically
from .commits import commit_of, contains, newest_work
from .merging import is_taken, keep_taken, taken_up_to
from .paths import BRANCH, REF
from .worktree import git_folder_of

_BASE_FILE = "base"  # in the run's home. It names the user's branch that the work is for


def require_usable(repo: Path, home: Path, green_point: str) -> None:
    """Raise HarnessError unless a night may use the branch.

    nightrun must have created the branch, no other worktree may have it checked out, and its work must be for
    the branch that the user is on.
    """
    here, base = git.branch(repo), base_of(home)
    if is_checked_out_elsewhere(repo, home):
        raise HarnessError(
            f"The branch {BRANCH} is checked out elsewhere. Switch that checkout to another branch, and run "
            "again."
        )
    if is_somebody_elses(repo, home, green_point):
        raise HarnessError(
            f"{repo} already has a branch called {BRANCH} that nightrun did not create. nightrun has not "
            f"changed it. Rename it (`git branch -m {BRANCH} NAME`), and run again."
        )
    if commit_of(repo, REF) and base not in ("", here) and commit_of(repo, f"refs/heads/{base}"):
        tip = newest_work(repo)
        if contains(repo, tip, "HEAD"):
            return  # nothing would be merged in
        if not contains(repo, "HEAD", tip) and taken_up_to(repo, tip, "HEAD") != tip:
            raise HarnessError(
                f"The branch {BRANCH} contains unmerged work for {base}, but you are on "
                f"{here or 'a detached HEAD'}. A run from here would mix your commits into that work. To "
                f"continue that work, run `git switch {base}`. To start new work from here, first run `git "
                f"branch -m {BRANCH} NAME`."
            )
    write_atomically(home / _BASE_FILE, here)


def base_of(home: Path) -> str:
    """Return the name of the user's branch that the work is for, or "" if it is not known."""
    return (home / _BASE_FILE).read_text("utf-8", "replace") if (home / _BASE_FILE).exists() else ""


def is_checked_out_elsewhere(repo: Path, home: Path) -> bool:
    """Return whether a worktree other than ours has the branch checked out."""
    git_folder, ours = git_folder_of(home), ""
    if git_folder:
        ours = os.fsdecode((git_folder / "gitdir").read_bytes()).rstrip("\n").removesuffix("/.git")
    entries = git.command(repo, "worktree", "list", "--porcelain").split("\n\n")
    holders = [entry for entry in entries if f"branch {REF}" in entry.split("\n")]
    return any(not entry.startswith(f"worktree {ours}\n") for entry in holders)


def is_somebody_elses(repo: Path, home: Path, green_point: str) -> bool:
    """Return whether a branch called `nightrun` has its own commits, and nightrun made none of them."""
    if git_folder_of(home) or commit_of(repo, REF) in ("", green_point):
        return False
    authors = git.command(repo, "log", "--format=%an", f"HEAD..{REF}", "--").splitlines()
    return bool(authors) and "nightrun" not in authors


def create_if_missing(repo: Path, green_point: str) -> str:
    """Start the branch at the user's last commit, unless it exists. Returns what to tell the user, or ""."""
    if commit_of(repo, REF):
        return ""
    notice = ""
    if green_point and commit_of(repo, green_point) and not contains(repo, "HEAD", green_point):
        if is_taken(repo, green_point, "HEAD"):
            keep_taken(repo, green_point)
        else:
            notice = (
                f"The branch {BRANCH} no longer exists, so nightrun creates it again from your last commit. "
                f"On the old branch, the last commit that passed the checks was {green_point[:12]}."
            )
    git.command(repo, "update-ref", REF, "HEAD", "")
    return notice
