"""Takes over the agent's checkout from the last run, and prepares it for the next run.

A run that ends normally creates the file `tidy` in its home. If that file exists, any change in the checkout
was made by the user, and is committed. If it does not exist, the run was killed. Any change is then
unfinished work, and is discarded.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core import git
from ..core.types import HarnessError, Verdict
from ..disk.events import ChangesEvent, GreenEvent, StepEvent, read_outline, select
from ..disk.folder import work_of
from ..disk.state import STATE_FILE
from ..loop import progress
from ..loop.run import Run
from ..tools.strays import end_marked
from . import branch, unconfirmed, upgrade, worktree
from .agent_checkout import AgentCheckout
from .commits import BY_HAND, commit_of
from .confinement import CheckoutConfig
from .paths import REF, remove, sandbox_name, update_links

_KILLED = "The last run was killed in the middle of a step."


@dataclass(frozen=True)
class Resume:
    run: Run  # it holds the lock
    repo: Path
    config: CheckoutConfig
    tell: Callable[[str], None]

    def open_checkout(self) -> AgentCheckout:
        """Deal with what the last run left, and return a checkout of the newest work, with no changes."""
        run, home = self.run, self.run.home
        branch.require_usable(self.repo, home, run.state.green_point)
        worktree.clear_ref_locks(home)
        end_leftover_processes(self.repo, home)
        git_folder = self._take_over_worktree()
        (home / worktree.TIDY_FILE).unlink(missing_ok=True)
        if not git_folder:
            if not commit_of(self.repo, REF) and (notice := unconfirmed.put_aside(self.repo)):
                self.tell(notice)
            if notice := branch.create_if_missing(self.repo, run.state.green_point):
                self.tell(notice)
            git_folder = worktree.create(self.repo, home)
        run.work = work_of(home)
        # Day 2's `rebuild_context` takes a folder that holds both the state and the work.
        remove(run.work.with_name(STATE_FILE))
        run.work.with_name(STATE_FILE).symlink_to(home / STATE_FILE)
        checkout = AgentCheckout(run.work, git_folder, self.config)
        if notice := unconfirmed.begin(checkout.work):
            self.tell(notice)
        checkout.mark_clean(git.head(checkout.work))
        update_links(self.repo, home)
        return checkout

    def _take_over_worktree(self) -> Path | None:
        """Return git's folder for the last worktree if it can be used again.

        Otherwise delete the worktree.
        """
        run, home = self.run, self.run.home
        work, git_folder = worktree.find(home), worktree.git_folder_of(home)
        keep_files = False
        if work and work.is_dir():
            is_old, is_tidy = upgrade.is_old_worktree(work, home), (home / worktree.TIDY_FILE).exists()
            keep_files = is_old or is_tidy  # it may hold a person's files
            if git_folder and commit_of(self.repo, REF):
                checkout = AgentCheckout(work, git_folder, self.config)
                checkout.use_real_git()
                if is_old:
                    keep_files = self._take_over_old_worktree(checkout)
                elif is_tidy:
                    self._commit_persons_edits(checkout)
                    return git_folder
                elif checkout.scratch_folder.exists():  # without it, the kill came before the first step
                    catch_up(run, checkout)
                    self._discard_killed_step(checkout)
        (home / worktree.TIDY_FILE).unlink(missing_ok=True)
        # The next worktree gets a new path, so not even a process that escaped a kill can write into it.
        if aside := worktree.delete(self.repo, home, keep_files):
            self.tell(f"nightrun is creating a new worktree. The files from the old worktree are in {aside}.")
        return None

    def _take_over_old_worktree(self, checkout: AgentCheckout) -> bool:
        """Commit or discard the changes in a worktree of 9bb60f7. Returns whether it holds files to keep."""
        state = self.run.state
        if state.outcome is not None:
            self._commit_persons_edits(checkout)
        elif state.green_point:
            upgrade.return_branch_to_green_point(self.run)
            self._discard_killed_step(checkout)
        remove(checkout.scratch_folder)
        return not state.green_point or bool(checkout.left_out_of_index())

    def _discard_killed_step(self, checkout: AgentCheckout) -> None:
        try:
            if kept := checkout.discard_changes(self.run, _KILLED):
                self.tell(f"{_KILLED} Its unfinished work is kept as commit {kept[:7]}.")
        except (git.GitError, OSError) as error:  # the folder is about to be deleted, so it need not be fixed
            self.tell(f"The unfinished work of the last run could not be kept: {error}")

    def _commit_persons_edits(self, checkout: AgentCheckout) -> None:
        work = checkout.work
        unconfirmed.take_persons_commits(work)
        checkout.read_changes()
        checkout.require_no_filtered_changes()
        if nested := [name for name in checkout.changes.new if name.endswith("/")]:
            raise HarnessError(
                f"{work / nested[0]} is a separate git repository, so it cannot be committed. Move it out "
                "of the worktree or remove its .git folder, and run again."
            )
        if checkout.changes.paths:
            commit = checkout.commit(BY_HAND)
            if git.command(work, "diff-tree", "--name-only", "HEAD", commit):
                unconfirmed.add(work, commit)
                self.run.log.add(ChangesEvent(kind="changes", step=self.run.state.steps, commit=commit))
                self.tell(f"Your edits in the worktree were saved as commit {commit[:7]}.")


def catch_up(run: Run, checkout: AgentCheckout) -> None:
    """Update the state from the log and the commits, after a step was interrupted.

    Only the harness commits in the checkout, so its last commit can be trusted.
    """
    events, tip = read_outline(run.home), git.head(checkout.work)
    steps = select(events, StepEvent)
    if steps and (last := steps[-1])["number"] > run.state.steps:
        passed = last["verdict"] == Verdict.PASSED and tip != run.state.green_point
        progress.catch_up(run, last["number"], passed=last["feature"] if passed else "")
        if passed and all(green["commit"] != tip for green in select(events, GreenEvent)):
            run.log.add(GreenEvent(kind="green", step=last["number"], feature=last["feature"], commit=tip))
    progress.reach_green_point(run, tip)


def leave_tidy(run: Run, checkout: AgentCheckout, reason: str) -> None:
    """Discard any changes, and record that any later change in the checkout was made by the user."""
    checkout.discard_changes(run, reason)
    unconfirmed.finish(checkout.work, run.home)
    (run.home / worktree.TIDY_FILE).touch()


@contextlib.contextmanager
def tidy_on_error(run: Run, checkout: AgentCheckout) -> Iterator[None]:
    """Leave the checkout tidy if the block raises. It is for the time before the first step."""
    try:
        yield
    except BaseException:
        with contextlib.suppress(HarnessError, OSError):  # the first error is the one to report
            leave_tidy(run, checkout, "The run could not begin.")
        raise


def end_leftover_processes(repo: Path, home: Path) -> None:
    """End what a killed night left running without a sandbox. A sandbox ends with its night."""
    end_marked(sandbox_name(repo))
    work = worktree.find(home)
    if work and not upgrade.is_old_worktree(work, home):
        end_marked(work.parent.name)  # release d98a36f marked its processes with this name
