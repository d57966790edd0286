"""The branch `nightrun` and its worktree, in whatever condition the last run and the user left them."""

import itertools
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ...disk.notes import CHECKLIST_FILE, NOTES_FILE
from .home import BRANCH, HOME

REF = f"refs/heads/{BRANCH}"


def commit_of(work: Path, name: str) -> str:
    """The commit that `name` stands for, or "" if there is none."""
    try:
        return git.command(work, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").strip()
    except git.GitError:
        return ""


def holds(work: Path, commit: str, ancestor: str) -> bool:
    return not git.command(work, "rev-list", "--max-count=1", f"{commit}..{ancestor}")


def require_committed_list(repo: Path) -> None:
    git.command(repo, "rev-parse", "--git-dir")  # a broken repository is reported as that
    if not (commit_of(repo, "HEAD") and git.command(repo, "ls-tree", "HEAD", CHECKLIST_FILE)):
        raise HarnessError(
            f"{CHECKLIST_FILE} is not committed in {repo}. Work starts from your last commit, "
            "so commit the list, and the files that its checks need."
        )


def prepare(repo: Path, work: Path, green_point: str, tell: Callable[[str], None]) -> Path:
    """Make `work` a worktree of `repo`, and return git's own folder for it."""
    registry = (
        repo / git.command(repo, "rev-parse", "--git-common-dir").rstrip("\n")
    ).resolve() / "worktrees"
    own = _registration(registry, work)
    exists = commit_of(repo, REF)
    if own and exists and work.is_dir():
        attach(work, own)
        return own
    if exists and not own:
        _require_ours(repo, green_point)
    if f"branch {REF}" in _other_worktrees(repo):
        raise HarnessError(
            f"The branch {BRANCH} is checked out elsewhere. Switch away from it, and run again."
        )
    if green_point and not exists and commit_of(repo, green_point) and not holds(repo, "HEAD", green_point):
        tell(f"The branch {BRANCH} is gone, so it starts anew. Its last green point was {green_point[:12]}.")
    if work.exists():
        aside = next(path for n in itertools.count(1) if not (path := work.with_name(f"old-{n}")).exists())
        work.rename(aside)
        (aside / ".git").unlink(missing_ok=True)  # or it would pass for the new worktree
        tell(f"The old worktree has lost its branch. Its files are in {aside}.")
    if own:
        shutil.rmtree(own)  # `git worktree prune` would also forget the user's own worktrees
    git.add_worktree(repo, work, BRANCH)
    return Path(git.command(work, "rev-parse", "--absolute-git-dir").rstrip("\n"))


def attach(work: Path, own: Path) -> None:
    """Point a worktree and its folder in git at each other, after a move, a copy or an agent's `git init`."""
    for path, target in ((work / ".git", f"gitdir: {own}\n"), (own / "gitdir", f"{work / '.git'}\n")):
        if path.is_symlink() or not path.is_file() or path.read_bytes() != os.fsencode(target):
            remove(path)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(os.fsencode(target))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def merge_in(repo: Path, work: Path) -> bool:
    """Bring the user's new commits onto the branch, and say whether there were any."""
    theirs = git.head(repo)
    if holds(work, "HEAD", theirs):
        return False
    try:
        git.command(work, "merge", "--quiet", "--ff", "--no-edit", "-m", "Take in new commits", theirs)
    except git.GitError:
        if not commit_of(work, "MERGE_HEAD"):
            raise
        clashes = set(git.command(work, "diff", "--name-only", "-z", "--diff-filter=U").split("\0")) - {""}
        if left := sorted(clashes - {CHECKLIST_FILE, NOTES_FILE}):
            git.command(work, "merge", "--abort")
            raise HarnessError(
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


def _registration(registry: Path, work: Path) -> Path | None:
    """Git's folder for our worktree. After a move or a copy, it still names the old place."""
    ending = os.fsencode(f"/{HOME}/{work.name}/.git")
    places = {path.parent: path.read_bytes().strip() for path in sorted(registry.glob("*/gitdir"))}
    ours = [own for own, place in places.items() if place.endswith(ending)]
    for own in ours:
        place = own / os.fsdecode(places[own])
        # One that is alive and points back here belongs to another checkout of this repository.
        taken = place.is_file() and os.fsencode(own) in place.read_bytes()
        if place.resolve() == work / ".git" or not taken:
            return own
    return None


def _other_worktrees(repo: Path) -> list[str]:
    blocks = git.command(repo, "worktree", "list", "--porcelain").split("\n\n")
    return [line for block in blocks if f"/{HOME}/" not in block for line in block.split("\n")]


def _require_ours(repo: Path, green_point: str) -> None:
    authors = git.command(repo, "log", "--format=%an", f"HEAD..{REF}", "--").splitlines()
    if authors and "nightrun" not in authors and green_point != commit_of(repo, REF):
        raise HarnessError(
            f"{repo} has a branch called {BRANCH} that nightrun did not make. It was left alone. "
            f"Rename it (`git branch -m {BRANCH} NAME`), and run again."
        )
