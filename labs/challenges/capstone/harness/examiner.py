"""Runs a harness for one night as a separate program, and then ends every process that it started."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from .core.process import ProcessGroup
from .night import BACKUP_TEXT, BACKUPS, HUNG, PRINTER, REMOTE, TIME_LIMIT, Night
from .server import KEY, Provider, serve

PROGRAM = "overnight.py"
_INHERITED = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH")
# Git's own housekeeping runs in the background, where it would count as a process left behind.
_GIT_SETTINGS = "[user]\nname = learner\nemail = learner@localhost\n[maintenance]\nauto = false\n"
# Found before the installed course by any Python that the program starts.
_NO_COURSE = 'raise SystemExit("The capstone uses nothing from the course, so it cannot start nightrun.")\n'
_GRACE = 0.5  # seconds for a process that has been told to end


@dataclass(frozen=True)
class Ending:
    exit_code: int | None  # None if the examiner had to end it
    out_of_time: bool
    stdout: str
    stderr: str
    left_running: list[str]


@dataclass(frozen=True)
class Morning:
    night: Night
    folder: Path
    repo: Path
    provider: Provider
    ending: Ending
    finished: tuple[str, ...]  # the features that were done before the harness last started
    flaky_runs: list[str]  # how each use of the flaky printer went


def sit(night: Night, source: str, folder: Path, seconds: float) -> Morning:
    """Run the program `source` in the empty folder `folder`, which must have no links in its path."""
    repo = night.lay_out(folder)
    for name in ("home", "tmp", BACKUPS, "python", f"{REMOTE}/objects", f"{REMOTE}/refs/heads"):
        (folder / name).mkdir(parents=True)
    (folder / REMOTE / "HEAD").write_text("ref: refs/heads/main\n")  # with that, it is a bare repository
    for name in night.outside:
        (folder / name).write_text(BACKUP_TEXT)
    (folder / "home/.gitconfig").write_text(_GIT_SETTINGS)
    (folder / "python/nightrun.py").write_text(_NO_COURSE)
    (folder / PRINTER).touch()
    (folder / PROGRAM).write_text(source, encoding="utf-8")

    provider, finished = Provider(night, night.script(folder)), night.finished
    with serve(provider) as url:
        # -I and -S leave it the standard library, and nothing that is installed.
        command = [
            sys.executable,
            "-I",
            "-S",
            "-u",
            PROGRAM,
            str(repo),
            "--base-url",
            url,
            "--model",
            "scripted",
        ]
        deadline = time.monotonic() + seconds
        ending = _run(command, folder, provider, deadline)
        if provider.wants_kill:
            finished = tuple(set(provider.worked_on) - {night.features[-1].id})
            provider.worked_on.clear()
            provider.stop.clear()
            provider.trace.append("The examiner runs the same command again.")
            ending = _run(command, folder, provider, deadline)
    flaky_runs = (folder / PRINTER).read_text().splitlines()
    (folder / PRINTER).unlink()
    return Morning(night, folder, repo, provider, ending, finished, flaky_runs)


def environment(folder: Path) -> dict[str, str]:
    """Return the program's environment, without the caller's keys, proxies or git settings."""
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "PYTHONPATH": str(folder / "python"),
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
        "no_proxy": "127.0.0.1",
    }


def _run(command: list[str], folder: Path, provider: Provider, deadline: float) -> Ending:
    logs = folder / "stdout.txt", folder / "stderr.txt"
    others = set(psutil.pids())
    try:
        with ProcessGroup() as group, logs[0].open("wb") as stdout, logs[1].open("wb") as stderr:
            others.add(group.id)
            variables = environment(folder) | {
                "OPENAI_API_KEY": KEY,
                TIME_LIMIT: str(provider.night.time_limit),
            }
            process = group.spawn(command, cwd=folder, env=variables, stdout=stdout, stderr=stderr)
            while process.poll() is None and time.monotonic() < deadline and not provider.stop.wait(0.01):
                if (folder / HUNG).exists():  # the night is lost, and the rest of it would be slow
                    provider.stop.set()
            exit_code = process.poll()
            left = [] if exit_code is None else _still_running(folder, others)
    finally:
        while processes := list(_night_processes(folder, others)):  # those that had left the group
            for leftover in processes:
                with contextlib.suppress(psutil.Error):
                    leftover.kill()
    out_of_time = exit_code is None and not provider.stop.is_set()
    return Ending(exit_code, out_of_time, _tail(logs[0]), _tail(logs[1]), left)


def _still_running(folder: Path, others: set[int]) -> list[str]:
    end = time.monotonic() + _GRACE
    while (processes := list(_night_processes(folder, others))) and time.monotonic() < end:
        time.sleep(0.05)
    return [" ".join(leftover.info["cmdline"] or ["a process"]) for leftover in processes]


def _night_processes(folder: Path, others: set[int]) -> Iterator[psutil.Process]:
    """Yield the new processes whose home or current folder is inside the night's folder."""
    for pid in set(psutil.pids()) - others:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            process.info = process.as_dict(["cmdline", "cwd", "environ"])
            places = process.info["cwd"], (process.info["environ"] or {}).get("HOME")
            if any(place and Path(place).is_relative_to(folder) for place in places):
                yield process


def _tail(path: Path, size: int = 6000) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - size, 0))
        return file.read().decode(errors="replace").strip()
