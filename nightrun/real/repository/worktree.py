"""The branch `nightrun` and its worktree, in whatever condition the last run and the user left them."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ...disk.folder import WORK, WORK_NOTE, work_of
from ...disk.notes import CHECKLIST_FILE, NOTES_FILE
from ...disk.writing import write_atomically
from .branch.taken import is_taken, keep_taken, taken_up_to
from .history import REF, point
from .home import (
    BRANCH,
    HOME,
    bases,
    make_outside,
    new_name,
    owner_of,
    put_aside,
    remove,
    set_owner,
)

AWAY = "away"  # the worktree's name while checks must not find it
_OURS = "nightrun"  # a file in git's folder for the worktree
_BASE = "base"  # a file in the run's folder, which names the branch that the work is for


class Conflict(HarnessError):
    """The user's commits cannot be merged into the branch, which is as it was."""


def commit_of(work: Path, name: str) -> str:
    """The commit that `name` stands for, or "" if there is none."""
    try:
        return git.command(work, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").strip()
    except git.GitError:
        return ""


def holds(work: Path, commit: str, ancestor: str) -> bool:
    return not git.command(work, "rev-list", "--max-count=1", f"{commit}..{ancestor}")


def ignored_among(repo: Path, names: list[str]) -> list[str]:
    """Those of the files that a plain `git add` would pass over."""
    options = ("-z", "--others", "--ignored", "--exclude-standard")
    return git.command(repo, "ls-files", *options, "--", *names).split("\0")[:-1]


def require_committed_list(repo: Path) -> None:
    git.command(repo, "rev-parse", "--git-dir")  # a broken repository is reported as that
    if not (commit_of(repo, "HEAD") and git.command(repo, "ls-tree", "HEAD", CHECKLIST_FILE)):
        force = f" Git ignores it there, so add it with `git add -f {CHECKLIST_FILE}`."
        raise HarnessError(
            f"{CHECKLIST_FILE} is not committed in {repo}. Work starts from your last commit, "
            "so commit the list, and the files that its checks need."
            + (force if ignored_among(repo, [CHECKLIST_FILE]) else "")
        )


def require_usable_branch(repo: Path, home: Path, green_point: str) -> None:
    """The branch must be ours, free, and for the branch that the user is on."""
    here, base = git.branch(repo), base_of(home)
    if is_checked_out_elsewhere(home):
        raise HarnessError(
            f"The branch {BRANCH} is checked out elsewhere. Switch away from it, and run again."
        )
    if is_somebody_elses(repo, home, green_point):
        raise HarnessError(
            f"{repo} has a branch called {BRANCH} that nightrun did not make. It was left alone. "
            f"Rename it (`git branch -m {BRANCH} NAME`), and run again."
        )
    if commit_of(repo, REF) and base not in ("", here) and commit_of(repo, f"refs/heads/{base}"):
        if holds(repo, REF, "HEAD"):
            return  # nothing would be brought in
        if not holds(repo, "HEAD", REF) and taken_up_to(repo, REF, "HEAD") != commit_of(repo, REF):
            raise HarnessError(
                f"The branch {BRANCH} holds work for {base}, and you are on {here or 'no branch'}, whose "
                f"commits would be mixed into it. Run `git switch {base}` to go on with that work. To start "
                f"a night here, run `git branch -m {BRANCH} NAME` first."
            )
    write_atomically(home / _BASE, here)


def base_of(home: Path) -> str:
    """The branch that the work is for, or "" if that is not known."""
    return (home / _BASE).read_text("utf-8", "replace") if (home / _BASE).exists() else ""


def is_checked_out_elsewhere(home: Path) -> bool:
    own, heads = registration(home), (home.parent / "HEAD", *home.parent.glob("worktrees/*/HEAD"))
    return any(head.parent != own and head.read_bytes().strip() == f"ref: {REF}".encode() for head in heads)


def is_somebody_elses(repo: Path, home: Path, green_point: str) -> bool:
    if registration(home) or commit_of(repo, REF) in ("", green_point):
        return False
    authors = git.command(repo, "log", "--format=%an", f"HEAD..{REF}", "--").splitlines()
    return bool(authors) and "nightrun" not in authors


def registration(home: Path) -> Path | None:
    """Git's folder for our worktree. An earlier release's is known by the place that it names."""
    for path in sorted(home.parent.glob("worktrees/*/gitdir")):
        if path.with_name(_OURS).exists() or path.read_bytes().strip().endswith(
            f"/{HOME}/work/.git".encode()
        ):
            return path.parent
    return None


def last_folder(home: Path) -> Path | None:
    """Where the last run's worktree is or was. A copy of the repository has no right to the original's."""
    work = work_of(home)
    if work.parent == home:
        return work if work.is_dir() else None
    owner = owner_of(work)
    if not owner or (owner != home and work_of(owner) == work):
        return None
    if owner != home:
        set_owner(work, home)
    if work.with_name(AWAY).exists() and not os.path.lexists(work):
        work.with_name(AWAY).rename(work)
    return work


def throw_away(repo: Path, home: Path, keep_files: bool = False) -> Path | None:
    """Forget the worktree. Returns where its files now are, if they were to be kept."""
    work = last_folder(home)
    if own := registration(home):  # `git worktree prune` would also forget the user's own worktrees
        remove(home / "forgotten")
        remove(own.rename(home / "forgotten"))  # in one move, or a kill could leave git half of it
    aside = put_aside(repo, home, work) if work and keep_files else None
    if work and work.parent != home:
        with contextlib.suppress(OSError):  # something that we could not end may still be writing
            for folder in (*(base / checks_name(work) for base in bases()), work.parent):
                remove(folder)
    remove(home / WORK)
    remove(home / WORK_NOTE)
    return aside


def checks_name(work: Path) -> str:
    return f"{work.parent.name}-checks"


def make_anew(repo: Path, home: Path, green_point: str, tell: Callable[[str], None]) -> Path:
    """Check the branch out in a new folder, and return git's own folder for it."""
    if not commit_of(repo, REF):
        if green_point and commit_of(repo, green_point) and not holds(repo, "HEAD", green_point):
            if is_taken(repo, green_point, "HEAD"):
                keep_taken(repo, green_point)
            else:
                last = green_point[:12]
                tell(f"The branch {BRANCH} is gone, and starts anew. Its last green point was {last}.")
        git.command(repo, "update-ref", REF, "HEAD", "")
    folder = make_outside(repo, new_name(repo)) / WORK
    set_owner(folder, home)
    (home / WORK_NOTE).write_bytes(os.fsencode(folder))
    # `git worktree add` takes several steps, and a kill between them leaves a locked, partial entry.
    draft, own = home / "registering", home.parent / "worktrees" / folder.parent.name
    draft.mkdir(exist_ok=True)
    files = {"HEAD": f"ref: {REF}\n", "commondir": "../..\n", "gitdir": f"{folder}/.git\n", _OURS: ""}
    for name, text in files.items():
        (draft / name).write_bytes(os.fsencode(text))
    own.parent.mkdir(exist_ok=True)
    attach(folder, draft.rename(own))
    git.command(folder, "read-tree", "--reset", "-u", "HEAD")
    return own


def attach(work: Path, own: Path) -> None:
    """Point a worktree at its folder in git, and clear the locks that a killed git left there."""
    point(work, own)
    for lock in own.glob("*.lock"):
        lock.unlink(missing_ok=True)


def merge_in(repo: Path, work: Path) -> bool:
    """Bring the user's new commits onto the branch, and say whether there were any."""
    theirs = git.head(repo)
    if holds(work, "HEAD", theirs):
        return False
    tip = git.head(work)
    if (taken := taken_up_to(work, tip, theirs)) == tip:
        keep_taken(work, tip)
        git.command(work, "reset", "--quiet", "--hard", theirs)
        return True
    if taken:  # tell git so, or what the user has since done to that work would conflict with it
        message = f"Note that your branch has the work up to {taken[:7]}\n"
        theirs = git.feed(
            work, message, "commit-tree", f"{theirs}^{{tree}}", "-p", theirs, "-p", taken
        ).strip()
    try:
        git.command(work, "merge", "--quiet", "--ff", "--no-edit", "-m", "Take in new commits", theirs)
    except git.GitError:
        if not commit_of(work, "MERGE_HEAD"):
            raise
        clashes = set(git.command(work, "diff", "--name-only", "-z", "--diff-filter=U").split("\0")) - {""}
        if left := sorted(clashes - {CHECKLIST_FILE, NOTES_FILE}):
            git.command(work, "merge", "--abort")
            raise Conflict(
                f"Your new commits conflict with the branch {BRANCH} in {', '.join(left)}. Nothing is lost: "
                f"both branches are as they were. Run `git merge {BRANCH}`, settle the conflict, "
                "commit, and run again."
            ) from None
        # The list is written afresh from the user's afterwards, so either side will do for it.
        for name in clashes:
            ours = git.command(work, "ls-tree", "HEAD", name)
            git.command(work, "checkout", "HEAD" if ours else theirs, "--", name)
        git.commit_all(work, "Take in new commits")
    return True
