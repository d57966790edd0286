"""Throw-away copies of a repository, for trying things where the user's files cannot be touched."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...core import git
from ...core.types import Feature
from ..config import Config
from .checking.round import Round, try_each
from .history import History
from .home import BRANCH, make_outside, new_name, remove
from .product import SUITE
from .proof import Outfit, Proof
from .screening import keys_for
from .worktree import commit_of, throw_away


@contextmanager
def copy_of(repo: Path, also: tuple[str, ...] = ()) -> Iterator[Path]:
    """A new repository whose last commit holds the files of `repo` as they are now.

    Ignored files are left out, but for those named in `also`.
    """
    repo = repo.resolve()
    names = git.command(repo, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    modules = [
        row for row in git.command(repo, "ls-files", "-z", "--stage").split("\0") if row[:6] == "160000"
    ]
    copy = make_outside(repo, new_name(repo), for_checks=True) / "copy"
    try:
        copy.mkdir()
        History(repo).lend(copy / ".git", commit_of(repo, "HEAD"), head="refs/heads/nightrun-copy")
        for name in {*names, *also}:
            if (repo / name).is_file() or (repo / name).is_symlink():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(repo / name, copy / name, follow_symlinks=False)
        git.command(copy, "add", "--all", "--force")
        git.feed(copy, "\0".join(modules), "update-index", "-z", "--index-info")
        git.command(copy, "commit", "--quiet", "--allow-empty", "--message", "A copy")
        yield copy
    finally:
        throw_away(copy, copy / ".git" / BRANCH)
        remove(copy.parent)


def failing_at(
    copy: Path, commit: str, original: Path, config: Config, features: tuple[Feature, ...]
) -> dict[str, str]:
    """Run the checks and the suite in a fresh clone of one commit of a copy, and say why each fails."""
    suite = [Feature(SUITE, "", check=config.suite)] if config.suite.strip() else []
    (folder := copy.with_name("checks")).mkdir(exist_ok=True)
    proof = Proof(folder, Outfit(original, History(copy), config, keys_for(copy)))
    fresh = Round(proof.check_out(commit_of(copy, commit), True, {}), config.settings().command_seconds)
    return try_each(fresh, [*(feature for feature in features if feature.check), *suite])
