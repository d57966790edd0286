"""Removing what a night left. Whatever may be the only copy of some work goes only by force."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from ...core import git
from ...disk.folder import WORK
from ...disk.state import StateError, load_state, lock_folder
from ...tools.strays import end_marked
from ..repository import worktree
from ..repository.branch.taken import is_taken
from ..repository.history import REF
from ..repository.home import BRANCH, HOME, SHOWN, bases, home_of, link_paths, make_home, remove


@dataclass
class Cleaning:
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # each with the reason
    needs_force: bool = False


def clear_up(repo: Path, force: bool = False) -> Cleaning:
    """Raises HarnessError, with nothing removed, while a night is running."""
    home, repo, done = home_of(repo), repo.resolve(), Cleaning()
    had_record = home.exists() or (repo / HOME).exists()
    make_home(repo)
    with contextlib.ExitStack() as lifetime:
        lifetime.callback(lock_folder(home).release)
        ours = _has_our_branch(repo, home)
        in_use = _clean_worktree(repo, home, force, done)
        if ours:
            _clean_branch(repo, home, force, in_use, done)
        _clean_old_folders(repo, home, force, done)
        if done.kept:  # the next night goes on from the record, and the report is made from it
            link_paths(repo, home)
            return done
        if refs := git.command(repo, "for-each-ref", "--format=delete %(refname)", "refs/nightrun/"):
            git.feed(repo, refs, "update-ref", "--stdin")
            done.removed.append("the work that was rolled back, and all else under refs/nightrun/")
        for name in (*SHOWN, WORK, ".gitignore"):
            remove(repo / HOME / name)
        with contextlib.suppress(OSError):  # a file of the user's may be in it
            (repo / HOME).rmdir()
        remove(home)
        done.removed += ["the state, the log and the report"] * had_record
    return done


def _has_our_branch(repo: Path, home: Path) -> bool:
    green_point = _green_point(home)
    if not worktree.commit_of(repo, REF) or worktree.is_somebody_elses(repo, home, green_point):
        return False
    author = git.command(repo, "log", "-1", "--format=%an", REF, "--").strip()
    return bool(green_point or worktree.registration(home)) or author == "nightrun"


def _clean_worktree(repo: Path, home: Path, force: bool, done: Cleaning) -> bool:
    """Returns whether it stays."""
    work, own = worktree.last_folder(home), worktree.registration(home)
    if work and work.parent != home:
        end_marked(work.parent.name)  # what a killed night left running
    if work and work.is_dir() and not force and (why := _holds_work(repo, work, own)):
        done.kept.append(f"the worktree {work}: {why}")
        done.needs_force = True
        return True
    worktree.throw_away(repo, home)
    if work:
        done.removed.append(f"the worktree {work}")
        _remove_base(work.parent.parent)
    return False


def _holds_work(repo: Path, work: Path, own: Path | None) -> str:
    if not own:
        return "git no longer knows it, so nobody can tell what it holds"
    worktree.attach(work, own)
    if not (head := worktree.commit_of(work, "HEAD")):
        return "its branch is gone, so nobody can tell what it holds"
    if git.is_dirty(work):
        return "it has changes that no commit holds"
    on_a_branch = git.command(repo, "for-each-ref", "--count=1", "--contains", head, "refs/heads")
    return "" if on_a_branch else "it has commits that are on no branch"


def _clean_branch(repo: Path, home: Path, force: bool, in_use: bool, done: Cleaning) -> None:
    tip, names = worktree.commit_of(repo, REF), {git.branch(repo), worktree.base_of(home)} - {""}
    theirs = {worktree.commit_of(repo, f"refs/heads/{name}") for name in names} - {""}
    if worktree.is_checked_out_elsewhere(home):
        done.kept.append(f"the branch {BRANCH}: you have it checked out")
    elif not force and not any(is_taken(repo, tip, each) for each in theirs):
        done.kept.append(f"the branch {BRANCH}: it has work that you have not merged")
        done.needs_force = True
    elif not in_use:
        git.command(repo, "update-ref", "-d", REF, tip)
        held = any(worktree.holds(repo, each, tip) for each in theirs)
        back = "" if held else f" (`git branch NAME {tip[:12]}` brings its commits back)"
        done.removed.append(f"the branch {BRANCH}{back}")


def _clean_old_folders(repo: Path, home: Path, force: bool, done: Cleaning) -> None:
    """Earlier worktrees that were put aside. An earlier release kept them in the checkout."""
    folders = {note: Path(os.fsdecode(note.read_bytes())) for note in home.glob("old-*")}
    folders |= {path: path for path in (repo / HOME).glob("old-*") if not path.is_symlink()}
    for note, folder in sorted(folders.items()):
        if folder.exists() and not force:
            done.kept.append(f"{folder}: it is an earlier worktree, and may hold files of yours")
            done.needs_force = True
            continue
        done.removed += [str(folder)] * folder.exists()
        remove(folder)
        remove(note)
        if folder != note:
            with contextlib.suppress(OSError):
                folder.parent.rmdir()
            _remove_base(folder.parent.parent)
        if (link := repo / HOME / note.name).is_symlink():
            link.unlink()


def _remove_base(folder: Path) -> None:
    if folder == bases()[0]:
        with contextlib.suppress(OSError):  # another repository's night may be in it
            folder.rmdir()


def _green_point(home: Path) -> str:
    with contextlib.suppress(StateError):  # a torn state is one more thing to be rid of
        return load_state(home).green_point
    return ""
