"""Merging the branch `nightrun` into the user's branch, unless that would cost them something.

A plain `git merge` can do harm in two ways. It replaces a file that git ignores without asking, and
`--no-overwrite-ignore` prevents that only in a fast-forward. It also brings back any commit that the user has
dropped since the branch took it in.
"""

import os
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ..branch import base_of
from ..commits import ABSENT, SUBMODULE, commit_of, contains, newest_work, read_commits, taken_out_by
from ..merging import dropped_commits, name_commits, unmerged_files
from ..paths import BRANCH, REF

_MOST_NAMED = 10


def take_work(repo: Path, home: Path, squash: bool = False) -> str:
    """Run the user's own `git merge`, and return its output. Raises HarnessError if it is unsafe or fails."""
    if not (tip := commit_of(repo, REF)):
        raise HarnessError(f"{repo} has no branch {BRANCH}, so there is nothing to merge.")
    if commit_of(repo, "MERGE_HEAD") or unmerged_files(repo):
        raise HarnessError(f"{repo} is in the middle of a merge. Finish it, or run `git merge --abort`.")
    if contains(repo, "HEAD", tip):
        return f"You already have every commit of the branch {BRANCH}."
    if why := why_outdated(repo, home):
        raise HarnessError(f"{why} Nothing was merged. `nightrun run` takes that off the branch first.")
    if names := files_in_the_way(repo, tip):
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        raise HarnessError(
            f"Merging would replace files of yours that no commit holds: {', '.join(names[:_MOST_NAMED])}"
            f"{more}. Nothing was merged. Move them away, or reject the feature that added them, and merge "
            "again."
        )
    # If git followed a folder that the user has renamed, it would write to paths that were not looked at.
    command = ("-c", "merge.directoryRenames=false", "merge", "--no-overwrite-ignore", "--no-autostash")
    how = ("--squash",) if squash else ("--no-edit", "-m", f"Merge branch '{BRANCH}'")
    try:
        return git.as_user(repo, *command, *how, tip).replace(" (no commit created; -m option ignored)", "")
    except git.GitError:
        if conflicts := unmerged_files(repo):
            raise HarnessError(
                f"The merge has conflicts in {', '.join(conflicts)}. Resolve them and commit, "
                "or undo the merge with `git reset --merge`."
            ) from None
        raise


def why_outdated(repo: Path, home: Path) -> str:
    """Return a sentence if merging would bring in something that the user has thrown out, or else ""."""
    if dropped := dropped_commits(repo, home, REF, "HEAD", base_of(home)):
        return f"Your branch no longer has {name_commits(dropped)}, which a merge would bring back."
    return why_cut_short(repo)


def why_cut_short(repo: Path) -> str:
    """Return a sentence if a rejection was killed before it could move the branch, or else ""."""
    if commit_of(repo, REF) and any(
        taken_out_by(each.message) for each in read_commits(repo, f"{REF}..{newest_work(repo)}")
    ):
        return f"`nightrun reject` was cut short, and the branch {BRANCH} still holds the rejected work."
    return ""


def files_in_the_way(repo: Path, tip: str) -> list[str]:
    """Return the user's ignored and untracked files that merging `tip` could replace or delete."""
    try:
        bases = git.command(repo, "merge-base", "--all", "HEAD", tip).split()
    except git.GitError:
        raise HarnessError(f"Your branch and the branch {BRANCH} have no commit in common.") from None
    differing = _changes(repo, "HEAD", tip)
    changed_by_night = {name for base in bases for name in _changes(repo, base, tip)}
    found: set[Path] = set()
    for name in changed_by_night.intersection(differing):
        # A file or a link may stand where the merge needs a folder.
        places = (repo / each for each in reversed([Path(name), *Path(name).parents[:-1]]))
        if blocking := next((path for path in places if path.is_symlink() or not path.is_dir()), None):
            found.add(blocking)
        elif differing[name] not in (SUBMODULE, ABSENT.mode):  # a file takes the place of a whole folder
            found.update(path for path in (repo / name).rglob("*") if path.is_symlink() or not path.is_dir())
    tracked = set(git.command(repo, "ls-files", "-z").split("\0"))  # git itself guards changes to these
    return sorted({str(path.relative_to(repo)) for path in found if os.path.lexists(path)} - tracked)


def _changes(repo: Path, old: str, new: str) -> dict[str, str]:
    """Return the paths that differ between two commits, each with its mode in `new`."""
    words = git.command(repo, "diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")[:-1]
    return {name: about.split()[1] for about, name in zip(words[::2], words[1::2], strict=True)}
