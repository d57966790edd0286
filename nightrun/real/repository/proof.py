"""The second checkout, in which the checks run. It holds one commit, and the agent never touches it."""

import contextlib
import itertools
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core import git
from ...disk.notes import INIT_FILE
from ...tools.keys import Keys
from ...tools.runner import Runner
from ..config import Config
from .confine import confinement
from .environment import installed, variables_for
from .history import History, point
from .home import remove

# After a change to one of these, what `init.sh` made earlier may be more than it would make now.
_SETS_UP = re.compile(
    r"(^|/)(init\.sh|\.git(ignore|attributes|modules)|package\.json|pyproject\.toml|setup\.(py|cfg)"
    r"|[^/]*requirements[^/]*\.txt|[^/]*[.-]lock(\.json|\.yaml)?)$"
)
_A_COMMAND = re.compile(rb"^[ \t]*(?!set -\w+\s*$)[^#\s]", re.MULTILINE)
_FEW_PATHS = 100  # so many are checked out in a few milliseconds


@dataclass(frozen=True)
class Outfit:
    """What each of our checkouts is given."""

    repo: Path  # the user's, to which nothing may lead back
    history: History
    config: Config
    keys: Keys
    owner: str = ""

    def runner(self, work: Path) -> Runner:
        """For commands in `work`, which may also write the folders beside it."""
        remove(work.with_name("env"))
        work.with_name("env").mkdir()
        variables, config = variables_for(self.repo, work, work.with_name("env")), self.config
        objects = self.history.object_folders()
        prefix = confinement(self.repo, work.parent, config, objects) if config.confine else []
        return Runner(work, self.keys, prefix, config.pass_env, variables, self.owner)


class Proof:
    def __init__(self, folder: Path, outfit: Outfit) -> None:
        self._folder = folder
        self._own = folder / "git"
        self.outfit = outfit
        self._runner: Runner | None = None
        self._commit = ""
        self._installed: dict[str, int] = {}  # in the stand-ins, as they were made
        self.fresh = False  # whether the checkout holds nothing from an earlier round

    def check_out(self, commit: str, afresh: bool, originals: Mapping[str, str]) -> Runner:
        """Hold `commit`, with the files in `originals` as in the commits given there.

        What git ignores stays from the last round, unless `afresh`, so that it is installed once.
        """
        history, runner = self.outfit.history, self._runner
        self._runner = None  # until it is whole again
        if runner:
            point(runner.work, self._own)
        self.fresh = not runner or afresh or self._outdates(runner.work, commit)
        if runner and not self.fresh and self._holds_nothing_to_keep(runner.work):
            for path in set(runner.work.parent.iterdir()) - {runner.work.with_name("env")}:
                remove(path)
                if path.name == "tmp":
                    path.mkdir()
            point(runner.work, self._own)
            self.fresh = True
        elif not runner or self.fresh:
            for path in self._folder.iterdir():
                with contextlib.suppress(OSError):
                    remove(path)
            work = self._folder / os.urandom(4).hex() / "checkout"  # some tools keep caches by the path
            work.with_name("git").mkdir(parents=True)
            history.lend(self._own, commit)
            point(work, self._own)
            runner = self.outfit.runner(work)
            self._installed = installed(work.with_name("env"))
        git.command(runner.work, "reset", "--quiet", "--hard", commit)
        git.command(runner.work, "clean", "--quiet", "--force", "--force", "-d")
        for source in set(originals.values()):
            names = "\0".join(name for name in originals if originals[name] == source)
            from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
            git.feed(runner.work, names, "--literal-pathspecs", "checkout", "--quiet", source, *from_input)
        history.lend(runner.work.with_name("git"), commit, self._own / "index")
        point(runner.work, runner.work.with_name("git"))
        self._runner, self._commit = runner, commit
        return runner

    def disturbed(self) -> dict[str, Path]:
        """The committed files that the round has changed."""
        if not self._runner:
            return {}
        point(work := self._runner.work, self._own)
        names = git.command(work, "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules")
        return {name: work / name for name in names.split("\0")[:-1]}

    def has(self, name: str) -> bool:
        return bool(self._runner and os.path.lexists(self._runner.work / name))

    def _holds_nothing_to_keep(self, work: Path) -> bool:
        """A small checkout in which nothing is installed. To empty it costs little, and proves more."""
        if (work / INIT_FILE).is_file() and _A_COMMAND.search((work / INIT_FILE).read_bytes()):
            return False
        sizes = itertools.accumulate(len(folders) + len(names) for _, folders, names in os.walk(work))
        small = all(size <= _FEW_PATHS for size in sizes)
        return small and installed(work.with_name("env")) == self._installed

    def _outdates(self, work: Path, commit: str) -> bool:
        """What was built from a file would outlive it, so a removal counts too."""
        rows = git.command(work, "diff-tree", "-r", "-z", "--name-status", self._commit, commit).split("\0")
        return "D" in rows[0::2] or any(map(_SETS_UP.search, rows[1::2]))
