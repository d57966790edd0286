"""Where a repository's night keeps its files.

| Folder | Holds |
|---|---|
| `.git/nightrun/`, called `home` in the code | The state, the log and the lock |
| `.nightrun/` in the user's checkout | Links to those files. `git clean` may delete it at any time |
| `$XDG_STATE_HOME/nightrun/` | The agent's checkout, the checks' checkout and the sandbox's home folders |
"""

import contextlib
import hashlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..core import git
from ..core.types import HarnessError
from ..disk.events import EVENTS_FILE
from ..disk.folder import WORK, work_of
from ..disk.notes import CHECKLIST_FILE
from ..disk.state import LOCK_FILE, STATE_FILE

BRANCH = "nightrun"
REF = f"refs/heads/{BRANCH}"
UNCONFIRMED = "nightrun/unconfirmed"  # the branch, and after it the work that no fresh clone has confirmed
UNCONFIRMED_REF = f"refs/{UNCONFIRMED}"
LINKS = ".nightrun"
RUN_FILES = (EVENTS_FILE, "archive", "ALERT.txt", "report.html", "log.html", STATE_FILE)
LINKED = (*RUN_FILES, LOCK_FILE)
_OWNER_FILE = "nightrun-owner"  # lies beside the agent's checkout, and holds the path of the run's home
# These test runners follow links, even in hidden folders, and would run the worktree's tests as the user's.
_FOLLOWS_LINKS = re.compile(rb"\b(node|tsx)\b[^\"\n]* --test(?![\w-])|\bvitest\b")


def home_of(repo: Path) -> Path:
    """Return the folder for the state, the log and the lock.

    Raises HarnessError if `repo` is no repository.
    """
    repo = repo.resolve()
    if not repo.is_dir():
        raise HarnessError(f"{repo} is not a folder. Give the top folder of a git repository.")
    if repo.parts[-2:] == (LINKS, WORK) or owner_of(repo):
        raise HarnessError(f"{repo} is nightrun's own worktree. Give the top folder of your repository.")
    if not (repo / ".git").exists():
        if top := next((parent for parent in repo.parents if (parent / ".git").exists()), None):
            raise HarnessError(
                f"{repo} is a folder inside the repository {top}. Run nightrun on the top folder, and keep "
                f"the feature list there. Start each check with `cd {repo.relative_to(top)} &&`."
            )
        raise HarnessError(f"{repo} is not a git repository. Run `git init` there and commit.")
    return common_folder(repo) / BRANCH


def common_folder(repo: Path) -> Path:
    """Return the git folder that all checkouts of the repository share."""
    if (repo / ".git").is_dir():
        return (repo / ".git").resolve()
    return (repo / git.command(repo, "rev-parse", "--git-common-dir").rstrip("\n")).resolve()


def make_home(repo: Path) -> Path:
    """Create the run's home if it is missing, and return it."""
    home = home_of(repo)
    home.mkdir(mode=0o700, exist_ok=True)
    return home


def update_links(repo: Path, home: Path) -> None:
    """Make the links in `.nightrun/` lead to the run's files. The folder tells git to ignore it."""
    folder = repo / LINKS
    with contextlib.suppress(OSError):  # the links are a convenience, and the user may be deleting them
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        places = {name: home / name for name in LINKED} | {WORK: work_of(home)}
        places |= {note.name: Path(os.fsdecode(note.read_bytes())) for note in home.glob("old-*")}
        settings = [repo / name for name in ("package.json", CHECKLIST_FILE, "nightrun.toml")]
        tests_follow_links = any(
            path.is_file() and _FOLLOWS_LINKS.search(path.read_bytes()) for path in settings
        )
        for name, place in places.items():
            link, in_home = folder / name, place.parent == home
            target = os.path.relpath(place, folder.resolve()) if in_home else str(place)
            wanted = place.exists() and (in_home or not tests_follow_links)
            if wanted and link.is_symlink() and os.readlink(link) == target:
                continue
            if link.is_symlink() or not link.is_dir():
                link.unlink(missing_ok=True)
                if wanted:
                    link.symlink_to(target)


def put_aside(repo: Path, home: Path, work: Path) -> Path:
    """Move a worktree that may contain the user's files to a permanent folder, and return its new path."""
    aside = Path(shutil.move(work, make_outside(repo, f"{new_name(repo)}-old")))
    remove(aside / ".git")  # or git would take it for the new worktree
    (home / f"old-{len(list(home.glob('old-*'))) + 1}").write_bytes(os.fsencode(aside))
    return aside


def owner_of(work: Path) -> Path | None:
    """Return the home of the run that uses `work` as the agent's checkout, if there is one."""
    note = work.with_name(_OWNER_FILE) if work.name == WORK else None
    return Path(os.fsdecode(note.read_bytes())) if note and note.is_file() else None


def set_owner(work: Path, home: Path) -> None:
    work.with_name(_OWNER_FILE).write_bytes(os.fsencode(home))


def new_name(repo: Path) -> str:
    """Return a folder name that has not been used before."""
    return f"{_short_name(repo)}-{os.urandom(6).hex()}"


def sandbox_name(repo: Path) -> str:
    """Return the name of the sandbox's folder, which is the same for every night on this repository."""
    common = common_folder(repo)
    return f"{_short_name(common.parent)}-{hashlib.sha256(os.fsencode(common)).hexdigest()[:12]}-sandbox"


def bases() -> list[Path]:
    """Return the folders in which checkouts may be made, the best one first."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return [(state / "nightrun").resolve(), Path(tempfile.gettempdir()).resolve()]


def make_outside(repo: Path, name: str, for_checks: bool = False) -> Path:
    """Create the folder `name` outside the user's checkout, unless it exists, and return it.

    Node and many other tools search the folders above a project, and must find nothing of the user's there.
    """
    for base in _usable_bases(repo, for_checks):
        with contextlib.suppress(OSError):
            (base / name).mkdir(mode=0o700, parents=True, exist_ok=True)
            if (base / name).lstat().st_uid == os.getuid():  # anyone can make a folder in /tmp
                return base / name
    raise HarnessError(
        f"nightrun cannot create a checkout in {bases()[0]} or in {bases()[1]}. Set XDG_STATE_HOME to a "
        "writable folder outside your repository. None of its parent folders may contain node_modules."
    )


def remove(path: Path) -> None:
    """Delete the file, link or folder at `path`, if there is one. It never follows a link."""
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


def remove_if_possible(path: Path) -> None:
    with contextlib.suppress(OSError):
        remove(path)


def _usable_bases(repo: Path, for_checks: bool) -> Iterator[Path]:
    for base in bases():
        finds_packages = any((above / "node_modules").is_dir() for above in (base, *base.parents))
        if not base.is_relative_to(repo) and not (for_checks and finds_packages):
            yield base


def _short_name(repo: Path) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", repo.name).strip("-")[:30] or "repo"
