"""Confining commands with bubblewrap: the worktree can be written, and the home folder cannot be seen."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ...core import git
from ...core.types import HarnessError
from ...disk.folder import WORK
from ..config import Config


def confinement(repo: Path, home: Path, config: Config) -> list[str]:
    """The words to put before a command. Raises HarnessError rather than let one run unconfined."""
    if not (bwrap := shutil.which("bwrap")):
        raise HarnessError("Confining needs bubblewrap, on Linux. Install it, or run inside a container.")
    work, scratch = home / WORK, home / "tmp"
    scratch.mkdir(exist_ok=True)
    history = (repo / git.command(repo, "rev-parse", "--git-common-dir").rstrip("\n")).resolve()
    # No --new-session or --die-with-parent: a service must outlive init.sh, and end with its process group.
    words = [bwrap, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
    words += ["--dev", "/dev", "--proc", "/proc", "--bind", str(scratch), "/tmp"]
    # /run holds the sockets of Docker and the desktop, and the checkout holds files such as .env.
    for hidden in (Path("/run"), Path.home(), repo):
        if hidden.is_dir() and hidden.resolve() != Path("/"):
            words += ["--tmpfs", str(hidden.resolve())]
    for path in dict.fromkeys([*_tools(repo), history, *(_named(repo, name) for name in config.readable)]):
        words += ["--ro-bind-try", str(path), str(path)]
    for path in (_named(repo, name) for name in config.writable):
        words += ["--bind", str(path), str(path)]
    words += ["--setenv", "TMPDIR", "/tmp"]
    trial = subprocess.run([*words, "/bin/sh", "-c", ":"], capture_output=True, text=True, cwd="/")
    if trial.returncode:
        raise HarnessError(f"bubblewrap cannot confine here, so nothing was run: {trial.stderr.strip()}")
    return [*words, "--bind", str(work), str(work), "--ro-bind", str(work / ".git"), str(work / ".git")]


def _tools(repo: Path) -> Iterator[Path]:
    """What commands need from the hidden folders: the programs on PATH, and name resolution."""
    folders = [Path(name) for name in os.get_exec_path()]
    folders += [folder.parent for folder in folders if (folder.parent / "pyvenv.cfg").exists()]
    for path in (*folders, Path(sys.prefix), Path(sys.base_prefix), Path("/etc/resolv.conf").resolve()):
        hidden = any(path.is_relative_to(top) for top in ("/run", "/tmp", Path.home(), repo))
        if hidden and not (Path.home().is_relative_to(path) or repo.is_relative_to(path)):
            yield path


def _named(repo: Path, name: str) -> Path:
    path = repo / Path(name).expanduser()
    if not path.exists():
        raise HarnessError(f"{path}, named in `readable` or `writable`, does not exist. Create it first.")
    return path
