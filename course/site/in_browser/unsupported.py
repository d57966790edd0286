"""Detects when a job needs something that a browser does not have. The answer is not failed for that."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from grader.problems import OFF_LIMITS, Cells
from grader.running.channel import Channel

_UNSUPPORTED: dict[str, list[tuple[object, str]]] = {
    "starts another program": [
        (subprocess.Popen, "__init__"),
        *((os, name) for name in ("system", "fork", "execv", "execve", "posix_spawn", "kill")),
    ],
    "starts a thread": [(threading.Thread, "start")],
    "opens a socket": [(socket.socket, "__init__"), (socket, "getaddrinfo")],
}
_exit = os._exit
_job: list[tuple[Cells, Channel]] = []


def install_hooks(cells: Cells, channel: Channel) -> None:
    """Make processes, threads, sockets and missing modules end the job with an explanation."""
    _job.append((cells, channel))
    for what, places in _UNSUPPORTED.items():
        for owner, name in places:
            setattr(owner, name, _refusing(f"{what}, which a browser cannot do."))
    sys.meta_path.append(_NoSuchModule())


def end_job(why: str) -> NoReturn:
    """Tell the page why the job cannot continue, and exit.

    It does not raise an exception, because the answer could catch that. `why` is a sentence without its
    subject, such as "starts a thread".
    """
    cells, channel = _job[0]
    channel.send({"kind": "unsupported", "message": f"{cells.running(sys._getframe()) or 'A check'} {why}"})
    _exit(0)


def _refusing(why: str) -> Callable[..., NoReturn]:
    return lambda *_, **__: end_job(why)


class _NoSuchModule:
    """Ends the job when the lab imports a missing module. Python asks this finder after all the others."""

    def find_spec(self, name: str, path: object = None, *_: object) -> None:
        importer = sys._getframe(1)
        while importer.f_back and importer.f_globals.get("__name__", "").lstrip("_").startswith(
            ("importlib", "frozen_importlib")
        ):
            importer = importer.f_back
        # Libraries often try optional imports. A missing submodule is a real error, so it is not hidden.
        from_the_lab = importer.f_globals.get("__name__", "").startswith("harness")
        if from_the_lab and path is None and name not in OFF_LIMITS:
            end_job(f"imports `{name}`, which the page's Python does not have. Check its spelling first.")
