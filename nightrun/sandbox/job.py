"""The harness's side of one running sandbox. All the commands of a job share it, and share its loopback."""

import contextlib
import marshal
import os
import select
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..core.types import HarnessError
from ..tools.processes import Process
from ..tools.strays import MARK, end_marked
from .bubblewrap import bubblewrap_command
from .hosts import HostRules
from .mounts import Mount, arranged, clear_mount_points
from .proxy import Handler, forward, proxy, proxy_variables, serving

_SCRIPT = Mount(Path("/run/nightrun/inside.py"), replacement=Path(__file__).with_name("inside.py"))
_PROXY_ADDRESS = "127.0.0.1:0"  # any free port


class SandboxedProcesses:
    """The `Processes` of a sandboxed job. The sandbox starts with the first command."""

    def __init__(self, mounts: Iterable[Mount], rules: HostRules) -> None:
        self._mounts = arranged([*mounts, _SCRIPT])
        self._rules = rules
        self._running = ExitStack()
        self._control: socket.socket | None = None
        self._proxy_variables: dict[str, str] = {}
        self._latest_mark = ""

    def start(self, command: str, work: Path, variables: Mapping[str, str], stdin: int, out: int) -> Process:
        if self._control is None or select.select([self._control], [], [], 0)[0]:  # readable: it has ended
            self.end_all()
            self._control = self._start_sandbox()
        self._latest_mark = os.urandom(16).hex()
        environment = {**variables, **self._proxy_variables, MARK: self._latest_mark}
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._control, [b"start"], [theirs.fileno(), stdin, out])
        ours.sendall(marshal.dumps((command, str(work), environment)))
        ours.shutdown(socket.SHUT_WR)
        return _Command(ours)

    def end_latest(self) -> None:
        if self._control:
            with contextlib.suppress(OSError):
                self._control.send(b"end latest")
            end_marked(self._latest_mark)  # those that left its session

    def end_all(self) -> None:
        self._control = None
        self._running.close()

    def _start_sandbox(self) -> socket.socket:
        """Start bubblewrap and serve its ports. Return the socket that controls it."""
        forwarded = self._rules.forwarded_ports().items()
        handlers: dict[str, Handler] = {inside: partial(forward, outside) for inside, outside in forwarded}
        handlers[_PROXY_ADDRESS] = partial(proxy, self._rules)  # last, so that it takes none of those ports
        clear_mount_points(self._mounts)
        control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        script = [os.path.realpath(sys.executable), "-I", "-S", "-B", str(_SCRIPT.path), str(theirs.fileno())]
        with theirs:
            bubblewrap = subprocess.Popen(
                [*bubblewrap_command(self._mounts.values()), *script, *handlers],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                # Commands can read the environment of process 1.
                env={"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")},
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the harness, which then ends the job in good order
            )
        self._running.callback(_stop, bubblewrap, control)
        for address, handler in handlers.items():
            message, descriptors, _, _ = socket.recv_fds(control, 16, 1)
            if not message:
                error = bubblewrap.communicate()[1].decode(errors="replace").strip()
                raise HarnessError(f"The sandbox could not start, so the command was not run. {error}")
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
                listener = socket.socket(fileno=descriptor)
                if address == _PROXY_ADDRESS:
                    self._proxy_variables = proxy_variables(listener.getsockname()[1])
                self._running.enter_context(serving(listener, handler))
        return control


class _Command:
    """A command inside the sandbox. Its exit code arrives on `channel`."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._code: int | None = None

    def poll(self) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)
        return None

    def wait(self, timeout: float) -> int:
        if self._code is None:
            if not select.select([self._channel], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired("the command", timeout)
            with self._channel:
                self._code = int(self._channel.recv(16) or -9)  # nothing: the whole sandbox was killed
        return self._code


def _stop(bubblewrap: subprocess.Popen[bytes], control: socket.socket) -> None:
    """End the sandbox. bubblewrap exits once the last process inside has gone."""
    with control, contextlib.suppress(OSError):
        control.shutdown(socket.SHUT_RDWR)
    with bubblewrap:
        bubblewrap.wait()
