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

from ..store.answers import read_work, stored_slugs
from ..store.progress import load_progress
from ..workspace import Workspace, WorkspaceError
from .terminal import count, out, print_status


class RequirementError(Exception):
    """A requirement is not met. The message says what is wrong and how to fix it."""


@dataclass(frozen=True)
class Requirement:
    """One thing that the course needs, and the function that tests for it."""

    name: str
    probe: Callable[[], str]  # returns a description of what it found, or raises an error
    optional: bool = False


def _git() -> str:
    path = shutil.which("git")
    if path is None:
        raise RequirementError("not on PATH. Install it with your system's package manager.")
    from nightrun.core import git  # GitPython fails on import where there is no git

    try:
        return f"{'.'.join(map(str, git.version(Path('/'))))} at {path}"
    except git.GitError as error:
        raise RequirementError(f"at {path}, {error}") from error


def _sandbox() -> str:
    if reason := why_no_sandbox():
        raise RequirementError(
            f"{reason} The lessons do not need a sandbox. "
            "You need it only to use a real model or to grade a class."
        )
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
        raise RequirementError(
            f"not installed: {', '.join(missing)}. Install the course again, with its dependencies."
        )
    return (
        f"all {len(required)} are installed, including JupyterLab {importlib.metadata.version('jupyterlab')}"
    )


def _sqlite() -> str:
    try:
        import sqlite3
    except ImportError as error:
        raise RequirementError(
            "this Python was built without SQLite. Use your system's Python instead."
        ) from error
    return sqlite3.sqlite_version


def _loopback() -> str:
    try:
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname(), timeout=5).close()
    except OSError as error:
        raise RequirementError(
            f"{error}. Allow programs to listen on 127.0.0.1 and connect to it."
        ) from error
    return "a program can listen on 127.0.0.1 and accept connections"


def _temporary_folder() -> str:
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "probe").write_bytes(bytes(1 << 20))
    except OSError as error:
        raise RequirementError(f"{error}. Set TMPDIR to a writable folder that has free space.") from error
    return tempfile.gettempdir()


def _workspace() -> str:
    """Check that the progress file and every history file can be read. Nothing is changed."""
    workspace = Workspace.find(Path.cwd())
    if workspace is None:
        return "this folder is not inside a workspace. `course start` creates one"
    load_progress(workspace.root)
    errors = []
    for slug in stored_slugs(workspace.root):
        try:
            read_work(workspace.root, slug)
        except WorkspaceError as error:
            errors.append(str(error))
    if errors:
        raise RequirementError("\n".join(errors))
    return str(workspace.root)


def _browser() -> str:
    try:
        from nightrun.demo.browser import find_browser  # needs SQLite, which may be missing

        return find_browser()
    except (CannotCheck, ImportError) as error:
        raise RequirementError(
            f"{error}. Without a browser, Day 5's browser check reports 'not verified'."
        ) from error


REQUIREMENTS = (
    Requirement("Python", lambda: f"{platform.python_version()} at {sys.executable}"),
    Requirement("Python packages", _packages),
    Requirement("git", _git),
    Requirement("SQLite", _sqlite),
    Requirement("Loopback", _loopback),
    Requirement("Temporary folder", _temporary_folder),
    Requirement("Workspace", _workspace),
    Requirement("Chromium", _browser, optional=True),
    Requirement("Sandbox", _sandbox, optional=True),
)


def command() -> None:
    """Check that this machine can run the course, and that the workspace's files can be read.

    The exit code is 1 if something that the course requires is missing or damaged.
    """
    problems = 0
    for requirement in REQUIREMENTS:
        try:
            print_status(True, f"{requirement.name}: {requirement.probe()}")
        except (RequirementError, OSError, WorkspaceError, importlib.metadata.PackageNotFoundError) as error:
            if requirement.optional:
                print_status(None, f"{requirement.name} (optional): {error}")
            else:
                print_status(False, f"{requirement.name}: {error}")
                problems += 1
    verdict = f"{count(problems, 'problem')} to fix." if problems else "This machine can run the course."
    out.print(f"\n{verdict}", style="bold")
    raise typer.Exit(1 if problems else 0)
