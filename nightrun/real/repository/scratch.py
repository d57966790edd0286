"""Throw-away copies of a repository, for trying things where the user's files cannot be touched."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...core import git
from ...disk.folder import WORK
from ...tools.runner import Runner
from ..config import Config
from .confine import confinement
from .feature_list import read_features
from .home import make_home
from .intake import try_each
from .product import Repository
from .tree import Tree
from .worktree import prepare


@contextmanager
def copy_of(repo: Path) -> Iterator[Path]:
    """A new repository whose one commit holds the files of `repo` as they are now, less the ignored ones."""
    names = git.command(repo, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    with tempfile.TemporaryDirectory(prefix="nightrun-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, "copy").resolve()
        git.init(copy)
        for name in set(names):
            if (repo / name).is_file() or (repo / name).is_symlink():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(repo / name, copy / name, follow_symlinks=False)
        git.command(copy, "add", "--all", "--force")
        git.commit_all(copy, "A copy")
        yield copy


def failing_checks(repo: Path, config: Config) -> dict[str, str]:
    """Run every check on a copy of `repo`, and say why each fails. Raises CheckFailed if `init.sh` does."""
    with copy_of(repo) as copy:
        home = make_home(copy)
        prefix = confinement(copy, home, config) if config.confine else []
        runner = Runner(home / WORK, prefix=prefix, pass_env=config.pass_env)
        product = Repository(runner, config.settings().command_seconds)
        product.open(Tree(runner.work, prepare(copy, runner.work, "", print), runner.keys))
        return try_each(product, [feature for feature in read_features(copy) if feature.check])
