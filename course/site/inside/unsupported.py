"""Noticing when a job asks for something that a browser lacks. That is no fault of the answer's."""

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


def watch_for(cells: Cells, channel: Channel) -> None:
    _job.append((cells, channel))
    for what, places in _UNSUPPORTED.items():
        for owner, name in places:
            setattr(owner, name, _refusing(f"{what}, which a browser cannot do."))
    sys.meta_path.append(_NoSuchModule())


def give_up(why: str) -> NoReturn:
    """End the job on the spot, since the answer could catch an exception. `why` follows a subject."""
    cells, channel = _job[0]
    channel.send({"kind": "unsupported", "message": f"{cells.running(sys._getframe()) or 'A check'} {why}"})
    _exit(0)


def _refusing(why: str) -> Callable[..., NoReturn]:
    return lambda *_, **__: give_up(why)


class _NoSuchModule:
    """The last finder, so it is asked only for a module that no other has."""

    def find_spec(self, name: str, path: object = None, *_: object) -> None:
        importer = sys._getframe(1)
        while importer.f_back and importer.f_globals.get("__name__", "").lstrip("_").startswith(
            ("importlib", "frozen_importlib")
        ):
            importer = importer.f_back
        # A library may try for a module that it can do without, and a package that is here is whole.
        from_the_lab = importer.f_globals.get("__name__", "").startswith("harness")
        if from_the_lab and path is None and name not in OFF_LIMITS:
            give_up(f"imports `{name}`, which the page's Python does not have. Check its spelling first.")
