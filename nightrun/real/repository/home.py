"""Where a repository's run lives: its record with the repository, and its checkouts far from it."""

import contextlib
import os
import re
import shutil
import stat
import tempfile
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ...disk.events import EVENTS_FILE
from ...disk.folder import WORK, work_of
from ...disk.notes import CHECKLIST_FILE
from ...disk.state import LOCK_FILE, STATE_FILE, lock_folder

HOME = ".nightrun"  # in the checkout. It holds only links, since `git clean` may take it at any time
BRANCH = "nightrun"
_RECORD = (EVENTS_FILE, "archive", "ALERT.txt", "report.html", "log.html", STATE_FILE)
SHOWN = (*_RECORD, LOCK_FILE)
# These test runners follow links, even in hidden folders, and would run the worktree's tests as the user's.
_FOLLOWS_LINKS = re.compile(rb"\b(node|tsx)\b[^\"\n]* --test(?![\w-])|\bvitest\b")


def home_of(repo: Path) -> Path:
    """The folder for the state, the log and the lock. Raises HarnessError unless `repo` is a repository."""
    repo = repo.resolve()
    if not repo.is_dir():
        raise HarnessError(f"{repo} is not a folder. Give the top folder of a git repository.")
    if repo.parts[-2:] == (HOME, WORK) or owner_of(repo):
        raise HarnessError(f"{repo} is nightrun's own worktree. Give the top folder of your repository.")
    if not (repo / ".git").exists():
        if top := next((parent for parent in repo.parents if (parent / ".git").exists()), None):
            raise HarnessError(
                f"{repo} is a folder inside the repository {top}. Give the top folder, keep the feature list "
                f"there, and start each check with `cd {repo.relative_to(top)} &&`."
            )
        raise HarnessError(f"{repo} is not a git repository. Run `git init` there and commit.")
    return common_folder(repo) / BRANCH


def common_folder(repo: Path) -> Path:
    """Git's folder for all the checkouts of a repository. They share the branch, so they share the lock."""
    if (repo / ".git").is_dir():
        return (repo / ".git").resolve()
    return (repo / git.command(repo, "rev-parse", "--git-common-dir").rstrip("\n")).resolve()


def make_home(repo: Path) -> Path:
    """Create the folder, and move into it a run that an earlier release kept in the checkout."""
    home, shown = home_of(repo), repo / HOME
    home.mkdir(mode=0o700, exist_ok=True)
    if kept := [
        name for name in (WORK, *_RECORD) if (shown / name).exists() and not (shown / name).is_symlink()
    ]:
        with contextlib.ExitStack() as locks:
            locks.callback(lock_folder(home).release)
            if not (shown / LOCK_FILE).is_symlink():
                locks.callback(lock_folder(shown).release)
            for name in kept:
                if name == WORK and (work_of(home) != home / WORK or (home / WORK).exists()):
                    put_aside(repo, home, shown / name)
                elif not os.path.lexists(home / name):
                    shutil.move(shown / name, home / name)
                else:
                    remove(shown / name)
    return home


def link_paths(repo: Path, home: Path) -> None:
    """Make the paths under `.nightrun/` lead to the run. It ignores itself, so `git status` is as it was."""
    shown = repo / HOME
    with contextlib.suppress(OSError):  # a convenience, which the user may be deleting at this moment
        shown.mkdir(mode=0o700, exist_ok=True)
        (shown / ".gitignore").write_text("*\n")
        places = {name: home / name for name in SHOWN} | {WORK: work_of(home)}
        places |= {note.name: Path(os.fsdecode(note.read_bytes())) for note in home.glob("old-*")}
        settings = [repo / name for name in ("package.json", CHECKLIST_FILE, "nightrun.toml")]
        follows = any(path.is_file() and _FOLLOWS_LINKS.search(path.read_bytes()) for path in settings)
        for name, place in places.items():
            link, ours = shown / name, place.parent == home
            target = os.path.relpath(place, shown.resolve()) if ours else str(place)
            wanted = place.exists() and (ours or not follows)
            if wanted and link.is_symlink() and os.readlink(link) == target:
                continue
            if link.is_symlink() or not link.is_dir():
                link.unlink(missing_ok=True)
                if wanted:
                    link.symlink_to(target)


def put_aside(repo: Path, home: Path, work: Path) -> Path:
    """Keep a worktree that is no longer used, since it may hold something of a person's."""
    aside = Path(shutil.move(work, make_outside(repo, f"{new_name(repo)}-old")))
    remove(aside / ".git")  # or it would pass for the new worktree
    (home / f"old-{len(list(home.glob('old-*'))) + 1}").write_bytes(os.fsencode(aside))
    return aside


def owner_of(work: Path) -> Path | None:
    """The home of the run whose worktree this is."""
    note = work.with_name("nightrun-owner") if work.name == WORK else None
    return Path(os.fsdecode(note.read_bytes())) if note and note.is_file() else None


def set_owner(work: Path, home: Path) -> None:
    work.with_name("nightrun-owner").write_bytes(os.fsencode(home))


def new_name(repo: Path) -> str:
    return f"{re.sub('[^A-Za-z0-9]+', '-', repo.name).strip('-')[:30] or 'repo'}-{os.urandom(6).hex()}"


def bases() -> list[Path]:
    """Where checkouts may go, best first."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return [(state / "nightrun").resolve(), Path(tempfile.gettempdir()).resolve()]


def make_outside(repo: Path, name: str, for_checks: bool = False) -> Path:
    """A new folder from which looking upwards, as Node and many tools do, finds nothing of the user's."""
    for base in bases():
        packages = for_checks and any((above / "node_modules").is_dir() for above in (base, *base.parents))
        if not packages and not base.is_relative_to(repo):
            with contextlib.suppress(OSError):
                (base / name).mkdir(mode=0o700, parents=True)
                return base / name
    raise HarnessError(
        f"Neither {bases()[0]} nor {bases()[1]} can hold a checkout. Set XDG_STATE_HOME to a folder that "
        "you can write, outside your repository and with no node_modules above it."
    )


def remove(path: Path) -> None:
    """Whatever is there, without following a link."""
    if path.is_symlink() or not path.is_dir():
        if os.path.lexists(path):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # Go, for one, makes its folders read-only
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
