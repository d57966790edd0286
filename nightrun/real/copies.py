"""Temporary copies of a repository, on which `nightrun init` and `nightrun compare` try things."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..core import git
from ..core.types import CheckFailed, Feature
from ..disk.notes import INIT_FILE, read_optional
from . import worktree
from .check_checkout import CheckCheckout
from .checks import Round, suite_checks
from .commits import commit_of
from .config import Config
from .confinement import CheckoutConfig
from .git_settings import filtered_files
from .paths import BRANCH, make_outside, new_name, remove
from .scratch_git import ScratchGit

_HOW_FILES_ARE_READ = ("core.autocrlf", "core.filemode", "core.symlinks")


@dataclass(frozen=True)
class Findings:
    """What one round of checks on a copy showed."""

    failures: dict[str, str]  # by the feature's id
    init_failure: str  # why `init.sh` failed, so that no check was run, or ""
    advice: list[str]  # settings that may fix what failed


@contextmanager
def copy_of(repo: Path, also: tuple[str, ...] = ()) -> Iterator[Path]:
    """Yield a new repository whose last commit holds the files of `repo` as they are now.

    Ignored files are left out, except those named in `also`. A file that a git filter encodes stays as it is
    stored, since the user's own copy of it may be decrypted.
    """
    repo = repo.resolve()
    scratch_git = ScratchGit(repo)
    theirs = scratch_git.settings.theirs
    rows = git.command(repo, "ls-files", "-z", "--stage").split("\0")[:-1]
    staged = [row for row in rows if row.partition("\t")[0].endswith(" 0")]  # the others are in conflict
    listed = git.command(repo, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
    changed = {*listed.split("\0")[:-1], *also}
    changed -= filtered_files(repo, changed, scratch_git.settings.encoding_filters).keys()
    present = [name for name in changed if (repo / name).is_file() or (repo / name).is_symlink()]
    gone = [name for name in changed if not os.path.lexists(repo / name)]
    # The user's files are read as their own git would read them.
    as_theirs = [
        word for name in _HOW_FILES_ARE_READ if name in theirs for word in ("-c", f"{name}={theirs[name]}")
    ]
    copy = make_outside(repo, new_name(repo), for_checks=True) / "copy"
    try:
        copy.mkdir()
        scratch_git.create(
            copy / ".git", commit_of(repo, "HEAD"), head="refs/heads/nightrun-copy", for_harness=True
        )
        git.feed(copy, "\0".join(staged), "update-index", "-z", "--index-info")
        git.feed(copy, "\0".join(gone), "update-index", "--force-remove", "-z", "--stdin")
        for name in present:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repo / name, copy / name, follow_symlinks=False)
        git.feed(copy, "\0".join(present), *as_theirs, "update-index", "--add", "--replace", "-z", "--stdin")
        git.command(copy, "commit", "--quiet", "--allow-empty", "--message", "A copy")
        git.command(copy, "reset", "--quiet", "--hard")
        scratch_git.fill_submodules(copy, "HEAD", copy / ".git")
        yield copy
    finally:
        worktree.delete(copy, copy / ".git" / BRANCH)
        remove(copy.parent)


def try_checks(
    copy: Path, commit: str, original: Path, config: Config, features: Sequence[Feature]
) -> Findings:
    """Run `init.sh`, the checks and the suite once, in a fresh clone of one commit of the copy."""
    checks = [*(feature for feature in features if feature.check), *suite_checks(config)]
    checkout_config, commit = CheckoutConfig(copy, config, original), commit_of(copy, commit)
    folder = copy.with_name("checks")
    folder.mkdir(exist_ok=True)
    runner = CheckCheckout(folder, checkout_config).check_out(commit, True, {})
    script = read_optional(runner.work / INIT_FILE)
    checkout_config.sandbox.check_programs([script, *(feature.check for feature in checks)])
    with ExitStack() as lifetime:
        if commit == git.head(copy):  # the user's own files, and no work of an agent's
            lifetime.enter_context(checkout_config.sandbox.learning_hosts())
        current = Round(
            runner, lifetime, config.settings().command_seconds, suite_leaves_out=config.suite_leaves_out
        )
        try:
            failures = current.failures(checks)
        except CheckFailed as error:
            return Findings({}, str(error), checkout_config.advice([script, current.last_output]))
    texts = [f"{command}\n{output}" for command, output in current.failed_output.items()]
    return Findings(failures, "", checkout_config.advice(texts))
