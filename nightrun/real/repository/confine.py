"""Confining commands with bubblewrap: their checkout can be written, and the home folder cannot be seen."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core.types import HarnessError
from ..config import Config
from .environment import pythons
from .home import bases, common_folder


def confinement(repo: Path, home: Path, config: Config, history: Iterable[Path] = ()) -> list[str]:
    """The words to put before a command that may write the folders in `home`.

    Raises HarnessError rather than let one run unconfined.
    """
    if not (bwrap := shutil.which("bwrap")):
        raise HarnessError("Confining needs bubblewrap, on Linux. Install it, or run inside a container.")
    (home / "tmp").mkdir(exist_ok=True)
    # No --new-session or --die-with-parent: a service must outlive init.sh, and end with its process group.
    words = [bwrap, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
    words += ["--dev", "/dev", "--proc", "/proc", "--bind", str(home / "tmp"), "/tmp"]
    # /run holds the sockets of Docker and the desktop, and the checkout holds files such as .env.
    hidden = [path.resolve() for path in (Path("/run"), Path.home(), bases()[0], repo, common_folder(repo))]
    hidden = [path for path in hidden if path.is_dir() and path != Path("/")]
    for path in sorted(set(hidden)):
        words += ["--tmpfs", str(path)]
    tools = [
        path
        for path in _tools(repo, config.agent_cmd)
        if any(path.is_relative_to(top) for top in (Path("/tmp"), Path.home(), *hidden))
        and not any(top.is_relative_to(path) for top in hidden)
    ]
    tools = [path for path in tools if not any(above in tools for above in path.parents)]
    for path in dict.fromkeys([*tools, *history, *(_named(repo, name) for name in config.readable)]):
        words += ["--ro-bind-try", str(path), str(path)]
    own = [path for path in home.iterdir() if path.is_dir()]
    for path in (*(_named(repo, name) for name in config.writable), *own):
        words += ["--bind", str(path), str(path)]
    words += ["--setenv", "TMPDIR", "/tmp"]
    trial = subprocess.run([*words, "/bin/sh", "-c", ":"], capture_output=True, text=True, cwd="/")
    if trial.returncode:
        raise HarnessError(f"bubblewrap cannot confine here, so nothing was run: {trial.stderr.strip()}")
    return words


def _tools(repo: Path, agent_cmd: str) -> Iterator[Path]:
    """What commands need from the hidden folders: the programs on PATH, the agent, and name resolution."""
    for folder in map(Path, os.get_exec_path()):
        yield folder.parent if (folder.parent / "pyvenv.cfg").exists() else folder
    for python in pythons(repo).values():
        yield from map(Path, (python.prefix, python.base_prefix, *python.sites))
    yield Path("/etc/resolv.conf").resolve()
    for word in re.findall(r"""[^\s;&|()'"]+""", agent_cmd):
        if (program := shutil.which(os.path.expanduser(os.path.expandvars(word)))) and os.path.isabs(program):
            yield Path(program)
            yield from _installation(Path(program))


def _installation(program: Path) -> Iterator[Path]:
    """Installers put only a link on PATH. The program is where that leads, with its packages about it."""
    linked = program.is_symlink()
    while program.is_symlink():
        program = Path(os.path.normpath(program.parent / program.readlink()))
        yield program
        yield program.parent.parent if program.parent.name == "bin" and _is_own(program) else program.parent
    program = program.resolve()
    for above in program.parents:
        if above.name == "node_modules" or (linked and above == program.parent):
            yield above
        elif (above / "pyvenv.cfg").exists():
            yield above
            if (python := above / "bin/python").is_symlink() and python.resolve() != program:
                yield from _installation(python)


def _is_own(program: Path) -> bool:
    """Whether the folder above its `bin` is the program's alone, as `~/.local` is not."""
    return program.parent.parent != Path.home() / ".local"


def _named(repo: Path, name: str) -> Path:
    path = repo / Path(name).expanduser()
    if not path.exists():
        raise HarnessError(f"{path}, named in `readable` or `writable`, does not exist. Create it first.")
    return path
