"""The only module that runs git. Every function takes the work directory first.

Left alone, git looks upwards for a repository and obeys GIT_DIR, and either can land a commit in
somebody else's history. So each call names the repository outright and drops those variables.
"""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import git

from .types import HarnessError

OLDEST = (2, 28)  # the first version of git with `init --initial-branch`
OVERRIDES = "nightrun.config"  # in a worktree's git folder: settings that replace the user's in that worktree

# Nobody is there to type a passphrase or read a hook's complaint, and no process may stay behind.
_UNATTENDED = (
    *(f"{role}.name=nightrun" for role in ("user", "author", "committer")),
    *(f"{role}.email=nightrun@localhost" for role in ("user", "author", "committer")),
    "commit.gpgsign=false",
    "log.showSignature=false",
    "color.ui=false",
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "gc.auto=0",
    "maintenance.auto=false",
    # The user's own git may hold a lock for a moment. These waits are in milliseconds.
    *(f"{name}Timeout=2000" for name in ("core.filesRefLock", "core.packedRefs", "reftable.lock")),
    # A new repository is the same on every machine. Older versions of git ignore these two.
    "init.defaultRefFormat=files",
    "init.defaultObjectFormat=sha1",
    # What suits a person's own checkout would leave ours partial, or reach into theirs.
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.ignoreStat=false",
    "submodule.recurse=false",
    "merge.verifySignatures=false",
    "merge.autoStash=false",
    "rerere.enabled=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
)
_HARMLESS = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_PERSONAL = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "GIT_LFS_", "GIT_SSH", "GIT_ASKPASS")


class GitError(HarnessError):
    """Git refused, or the folder is not the top of a repository."""


def command(work: Path, *arguments: str) -> str:
    """Run one git command on the repository whose top level is `work`, and return its output."""
    return _execute(work, *_located(work), *arguments)


def feed(work: Path, given: str, *arguments: str) -> str:
    """Like `command`, with `given` on standard input, which has room for any number of names."""
    with tempfile.TemporaryFile() as source:
        source.write(os.fsencode(given))
        source.seek(0)
        return _execute(work, *_located(work), *arguments, source=source)


def as_user(work: Path, *arguments: str) -> str:
    """Like `command`, with the user's own name, settings and hooks. It is for what they ask for by hand."""
    return _execute(work, *_located(work), *arguments, settings=(), keep=(*_HARMLESS, *_PERSONAL))


def version(work: Path) -> tuple[int, ...]:
    """The installed git's version. `work` may be any folder. Raises GitError if git is too old."""
    answer = _execute(work, "--version")
    found = tuple(int(number) for number in re.findall(r"\d+", answer)[:3])
    if found < OLDEST:
        raise GitError(f"{answer.strip()} is too old. Install git {OLDEST[0]}.{OLDEST[1]} or later.")
    return found


def init(work: Path) -> None:
    """Make `work` a repository of its own, which the user's global settings cannot change."""
    work.mkdir(parents=True, exist_ok=True)
    try:
        _execute(work, "init", "--quiet", "--template=", "--initial-branch=main")
    except GitError:
        version(work)  # an old git is the likeliest cause
        raise
    command(work, "config", "core.autocrlf", "false")
    command(work, "config", "core.excludesFile", os.devnull)


def commit_all(work: Path, message: str) -> str:
    """Commit everything that is not ignored, and return the commit's id."""
    command(work, "add", "--all")
    command(work, "commit", "--quiet", "--allow-empty", "--message", message)
    return head(work)


def head(work: Path) -> str:
    """The id of the commit that is checked out."""
    # A night asks at every step. In a plain repository two small files say it, with no process to start.
    with contextlib.suppress(OSError, ValueError):
        name = (work / ".git" / "HEAD").read_text("utf-8").removeprefix("ref: ").strip()
        commit = (work / ".git" / name).read_text("utf-8").strip()
        if re.fullmatch("[0-9a-f]{40,}", commit):
            return commit
    return command(work, "rev-parse", "HEAD").strip()


def branch(work: Path) -> str:
    """The branch that is checked out, or "" if there is none."""
    return command(work, "branch", "--show-current").strip()


def is_dirty(work: Path) -> bool:
    """Whether any file differs from the last commit. A new file counts."""
    return bool(command(work, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules"))


def log(work: Path, limit: int = 20) -> list[tuple[str, str]]:
    """The id and subject of the latest commits, newest first."""
    lines = command(work, "log", f"--max-count={limit}", "--format=%H %s").rstrip("\n").split("\n")
    return [(commit, subject) for commit, _, subject in (line.partition(" ") for line in lines)]


def show(work: Path, path: str, commit: str = "HEAD") -> str:
    """A file's text as it was committed."""
    return command(work, "cat-file", "blob", f"{commit}:{path}")


def snapshot(work: Path, name: str) -> str:
    """Keep the files as they are now under refs/nightrun/`name`, on no branch. Returns the id."""
    command(work, "add", "--all")
    tree = command(work, "write-tree").strip()
    commit = command(work, "commit-tree", tree, "-p", "HEAD", "-m", name).strip()
    command(work, "update-ref", f"refs/nightrun/{name}-{commit[:7]}", commit)
    return commit


def roll_back(work: Path, commit: str) -> None:
    """Make the branch and the files equal to `commit`. Ignored files stay."""
    command(work, "reset", "--quiet", "--hard", commit)
    command(work, "clean", "--quiet", "--force", "-d")


def export(work: Path, commit: str, folder: Path) -> None:
    """Write the files of `commit` into `folder`, leaving the work directory alone."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "tree.zip")
        command(work, "archive", f"--output={archive}", commit)
        shutil.unpack_archive(archive, folder)


def add_worktree(work: Path, folder: Path, name: str) -> None:
    """Check out the branch `name` in `folder`. A new branch starts from the last commit."""
    exists = command(work, "branch", "--list", name)
    place = (str(folder.resolve()), name) if exists else ("-b", name, str(folder.resolve()))
    command(work, "worktree", "add", "--quiet", *place)


def remove_worktree(work: Path, folder: Path) -> None:
    """Remove a worktree and keep its branch. Git refuses if it holds uncommitted work."""
    command(work, "worktree", "remove", str(folder.resolve()))


def clear_stale_locks(work: Path) -> None:
    """Remove the lock files that a killed git leaves. Only for a caller who alone uses `work`."""
    own, common = command(work, "rev-parse", "--absolute-git-dir", "--git-common-dir").splitlines()
    shared = work / common
    for lock in (
        *Path(own).glob("*.lock"),
        *shared.glob("refs/nightrun/*.lock"),
        shared / f"refs/heads/{branch(work)}.lock",
    ):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):  # reftable has no refs/heads/
            lock.unlink()


def _located(work: Path) -> list[str]:
    """The options that name the repository, and the overrides of a worktree that has any."""
    work = work.resolve()
    if not (work / ".git").exists():
        raise GitError(f"{work} is not the top level of a git repository.")
    options = [f"--git-dir={work / '.git'}", f"--work-tree={work}"]
    if (work / ".git").is_file():
        own = os.fsdecode((work / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
        options += ["-c", f"include.path={work / own / OVERRIDES}"]  # git skips it if it does not exist
    return options


def _execute(
    work: Path,
    *arguments: str,
    source: BinaryIO | None = None,
    settings: Sequence[str] = _UNATTENDED,
    keep: tuple[str, ...] = _HARMLESS,
) -> str:
    # GitPython can add variables to a child's environment but not remove them; `env -u` can.
    unset = [f"-u{name}" for name in os.environ if name.startswith("GIT_") and not name.startswith(keep)]
    options = [word for setting in settings for word in ("-c", setting)]
    # Git runs in `work`, where a relative folder on PATH would lead to a program that the agent wrote.
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    try:
        words = [*(["env", *unset] if unset else []), "git", *options, *arguments]
        output = git.Git(work).execute(
            words, istream=source, strip_newline_in_stdout=False, env={"PATH": path}
        )
    except git.GitCommandError as error:
        raise GitError(f"git failed in {work}: {error.stderr.strip().removeprefix('stderr: ')}") from error
    return str(output)
