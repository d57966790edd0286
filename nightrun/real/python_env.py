"""A stand-in for the user's Python environment, for the commands in one of our checkouts.

Checks may need the packages of the user's environment. But an editable install there leads to the user's own
files, and `pip install` would try to change it. So each checkout gets a new virtual environment that borrows
those packages, takes all installs itself, and has editable installs lead to that checkout.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote, urlparse

_ASK = """
import sys
sys.path[:] = filter(None, sys.path)
import json, os, site, sysconfig
own = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
sites = [path for path in sys.path if path in own]
scripts = [os.path.dirname(sys.executable), sysconfig.get_path("scripts"), site.getuserbase() + "/bin"]
base = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
version = "%d.%d" % sys.version_info[:2] + "t" * ("t" in getattr(sys, "abiflags", ""))
print(json.dumps([sys.executable, base, sys.prefix, sys.base_prefix, version, sites, scripts]))
"""
_LEADS_ELSEWHERE = re.compile(r".*\.(pth|egg-link)|_.*\.py")  # how editable installs are made


@dataclass(frozen=True)
class Python:
    executable: str
    base: str
    prefix: str
    base_prefix: str
    version: str
    sites: list[str]
    scripts: list[str]


def _pythons(repo: Path) -> dict[str, Python]:
    """Return the Python on PATH, and the one that commands know as $PYTHON."""
    found = {
        "PATH": shutil.which("python3") or shutil.which("python"),
        "PYTHON": shutil.which(os.environ.get("PYTHON") or sys.executable),
    }
    return {name: python for name, path in found.items() if path and (python := _ask(path, repo))}


def make_stand_ins(repo: Path, work: Path, folder: Path, passed: Mapping[str, str]) -> dict[str, str]:
    """Create the stand-ins in `folder`, and return the variables that make commands in `work` use them.

    `passed` are the variables that commands get anyway. A path into `repo` there becomes a path into `work`.
    """
    found = _pythons(repo)
    inside = [
        re.escape(p.prefix[len(str(repo)) :]) for p in found.values() if p.prefix.startswith(f"{repo}/")
    ]
    names = "|".join(map(re.escape, {str(repo), _as_typed(repo)}))
    ours = re.compile(f"({names})(?![^/:'\"\\s])" + "".join(f"(?!{tail}(/|$|:))" for tail in inside))

    def redirect(text: str) -> str:
        return ours.sub(lambda _: str(work), text)

    variables = {name: redirect(value) for name, value in passed.items() if name.endswith("PATH")}
    variables = {name: value for name, value in variables.items() if value != passed[name]}
    made: dict[str, Path] = {}
    for name, python in found.items():
        if python.prefix not in made:
            made[python.prefix] = _stand_in(python, folder / str(len(made)), repo, redirect)
        stand_in = made[python.prefix]
        if name == "PYTHON":
            variables[name] = str(stand_in / "bin/python")
            continue
        variables[name] = f"{stand_in}/bin:{redirect(passed.get('PATH', os.defpath))}"
        if os.environ.keys() & {"VIRTUAL_ENV", "CONDA_PREFIX"}:
            variables["VIRTUAL_ENV"] = str(stand_in)
    if "UV_PROJECT_ENVIRONMENT" in passed:
        variables["UV_PROJECT_ENVIRONMENT"] = ".venv"
    return variables


def installed(folder: Path) -> dict[str, int]:
    """Return what the stand-ins in `folder` hold of their own, with the time at which each was written."""
    places = (*folder.glob("*/venv/bin"), *folder.glob("*/venv/lib/*/site-packages"))
    return {path: os.lstat(path).st_mtime_ns for place in places for path in map(str, place.iterdir())}


@cache
def _ask(executable: str, repo: Path) -> Python | None:
    """Ask a Python about itself. It runs in the repository, where a tool such as pyenv picks the version."""
    answer = subprocess.run([executable, "-B", "-c", _ASK], capture_output=True, cwd=repo, check=False)
    return None if answer.returncode else Python(*json.loads(answer.stdout.splitlines()[-1]))


def _as_typed(repo: Path) -> str:
    """Return the repository's path as the user's shell has it, which may go through a link."""
    typed = os.environ.get("PWD", "")
    return typed if os.path.isabs(typed) and os.path.realpath(typed) == str(repo) else str(repo)


def _stand_in(python: Python, folder: Path, repo: Path, redirect: Callable[[str], str]) -> Path:
    env, lines = folder / "venv", ""
    packages = env / f"lib/python{python.version}/site-packages"
    for path in (packages, env / "bin"):
        path.mkdir(parents=True)
    settings = f"home = {os.path.dirname(python.base)}\ninclude-system-site-packages = false\n"
    (env / "pyvenv.cfg").write_bytes(os.fsencode(settings))
    for number, site in enumerate(python.sites):
        # Beside the environment and not in it, so that pip will not uninstall through the links.
        _borrow_packages(Path(site), folder / f"borrowed-{number}", repo, redirect)
        lines += f"import site; site.addsitedir({str(folder / f'borrowed-{number}')!a})\n"
    (packages / "zz-nightrun.pth").write_text(lines)  # last, so that what is installed here wins

    names = ("", "3", python.version)
    for name in names:
        (env / f"bin/python{name}").symlink_to(python.base)
    programs = _programs(python, env) | {f"pip{name}": [f"{env}/bin/python", "-m", "pip"] for name in names}
    for name, words in programs.items():
        if not os.path.lexists(path := env / "bin" / name):
            path.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'))
            path.chmod(0o755)
    return env


def _borrow_packages(site: Path, folder: Path, repo: Path, redirect: Callable[[str], str]) -> None:
    folder.mkdir()
    for name in set(os.listdir(site)) - _copies_of(repo, site):
        source = f"{site}/{name}"
        if _LEADS_ELSEWHERE.fullmatch(name) and os.path.isfile(source):
            (folder / name).write_bytes(os.fsencode(redirect(os.fsdecode(Path(source).read_bytes()))))
        elif name != "__pycache__":
            os.symlink(source, f"{folder}/{name}")


def _copies_of(repo: Path, site: Path) -> set[str]:
    """Return what `pip install .` put into `site`. That is an old copy, which a check must not import."""
    names: set[str] = set()
    for package in distributions(path=[str(site)]):
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        source = Path(os.path.realpath(unquote(urlparse(origin.get("url", "")).path) or "/"))
        if "dir_info" in origin and source.is_relative_to(repo) and not origin["dir_info"].get("editable"):
            names |= {file.parts[0] for file in package.files or ()}
    return names


def _programs(python: Python, env: Path) -> dict[str, list[str]]:
    """Return the command for each script of an environment, such that it runs on the stand-in's Python."""
    programs, folder = {}, os.path.dirname(python.executable)
    for scripts in dict.fromkeys(filter(os.path.isdir, python.scripts)):
        virtual = python.prefix != python.base_prefix and scripts == folder
        for entry in os.scandir(scripts):
            if entry.is_file() and os.access(entry, os.R_OK | os.X_OK):
                with open(entry, "rb", buffering=0) as file:
                    start = file.read(400)
                if start.startswith(b"#!") and os.fsencode(f"{folder}/python") in start:
                    if virtual or shutil.which(entry.name) == entry.path:
                        programs[entry.name] = [f"{env}/bin/python", entry.path]
                elif virtual:
                    programs[entry.name] = [entry.path]
    return programs
