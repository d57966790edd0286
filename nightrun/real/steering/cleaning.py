"""Removes what a night left. Anything that may be the only copy of some work is removed only with force."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ...disk.events import EVENTS_FILE, read_outline
from ...disk.folder import WORK
from ...disk.proposals import open_proposals
from ...disk.state import StateError, load_state, lock_folder
from ...morning.timeline import count
from .. import branch, merging, upgrade, worktree
from ..commits import commit_of, contains
from ..git_settings import GitSettings
from ..paths import (
    BRANCH,
    LINKED,
    LINKS,
    REF,
    UNCONFIRMED,
    UNCONFIRMED_REF,
    bases,
    home_of,
    make_home,
    remove,
    sandbox_name,
    update_links,
)
from ..resume import end_leftover_processes

# By the time that refs are deleted, the commits of these two are merged, or another ref holds them.
_BOOKMARKS = (UNCONFIRMED_REF, "refs/nightrun/branch-tip")


@dataclass
class Cleaning:
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # each with the reason
    needs_force: bool = False
    kept_refs: list[str] = field(default_factory=list)  # they hold commits that the user has not merged


def clear_up(repo: Path, force: bool = False) -> Cleaning:
    """Remove what can safely be removed, and return what was removed and what was kept.

    Raises HarnessError while a night is running.
    """
    home, repo, done = home_of(repo), repo.resolve(), Cleaning()
    had_record = home.exists() or (repo / LINKS).exists()
    upgrade.move_run_into(make_home(repo), repo)
    with contextlib.ExitStack() as lifetime:
        lifetime.callback(lock_folder(home).release)
        end_leftover_processes(repo, home)
        worktree.clear_ref_locks(home)
        if not force:
            _keep_waiting_work(repo, home, done)
        if not done.kept:
            ours = _has_our_branch(repo, home)
            in_use = _clean_worktree(repo, home, force, done)
            if ours:
                _clean_branch(repo, home, force, in_use, done)
        _clean_old_folders(repo, home, force, done)
        if done.kept:  # the next night goes on from the record, and the report is made from it
            update_links(repo, home)
            return done
        _clean_refs(repo, home, force, done)
        for name in (*LINKED, WORK, ".gitignore"):
            remove(repo / LINKS / name)
        with contextlib.suppress(OSError):  # a file of the user's may be in it
            (repo / LINKS).rmdir()
        remove(home)
        if had_record:
            done.removed.append("the state, the log and the report")
        _clean_sandbox(repo, done)
    return done


def _has_our_branch(repo: Path, home: Path) -> bool:
    green_point = _green_point(home)
    if not commit_of(repo, REF) or branch.is_somebody_elses(repo, home, green_point):
        return False
    author = git.command(repo, "log", "-1", "--format=%an", REF, "--").strip()
    return bool(green_point or worktree.git_folder_of(home)) or author == "nightrun"


def _clean_worktree(repo: Path, home: Path, force: bool, done: Cleaning) -> bool:
    """Remove the worktree, unless it may hold work. Returns whether it stays."""
    work, git_folder = worktree.find(home), worktree.git_folder_of(home)
    if work and work.is_dir() and not force and (why := _holds_work(repo, home, work, git_folder)):
        done.kept.append(f"the worktree {work}: {why}")
        done.needs_force = True
        return True
    worktree.delete(repo, home)
    if work:
        done.removed.append(f"the worktree {work}")
        _remove_base(work.parent.parent)
    return False


def _holds_work(repo: Path, home: Path, work: Path, git_folder: Path | None) -> str:
    """Return why the worktree may contain unsaved work, or ""."""
    if not git_folder:
        return "git has no record of it, so nightrun cannot tell whether it contains unsaved work"
    worktree.attach(work, git_folder)
    if not (head := commit_of(work, "HEAD")):
        return "its branch no longer exists, so nightrun cannot tell whether it contains unsaved work"
    if (git_folder / git.OVERRIDES).exists():
        GitSettings(repo).write_overrides(git_folder)
    if git.is_dirty(work):
        return "it has uncommitted changes"
    if name := _file_changed_after_night(work, home):
        return f"its file {name} is not committed, and has changed since the night ended"
    held = git.command(repo, "for-each-ref", "--count=1", "--contains", head, "refs/heads", UNCONFIRMED_REF)
    return "" if held else "it has commits that are not on any branch"


def _file_changed_after_night(work: Path, home: Path) -> str:
    """Return an untracked file that changed after the night ended, such as the user's `.env`, or ""."""
    marks = (home / worktree.TIDY_FILE, home / EVENTS_FILE)  # after a kill there is only the log
    ended = next((mark.stat().st_mtime_ns for mark in marks if mark.exists()), None)
    if ended is None:
        return ""
    tracked = set(git.command(work, "ls-files", "-z").split("\0"))
    for folder, folders, names in os.walk(work):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
        for path in (Path(folder, name) for name in names if name != ".git"):
            if path.lstat().st_ctime_ns > ended and (name := str(path.relative_to(work))) not in tracked:
                return name
    return ""


def _users_tips(repo: Path, home: Path) -> set[str]:
    """Return the last commits of the user's current branch, and of the one that the night was for."""
    names = {git.branch(repo), branch.base_of(home)} - {"", BRANCH}
    return {commit_of(repo, f"refs/heads/{name}") for name in names} - {""}


def _clean_branch(repo: Path, home: Path, force: bool, in_use: bool, done: Cleaning) -> None:
    tip, theirs = commit_of(repo, REF), _users_tips(repo, home)
    if branch.is_checked_out_elsewhere(repo, home):
        done.kept.append(f"the branch {BRANCH}: you have it checked out")
    elif not force and not any(merging.is_taken(repo, tip, each) for each in theirs):
        done.kept.append(f"the branch {BRANCH}: it has work that you have not merged")
        done.needs_force = True
    elif not in_use:
        way_back = ""
        if not any(contains(repo, each, tip) for each in theirs):
            way_back = f" (to restore its commits, run `git branch NAME {tip[:12]}`)"
            if not force:
                merging.keep_taken(repo, tip)
        git.command(repo, "update-ref", "-d", REF, tip)
        done.removed.append(f"the branch {BRANCH}{way_back}")


def _keep_waiting_work(repo: Path, home: Path, done: Cleaning) -> None:
    """Note the work that waits for the next run or for a person. Both need the branch and the log."""
    holders = {commit_of(repo, REF), *_users_tips(repo, home)} - {""}
    if commit_of(repo, UNCONFIRMED_REF) and not any(
        contains(repo, each, UNCONFIRMED_REF) for each in holders
    ):
        done.kept.append(f"{UNCONFIRMED}: it has work that `nightrun run` has not confirmed yet")
        done.needs_force = True
    with contextlib.suppress(HarnessError):  # the log may be damaged. The proposals' refs stay all the same
        for name in open_proposals(read_outline(home)):
            done.kept.append(
                f"the proposal for {name}: you have not decided yet. Run `nightrun accept` or `nightrun "
                "decline`"
            )
            done.needs_force = True


def _clean_refs(repo: Path, home: Path, force: bool, done: Cleaning) -> None:
    """Delete the refs under refs/nightrun/. Without `force`, each that holds an unmerged commit stays."""

    def listed(*options: str) -> set[str]:
        return set(
            git.command(repo, "for-each-ref", "--format=%(refname)", *options, "refs/nightrun/").split()
        )

    refs = listed()
    if not force:
        unmerged = refs.intersection(*(listed(f"--no-merged={tip}") for tip in _users_tips(repo, home)))
        done.kept_refs = sorted(unmerged.difference(_BOOKMARKS))
    if going := refs.difference(done.kept_refs):
        git.feed(repo, "".join(f"delete {ref}\n" for ref in going), "update-ref", "--stdin")
        done.removed.append(f"{count(len(going), 'ref')} under refs/nightrun/")


def _clean_old_folders(repo: Path, home: Path, force: bool, done: Cleaning) -> None:
    """Remove the worktrees that runs have put aside. Release 9bb60f7 kept them in the checkout."""
    folders = {note: Path(os.fsdecode(note.read_bytes())) for note in home.glob("old-*")}
    folders |= {path: path for path in (repo / LINKS).glob("old-*") if not path.is_symlink()}
    for note, folder in sorted(folders.items()):
        if folder.exists() and not force:
            done.kept.append(f"{folder}: it is an earlier worktree, and may contain your own files")
            done.needs_force = True
            continue
        if folder.exists():
            done.removed.append(str(folder))
        remove(folder)
        remove(note)
        if folder != note:
            with contextlib.suppress(OSError):
                folder.parent.rmdir()
            _remove_base(folder.parent.parent)
        if (link := repo / LINKS / note.name).is_symlink():
            link.unlink()


def _clean_sandbox(repo: Path, done: Cleaning) -> None:
    for folder in (base / sandbox_name(repo) for base in bases()):
        if folder.exists():
            remove(folder)
            _remove_base(folder.parent)
            done.removed.append("the sandbox's home folders and caches, and its saved list of allowed hosts")


def _remove_base(folder: Path) -> None:
    if folder == bases()[0]:
        with contextlib.suppress(OSError):  # another repository's night may be in it
            folder.rmdir()


def _green_point(home: Path) -> str:
    with contextlib.suppress(StateError):  # a torn state is one more thing to be rid of
        return load_state(home).green_point
    return ""
