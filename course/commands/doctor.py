"""`course doctor`."""

import importlib.metadata
import platform
import re
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import typer

from nightrun.core.types import CannotCheck
from nightrun.sandbox.bubblewrap import why_no_sandbox

from ..store.progress import load_progress
from ..workspace import Workspace, WorkspaceError
from .terminal import count, mark, out


class Lacking(Exception):
    """What is missing, and how to get it."""


@dataclass(frozen=True)
class Need:
    name: str
    probe: Callable[[], str]  # says what it found, or raises
    optional: bool = False


def _git() -> str:
    path = shutil.which("git")
    if path is None:
        raise Lacking("not on PATH. Install it with your system's package manager.")
    from nightrun.core import git  # GitPython fails on import where there is no git

    try:
        return f"{'.'.join(map(str, git.version(Path('/'))))} at {path}"
    except git.GitError as error:
        raise Lacking(f"at {path}, {error}") from error


def _sandbox() -> str:
    if reason := why_no_sandbox():
        raise Lacking(f"{reason} The lessons need no sandbox. A real model and grading a class do.")
    return "bubblewrap starts"


def _packages() -> str:
    required = [line for line in importlib.metadata.requires("nightrun") or [] if ";" not in line]
    missing = []
    for name in (re.split(r"[^\w.-]", line)[0] for line in required):
        try:
            importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            missing.append(name)
    if missing:
        raise Lacking(f"{', '.join(missing)} missing. Install the course again, with its dependencies.")
    return f"all {len(required)}, with JupyterLab {importlib.metadata.version('jupyterlab')}"


def _sqlite() -> str:
    try:
        import sqlite3
    except ImportError as error:
        raise Lacking("this Python was built without it. Use your system's Python instead.") from error
    return sqlite3.sqlite_version


def _loopback() -> str:
    try:
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname(), timeout=5).close()
    except OSError as error:
        raise Lacking(f"{error}. Allow programs to listen on 127.0.0.1 and connect to it.") from error
    return "a server can listen, and be reached"


def _scratch() -> str:
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "probe").write_bytes(bytes(1 << 20))
    except OSError as error:
        raise Lacking(f"{error}. Set TMPDIR to a folder with room that you can write to.") from error
    return tempfile.gettempdir()


def _workspace() -> str:
    workspace = Workspace.find(Path.cwd())
    if workspace is None:
        return "none here; `course start` makes one"
    load_progress(workspace.root)
    return str(workspace.root)


def _browser() -> str:
    try:
        from nightrun.demo.browser import find_browser  # needs SQLite, which this machine may lack

        return find_browser()
    except (CannotCheck, ImportError) as error:
        raise Lacking(f"{error}. Without it, a check in a real browser says 'not verified'.") from error


NEEDS = (
    Need("Python", lambda: f"{platform.python_version()} at {sys.executable}"),
    Need("Python packages", _packages),
    Need("git", _git),
    Need("SQLite", _sqlite),
    Need("Loopback", _loopback),
    Need("Scratch space", _scratch),
    Need("Workspace", _workspace),
    Need("Chromium", _browser, optional=True),
    Need("Sandbox", _sandbox, optional=True),
)


def command() -> None:
    """Say what this machine lacks. Exits 1 if the course cannot run without it."""
    lacking = 0
    for need in NEEDS:
        try:
            mark(True, f"{need.name}: {need.probe()}")
        except (Lacking, OSError, WorkspaceError, importlib.metadata.PackageNotFoundError) as error:
            if need.optional:
                mark(None, f"{need.name} (optional): {error}")
            else:
                mark(False, f"{need.name}: {error}")
                lacking += 1
    verdict = f"{count(lacking, 'thing')} to fix." if lacking else "This machine can run the course."
    out.print(f"\n{verdict}", style="bold")
    raise typer.Exit(1 if lacking else 0)
