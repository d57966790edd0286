"""Keeping new work off the branch until a fresh clone has confirmed it.

During a run, the agent's checkout is detached from the branch, and its commits are kept under the ref
`nightrun/unconfirmed`. Only `move_branch` puts them on the branch. So a kill leaves a branch whose flags are
true, and a ref that holds the rest of the work.
"""

from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from .branch import is_checked_out_elsewhere
from .commits import commit_of, contains
from .merging import unmerged_files
from .paths import BRANCH, REF, UNCONFIRMED, UNCONFIRMED_REF

_LEFT_AT = "refs/nightrun/branch-tip"  # where we left the branch. It shows whether a person has moved it

NOT_MOVED = (
    f"The branch {BRANCH} could not be updated, because it is checked out or was changed during the run. "
    f"The newest work is saved as {UNCONFIRMED}. If you have {BRANCH} checked out, switch to another "
    "branch. Then run again."
)


def begin(work: Path) -> str:
    """Detach a clean checkout at the newest work. Returns what to tell the user, or ""."""
    tip, newest = commit_of(work, REF), commit_of(work, UNCONFIRMED_REF)
    left_at = commit_of(work, _LEFT_AT) or tip
    start, notice = tip, ""
    if newest not in ("", left_at):
        if tip == left_at:
            start = newest
        elif contains(work, tip, left_at) and (merged := _merged(work, newest, tip)):
            start = merged
        else:
            notice = put_aside(work)
    if start != git.head(work):
        git.command(work, "read-tree", "--reset", "-u", start)
    add(work, start)
    git.command(work, "update-ref", _LEFT_AT, tip)
    return notice


def add(work: Path, commit: str) -> None:
    """Make `commit` the newest work, and the checkout's HEAD. The checkout's files are not touched."""
    _update_refs(work, f"update {UNCONFIRMED_REF} {commit}", "option no-deref", f"update HEAD {commit}")


def move_branch(work: Path, home: Path, commit: str) -> bool:
    """Move the branch to a confirmed commit. Returns False if a person has checked it out or changed it."""
    if is_checked_out_elsewhere(work, home):
        add(work, commit)
        return commit_of(work, REF) == commit
    ours = (f"update {ref} {commit}" for ref in (UNCONFIRMED_REF, _LEFT_AT))
    try:
        _update_refs(work, f"update {REF} {commit} {_LEFT_AT}", *ours)
    except git.GitError:
        if commit_of(work, REF) == commit_of(work, _LEFT_AT):
            raise
        return False
    return True


def finish(work: Path, home: Path) -> None:
    """Put a clean checkout back on the branch, unless there is work that the branch lacks."""
    newest = commit_of(work, UNCONFIRMED_REF)
    if not newest:
        return
    if git.head(work) != newest:  # the run ended between merging the user's commits and checking them
        git.command(work, "reset", "--quiet", "--hard", newest)
    if newest == commit_of(work, REF) and not is_checked_out_elsewhere(work, home):
        git.command(work, "symbolic-ref", "HEAD", REF)
        _update_refs(work, f"delete {UNCONFIRMED_REF}", f"delete {_LEFT_AT}")


def take_persons_commits(work: Path) -> None:
    """Continue from the commit at which the user left the checkout. They may have committed or rebased.

    Raises HarnessError if they are in the middle of a merge, or have switched to some other commit.
    """
    newest, head = commit_of(work, UNCONFIRMED_REF), commit_of(work, "HEAD")
    is_rebased = False
    if not newest:
        place, is_in_place = f"the branch {BRANCH}", git.branch(work) == BRANCH
    elif head and contains(work, head, newest):
        place, is_in_place = UNCONFIRMED, True
    else:
        is_rebased = bool(head) and not git.command(work, "for-each-ref", "--count=1", "--contains", head)
        place, is_in_place = UNCONFIRMED, is_rebased
    if not is_in_place or commit_of(work, "MERGE_HEAD") or unmerged_files(work):
        raise HarnessError(
            f"The worktree {work} is in the middle of a merge, or is not on {place}. Finish or abort any "
            f"merge there, check out {place}, and run again."
        )
    if is_rebased:
        _keep(work, newest)
    add(work, head)


def put_aside(repo: Path) -> str:
    """Save unconfirmed work that no longer fits the branch under a separate ref.

    Returns what to tell the user, or "" if there was no such work.
    """
    newest, notice = commit_of(repo, UNCONFIRMED_REF), ""
    if not newest:
        return ""
    if newest != commit_of(repo, _LEFT_AT) and not contains(repo, "HEAD", newest):
        name = _keep(repo, newest)
        notice = (
            f"The branch {BRANCH} was changed or removed after the last run, so nightrun will not use that "
            f"run's unconfirmed work. The work is saved as {name}. To see it, run `git log -p {name}`."
        )
    _update_refs(repo, f"delete {UNCONFIRMED_REF}", f"delete {_LEFT_AT}")
    return notice


def _keep(repo: Path, commit: str) -> str:
    """Give a commit a ref of its own, and return the name by which a person can use it."""
    git.command(repo, "update-ref", f"{UNCONFIRMED_REF}-{commit[:7]}", commit)
    return f"{UNCONFIRMED}-{commit[:7]}"


def _merged(work: Path, newest: str, tip: str) -> str:
    """Merge a person's commits on the branch with the unconfirmed work. Returns "" if they conflict."""
    git.command(work, "checkout", "--quiet", "--detach", newest)
    try:
        git.command(work, "merge", "--quiet", "--ff", "--no-edit", "-m", "Take in new commits", tip)
    except git.GitError:
        git.command(work, "reset", "--quiet", "--hard", tip)
        return ""
    return git.head(work)


def _update_refs(repo: Path, *commands: str) -> None:
    git.feed(repo, "".join(f"{line}\n" for line in commands), "update-ref", "-m", "nightrun", "--stdin")
