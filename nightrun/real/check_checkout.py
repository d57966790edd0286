"""The folder in which the checks run. It holds one commit at a time, and the agent never touches it."""

import itertools
import os
import re
from pathlib import Path

from ..core import git
from ..disk.notes import INIT_FILE
from ..tools.runner import Runner
from .confinement import CheckoutConfig
from .paths import remove_if_possible
from .protection import NO_ORIGINAL, Originals
from .scratch_git import point_git_at

# After a change to one of these, what `init.sh` made earlier may be more than it would make now.
_SETS_UP = re.compile(
    r"(^|/)(init\.sh|\.git(ignore|attributes|modules)|package\.json|pyproject\.toml|setup\.(py|cfg)"
    r"|[^/]*requirements[^/]*\.txt|[^/]*[.-]lock(\.json|\.yaml)?)$"
)
_A_COMMAND = re.compile(rb"^[ \t]*(?!set -\w+\s*$)[^#\s]", re.MULTILINE)
_FEW_PATHS = 100  # so many are checked out in a few milliseconds


class CheckCheckout:
    def __init__(self, folder: Path, config: CheckoutConfig) -> None:
        self.is_fresh = False  # whether the checkout holds nothing from an earlier round
        self._folder = folder
        self._git_folder = folder / "git"  # the harness's own. Commands get a scratch repository
        self._covers = folder / f"scripts-{os.urandom(4).hex()}"  # a killed run may have left half of one
        self._config = config
        self._runner: Runner | None = None  # None while the folder holds no whole checkout
        self._commit = ""

    def check_out(self, commit: str, fresh: bool, originals: Originals) -> Runner:
        """Check out `commit`, with the tests in `originals` as they were, and return a runner for commands.

        Ignored files stay from the last round, so that dependencies are installed once. They go if `fresh`
        is true, or if they may be out of date.
        """
        runner, self._runner = self._runner, None
        if runner:
            point_git_at(runner.work, self._git_folder)
        if runner and not fresh and self._is_worth_keeping(runner.work, commit):
            self.is_fresh = False
        else:
            runner, self.is_fresh = self._create(commit), True

        work = runner.work
        git.command(work, "reset", "--quiet", "--hard", commit)
        if not self.is_fresh:
            git.command(work, "clean", "--quiet", "--force", "--force", "-d")
        self._config.scratch_git.fill_submodules(work, commit, self._git_folder)
        for source in set(originals.values()):
            names = "\0".join(name for name in originals if originals[name] == source)
            from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
            action = ("rm", "--force", "--ignore-unmatch") if source == NO_ORIGINAL else ("checkout", source)
            git.feed(work, names, "--literal-pathspecs", *action, "--quiet", *from_input)
        self._config.scratch_git.create(work.with_name("git"), commit, self._git_folder / "index")
        point_git_at(work, work.with_name("git"))
        self._runner, self._commit = runner, commit
        return runner

    def changed_files(self) -> dict[str, Path]:
        """Return the committed files that the last round changed, by name."""
        if not self._runner:
            return {}
        work = self._runner.work
        point_git_at(work, self._git_folder)
        names = git.command(work, "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules")
        return {name: work / name for name in names.split("\0")[:-1]}

    def has(self, name: str) -> bool:
        return bool(self._runner and os.path.lexists(self._runner.work / name))

    def _create(self, commit: str) -> Runner:
        """Replace everything with an empty checkout at a new path, since some tools keep caches by path."""
        for path in set(self._folder.iterdir()) - {self._covers}:
            remove_if_possible(path)
        work = self._folder / os.urandom(4).hex() / "checkout"
        work.with_name("git").mkdir(parents=True)
        self._config.scratch_git.create(self._git_folder, commit, for_harness=True)
        point_git_at(work, self._git_folder)
        return self._config.runner_for_checks(work, self._covers)

    def _is_worth_keeping(self, work: Path, commit: str) -> bool:
        """Return whether to reuse the checkout. A small checkout with no setup is fast to create again."""
        has_set_up = (work / INIT_FILE).is_file() and _A_COMMAND.search((work / INIT_FILE).read_bytes())
        sizes = itertools.accumulate(len(folders) + len(names) for _, folders, names in os.walk(work))
        if not has_set_up and all(size <= _FEW_PATHS for size in sizes):
            return False
        return not self._is_outdated_by(work, commit)

    def _is_outdated_by(self, work: Path, commit: str) -> bool:
        """Return whether `commit` changes the set-up, or deletes a file that something was built from."""
        rows = git.command(work, "diff-tree", "-r", "-z", "--name-status", self._commit, commit).split("\0")
        return "D" in rows[0::2] or any(map(_SETS_UP.search, rows[1::2]))
