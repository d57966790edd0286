"""Finds the user's toolchains by following PATH. A sandbox can read these folders.

A folder beside a `bin` is shown only if it is part of an installation. So `~/.cargo/bin` is shown, and
`~/.cargo/credentials.toml` is not. Where this finds too little, `diagnosis.py` names what is missing.
"""

import os
import re
import shutil
import site
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from .mounts import system_programs

# A folder that holds one of these is an installation and nothing else: conda, Go, a JDK, Homebrew, pyenv.
_WHOLE_INSTALLATION = ("conda-meta", "pkg/tool", "lib/jvm.cfg", "Cellar", "shims")
_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "tools", "pyvenv.cfg")
_ALWAYS = (".tool-versions", ".nvm/nvm.sh", ".nvm/alias")  # these choose among the versions
# Each installed version is shown by itself, so that a night can install another version beside it.
VERSION_FOLDERS = (
    ".rustup/toolchains",
    ".local/share/uv/python",
    ".nvm/versions/node",
    ".cache/ms-playwright",
)
_PRIVATE = (
    *("activate", "postactivate", ".condarc", "pip.conf", "etc/npmrc"),
    *("conda-meta/state", "etc/conda/activate.d", "envs/*/conda-meta/state", "envs/*/etc/conda/activate.d"),
)
_WINDOWS_DRIVE = re.compile(r"/mnt/[a-z]/")  # WSL adds the PATH of Windows
_MOST_LINKS = 40


def toolchain_paths(home: Path, project: Path) -> list[Path]:
    """Return what the programs on PATH need, and the Python that runs nightrun."""
    folders = [Path(name) for name in os.get_exec_path() if os.path.isabs(name) and os.path.isdir(name)]
    paths = [home / name for name in _ALWAYS]
    for folder in dict.fromkeys(folders):
        is_environment = os.path.exists(folder.parent / "pyvenv.cfg") or _is_whole(folder.parent)
        in_project = folder.resolve().is_relative_to(project) and not is_environment
        if not in_project and not _WINDOWS_DRIVE.match(str(folder)):
            paths += _program_folder(folder, home)
            for link in _links_in(folder):
                paths += [path for path in _behind(link, home) if not _is_source_of(project, path)]
    for python in (sys.executable, shutil.which(os.environ.get("PYTHON") or sys.executable)):
        if python:
            paths += [*_program_folder(Path(python).parent, home), *_behind(Path(python), home)]
    paths += [Path(prefix, part) for prefix in {sys.base_prefix, sys.base_exec_prefix} for part in _PARTS[:4]]
    paths += [Path(site.getusersitepackages()), *home.glob(".local/lib/python*")]
    for name in VERSION_FOLDERS:
        paths += [path for path in (home / name).glob("[!.]*") if path.is_dir()]
    return list(dict.fromkeys(paths))


def private_files_in(toolchains: Iterable[Path]) -> list[Path]:
    """Return the files inside these toolchains in which users may keep variables or logins."""
    return [
        file
        for folder in filter(os.path.isdir, toolchains)
        for name in _PRIVATE
        for file in folder.glob(name)
    ]


def paths_for_programs(programs: Iterable[str], home: Path) -> list[Path]:
    """Return the paths needed to run each of `programs` that has a full path, such as a user's script."""
    paths: list[Path] = []
    for word in programs:
        file = Path(os.path.expanduser(os.path.expandvars(word)))
        if file.is_absolute() and os.path.isfile(file):
            paths += [*_program_file(file, home), *_behind(file, home)]
    return paths


def is_system_program(path: Path) -> bool:
    return _is_in_system(path) and _is_in_system(path.resolve())


def _program_folder(folder: Path, home: Path) -> list[Path]:
    """Return a folder of programs, with the rest of the installation that it belongs to."""
    top = folder.parent
    if folder.name not in ("bin", "sbin", "shims", "condabin") or top in (home, home / ".local", Path("/")):
        return [folder]
    if _is_whole(top):
        return [top]
    if os.path.exists(top / ".git") and not top.name.startswith("."):  # one of the user's projects
        return [folder, *([top / "pyvenv.cfg", top / "lib"] if os.path.exists(top / "pyvenv.cfg") else [])]
    return [folder, *(top / part for part in _PARTS)]


def _program_file(file: Path, home: Path) -> list[Path]:
    """Return a program that is not in a folder on PATH, with what it needs around it."""
    for above in reversed(file.parents):
        if above.name == "node_modules" or above.parent == Path("/opt"):
            return [above]
        if above.parent in (home / ".local/lib", home / ".local/opt"):
            return [above]
    if file.parent.name == "bin" and file.parent.parent != home:
        return [*_program_folder(file.parent, home), *_behind(file.with_name("python"), home, again=False)]
    return [file]


def _behind(link: Path, home: Path, again: bool = True) -> Iterator[Path]:
    """Yield the paths needed at each step of a chain of links. Installers often put only a link on PATH."""
    for _ in range(_MOST_LINKS):
        if not os.path.islink(link):
            return
        link = Path(os.path.normpath(link.parent.resolve() / link.readlink()))
        if os.path.isfile(link) and not _is_in_system(link):
            yield from _program_file(link, home) if again else _program_folder(link.parent, home)


def _links_in(folder: Path) -> list[Path]:
    """Return the links in `folder` that lead out of the system's own folders."""
    if _is_in_system(folder):
        return _system_links(folder.resolve())
    return _leading_out(folder)


def _leading_out(folder: Path) -> list[Path]:
    if not os.access(folder, os.R_OK):
        return []
    links = [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
    return [Path(link) for link in links if "/" in os.readlink(link)]


@cache
def _system_links(folder: Path) -> list[Path]:
    return [link for link in _leading_out(folder) if not _is_in_system(Path(os.path.realpath(link)))]


def _is_whole(top: Path) -> bool:
    """Return whether the folder `top` contains one installation and nothing else."""
    return any(os.path.exists(top / name) for name in _WHOLE_INSTALLATION)


def _is_source_of(project: Path, path: Path) -> bool:
    """Return whether `path` is inside the user's checkout.

    `npm link` puts that checkout on PATH, and a check must not run the code there.
    """
    return path.resolve().is_relative_to(project)


def _is_in_system(path: Path) -> bool:
    return f"{path}/".startswith(_system_prefixes())


@cache
def _system_prefixes() -> tuple[str, ...]:
    return ("/etc/", *(f"{mount.path}/" for mount in system_programs()))
