"""Taking over a night that an earlier release left half done.

Release 9bb60f7 kept the whole run in `.nightrun/`, inside the user's checkout, and let the agent move the
branch. Release d98a36f kept everything where it is now.
"""

import contextlib
import os
import shutil
from pathlib import Path

from ..core import git
from ..disk.folder import WORK, work_of
from ..disk.state import LOCK_FILE, lock_folder
from ..loop import handover
from ..loop.run import Run
from .commits import commit_of
from .paths import LINKS, REF, RUN_FILES, put_aside, remove


def move_run_into(home: Path, repo: Path) -> None:
    """Move a run that 9bb60f7 kept in the user's checkout into `home`."""
    old = repo / LINKS
    names = [name for name in (WORK, *RUN_FILES) if (old / name).exists() and not (old / name).is_symlink()]
    if not names:
        return
    with contextlib.ExitStack() as locks:
        locks.callback(lock_folder(home).release)
        if not (old / LOCK_FILE).is_symlink():
            locks.callback(lock_folder(old).release)
        for name in names:
            if name == WORK and (work_of(home) != home / WORK or (home / WORK).exists()):
                put_aside(repo, home, old / name)
            elif not os.path.lexists(home / name):
                shutil.move(old / name, home / name)
            else:
                remove(old / name)


def is_old_worktree(work: Path, home: Path) -> bool:
    """Return whether `work` is a worktree of 9bb60f7, as `move_run_into` left it."""
    return work == home / WORK


def return_branch_to_green_point(run: Run) -> None:
    """Remove from the branch what the agent of a killed 9bb60f7 night had committed.

    The files stay in the worktree, as uncommitted changes.
    """
    if commit_of(run.work, run.state.green_point):
        git.command(run.work, "symbolic-ref", "HEAD", REF)
        handover.reconcile(run)
        git.command(run.work, "update-ref", REF, run.state.green_point)
