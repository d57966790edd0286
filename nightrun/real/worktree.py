"""Creating, finding and removing the git worktree that is the agent's checkout."""

import contextlib
import os
import stat
import tempfile
import time
from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from ..disk.folder import WORK, WORK_NOTE, work_of
from .git_settings import GitSettings
from .paths import LINKS, REF, bases, make_outside, new_name, owner_of, put_aside, remove, set_owner
from .scratch_git import point_git_at

HIDDEN = "away"  # the worktree's name while the checks must not find it
TIDY_FILE = "tidy"  # in the run's home. A change in the worktree since it was written is a person's
_LOCK_SECONDS = 2
_OURS = "nightrun"  # a file that marks git's folder for our worktree


def create(repo: Path, home: Path) -> Path:
    """Check the branch out in a new folder. Returns git's own folder for that worktree."""
    work = make_outside(repo, new_name(repo)) / WORK
    set_owner(work, home)
    (home / WORK_NOTE).write_bytes(os.fsencode(work))
    _require_file_modes(work.parent)
    # `git worktree add` takes several steps, and a kill between them leaves a locked, partial entry.
    draft, git_folder = home / "registering", home.parent / "worktrees" / work.parent.name
    remove(draft)
    draft.mkdir()
    files = {"HEAD": f"ref: {REF}\n", "commondir": "../..\n", "gitdir": f"{work}/.git\n", _OURS: ""}
    for name, text in files.items():
        (draft / name).write_bytes(os.fsencode(text))
    GitSettings(repo).write_overrides(draft)
    if (home.parent / "reftable").is_dir():  # then HEAD is in a table, and the file only marks the folder
        (draft / "HEAD").write_text("ref: refs/heads/.invalid\n")
        (draft / "reftable").mkdir()
        point_git_at(work, draft)
        git.command(work, "symbolic-ref", "HEAD", REF)
    git_folder.parent.mkdir(exist_ok=True)
    attach(work, draft.rename(git_folder))
    git.command(work, "read-tree", "--reset", "-u", "HEAD")
    return git_folder


def _require_file_modes(folder: Path) -> None:
    """Raise HarnessError if files in `folder` are executable whatever their mode, as on a Windows drive."""
    with tempfile.NamedTemporaryFile(dir=folder) as file:
        if os.stat(file.name).st_mode & stat.S_IXUSR:
            raise HarnessError(
                f"{folder.parent} is on a disk that does not record which files are executable. "
                "Set XDG_STATE_HOME to a folder on a Linux disk, and run again."
            )


def attach(work: Path, git_folder: Path) -> None:
    """Point a worktree at git's folder for it, and remove the locks that a killed git left there."""
    point_git_at(work, git_folder)
    for lock in (*git_folder.glob("*.lock"), *git_folder.glob("reftable/*.lock")):
        lock.unlink(missing_ok=True)


def clear_ref_locks(home: Path) -> None:
    """Remove the locks that a killed git left on our refs. The caller holds the run's lock.

    With reftable one lock covers the user's refs too, so it is not ours to remove. Raises HarnessError then.
    """
    common = home.parent
    for lock in (*common.glob(f"{REF}.lock"), *common.glob("refs/nightrun/*.lock")):
        lock.unlink(missing_ok=True)
    shared, deadline = common / "reftable/tables.list.lock", time.monotonic() + _LOCK_SECONDS
    while shared.exists():
        if time.monotonic() > deadline:
            raise HarnessError(
                f"The lock file {shared} prevents git from changing any branch. A git process that was "
                "killed may have left it behind. If no git process is running in this repository, delete "
                "that file, and run again."
            )
        time.sleep(0.05)


def git_folder_of(home: Path) -> Path | None:
    """Return git's folder for our worktree, if git knows one."""
    unmarked = f"/{LINKS}/{WORK}/.git".encode()  # release 9bb60f7 kept it there, and wrote no mark
    for path in sorted(home.parent.glob("worktrees/*/gitdir")):
        if path.with_name(_OURS).exists() or path.read_bytes().strip().endswith(unmarked):
            return path.parent
    return None


def find(home: Path) -> Path | None:
    """Return the last run's worktree, or None. A copy of a repository does not use the original's."""
    work = work_of(home)
    if work.parent == home:
        return work if work.is_dir() else None
    owner = owner_of(work)
    if not owner or (owner != home and work_of(owner) == work):
        return None
    if owner != home:  # the repository was moved
        set_owner(work, home)
    if work.with_name(HIDDEN).exists() and not os.path.lexists(work):  # a kill came while it was hidden
        work.with_name(HIDDEN).rename(work)
    return work


def delete(repo: Path, home: Path, keep_files: bool = False) -> Path | None:
    """Remove the worktree and the checks' checkout. With `keep_files`, returns where its files were put."""
    work = find(home)
    if git_folder := git_folder_of(home):  # `git worktree prune` would also forget the user's own worktrees
        remove(home / "forgotten")
        remove(git_folder.rename(home / "forgotten"))  # in one move, or a kill could leave git half of it
    aside = put_aside(repo, home, work) if work and keep_files else None
    if work and work.parent != home:
        with contextlib.suppress(OSError):  # a process of an unconfined night may still be writing
            for folder in (*(base / checks_name(work) for base in bases()), work.parent):
                remove(folder)
    remove(home / WORK)
    remove(home / WORK_NOTE)
    return aside


def checks_name(work: Path) -> str:
    """Return the name of the folder for the checks' checkout that belongs to this worktree."""
    return f"{work.parent.name}-checks"
