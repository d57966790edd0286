"""An empty Python environment for the commands in one of our checkouts.

The checks may use only what the commit declares. So commands get the user's version of Python, but none of
the user's packages, and `init.sh` installs what the project needs.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..core.types import HarnessError
from ..disk.notes import INIT_FILE

# These two programs run in the user's Python, which may be much older than ours.
_DESCRIBE = """
import glob, json, os, site, sysconfig
base = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
version = "%d.%d" % sys.version_info[:2] + ("t" if "t" in getattr(sys, "abiflags", "") else "")
folders = [os.path.dirname(sys.executable), sysconfig.get_path("scripts"), site.getuserbase() + "/bin"]
wheels = glob.glob(sysconfig.get_path("stdlib") + "/ensurepip/_bundled/pip-*.whl")
wheels += glob.glob("/usr/share/python-wheels/pip-*.whl")
print(json.dumps([sys.executable, base, version, folders, wheels[:1]]))
"""
_FIND_PACKAGES = """
import importlib.metadata, importlib.util, json
found = {}
for name in sys.argv[1:]:
    spec = importlib.util.find_spec(name)
    if spec:
        found[name] = [name, spec.origin or list(spec.submodule_search_locations)[0]]
for package in importlib.metadata.distributions():
    names = {file.parts[0].split(".")[0] for file in package.files or ()}
    names |= {entry.name for entry in package.entry_points if entry.group == "console_scripts"}
    source = json.loads(package.read_text("direct_url.json") or "{}").get("url", "")
    for name in names.intersection(sys.argv[1:]):
        found[name] = [package.metadata["Name"], source]
print(json.dumps(found))
"""
_TEST_RUNNERS = ("pytest", "py.test")
_NOT_FROM_PIP = ("conda", "conda-env", "mamba")  # written in Python, but `init.sh` could not install them
_NOT_INSTALLED = "is not installed here"
_MISSING_PROGRAM = re.compile(rf"([\w.-]+) {_NOT_INSTALLED}")
_MISSING_MODULE = re.compile(r"No module named '?(\w+)(?![\w.])")


@dataclass(frozen=True)
class _Python:
    executable: str  # it has the user's packages
    base: str  # the interpreter itself, outside any virtual environment
    version: str
    script_folders: list[str]
    pip_wheels: list[str]  # the copy of pip that comes with this Python, if there is one


def create_virtualenv(repo: Path, folder: Path) -> None:
    """Make `folder` an empty virtual environment, in which pip works.

    `python -m venv` would take seconds for each fresh clone, most of them to unpack pip.
    """
    python = _describe(_users_python(), repo)
    packages = folder / f"lib/python{python.version}/site-packages"
    packages.mkdir(parents=True)
    (folder / "bin").mkdir()
    settings = f"home = {os.path.dirname(python.base)}\ninclude-system-site-packages = false\n"
    (folder / "pyvenv.cfg").write_bytes(os.fsencode(settings))
    (packages / "pip.pth").write_bytes(os.fsencode("".join(python.pip_wheels)))
    for suffix in ("", "3", python.version):
        (folder / f"bin/python{suffix}").symlink_to(python.base)
        _write_script(folder / f"bin/pip{suffix}", f'exec {shlex.quote(f"{folder}/bin/python")} -m pip "$@"')


def hide_users_scripts(repo: Path, folder: Path) -> None:
    """Hide the user's `pytest` and similar scripts, which would run with the user's packages.

    For each one, write a script that fails into the new `folder`. That folder goes on PATH directly after the
    virtual environment.
    """
    folder.mkdir()
    for name in _scripts_of(_describe(_users_python(), repo)):
        message = f"{name} {_NOT_INSTALLED}. Add a command to {INIT_FILE} that installs it."
        _write_script(folder / name, f"echo {shlex.quote(message)} >&2; exit 127")


def packages_to_install(repo: Path, text: str) -> list[str]:
    """Return pip's arguments for what `text` says is missing, as far as the user's own Python has it."""
    programs, modules = _MISSING_PROGRAM.findall(text), _MISSING_MODULE.findall(text)
    if not programs and not modules:
        return []
    found = {name: [name, ""] for name in programs}
    names = sorted({name for name in (*programs, *modules) if "." not in name})
    pythons = [_describe(_users_python(), repo).executable]
    if "$PYTHON" in text:  # a check that is written this way may expect the packages of our own Python
        pythons.insert(0, sys.executable)
    for python in pythons:
        found |= _ask(python, _FIND_PACKAGES, repo, *names) or {}
    return sorted({"-e ." if _is_project(repo, source) else name for name, source in found.values()})


def _is_project(repo: Path, source: str) -> bool:
    """Return whether a package was installed from `repo`. `source` is a path or an address."""
    return source == repo.as_uri() or (Path(source).is_relative_to(repo) and "site-packages" not in source)


def _users_python() -> str:
    """Return the Python that $PYTHON names, or else the one on PATH, or else our own."""
    names = (os.environ.get("PYTHON", ""), "python3", "python")
    return next(filter(None, map(shutil.which, names)), sys.executable)


@cache
def _describe(executable: str, repo: Path) -> _Python:
    """Ask a Python about itself. If it cannot answer, as with a shim that has no version, use our Python."""
    answer = _ask(executable, _DESCRIBE, repo) or _ask(sys.executable, _DESCRIBE, repo)
    if not answer:
        raise HarnessError(
            f"{executable} does not start. Set the variable PYTHON to the path of a working Python."
        )
    return _Python(*answer)


def _scripts_of(python: _Python) -> list[str]:
    """Return the names of the programs on PATH that the user has installed with this Python."""
    interpreter = os.fsencode(f"{os.path.dirname(python.executable)}/python")
    names = set(_TEST_RUNNERS)
    # The system's own programs stay, even those that are written in Python.
    for folder in {Path(name).resolve() for name in python.script_folders} - {Path("/usr/bin")}:
        for script in folder.glob("*"):
            if script.is_file() and os.access(script, os.R_OK):
                with script.open("rb") as file:
                    start = file.read(400)
                if start.startswith(b"#!") and interpreter in start:
                    names.add(script.name)
    return [name for name in names.difference(_NOT_FROM_PIP) if shutil.which(name)]


def _ask(executable: str, program: str, repo: Path, *arguments: str) -> Any:
    """Return the JSON that `program` prints, or None if it fails.

    It runs in the repository, where a tool such as pyenv picks the version, and imports nothing from there.
    """
    start = "import sys\nsys.path[:] = filter(None, sys.path)\n"
    words = [executable, "-B", "-c", start + program, *arguments]
    answer = subprocess.run(words, capture_output=True, cwd=repo, check=False)
    return None if answer.returncode else json.loads(answer.stdout.splitlines()[-1])


def _write_script(path: Path, command: str) -> None:
    path.write_bytes(os.fsencode(f"#!/bin/sh\n{command}\n"))
    path.chmod(0o755)
