"""Process 1 of a sandbox. It opens the forwarded ports, and then starts commands for the harness.

This file runs as a script at the start of every job, so it imports few modules, and none from nightrun.
`job.py` has the other end of its socket. When that end closes, even after `kill -9`, this process exits, and
the kernel ends every other process in the sandbox.
"""

import marshal
import os
import select
import signal
import socket
import sys


def open_ports(control: socket.socket, addresses: list[str]) -> None:
    """Listen on the sandbox's own loopback, and hand each socket to the harness, which serves it."""
    for address in addresses:
        host, _, port = address.rpartition(":")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            with socket.create_server((host, int(port)), family=family) as listener:
                socket.send_fds(control, [b"open"], [listener.fileno()])
        except OSError:  # there is no IPv6 here, or the port is one of root's
            control.send(b"closed")


def start(channel: socket.socket, stdin: int, out: int) -> int:
    """Start the command that arrives on `channel`, in a session of its own. Return its process id."""
    with channel.makefile("rb") as request:
        command, work, variables = marshal.loads(request.read())
    process = os.fork()
    if process == 0:
        try:
            os.setsid()
            for source, target in ((stdin, 0), (out, 1), (out, 2)):
                os.dup2(source, target)
            os.closerange(3, 1024)
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and that is inherited
                signal.signal(number, signal.SIG_DFL)
            os.chdir(work)
            os.execve("/bin/sh", ["/bin/sh", "-c", command], variables)
        except (OSError, ValueError) as error:
            os.write(out, f"The command could not be started: {error}\n".encode(errors="replace"))
        finally:
            os._exit(126)
    os.close(stdin)
    os.close(out)
    return process


def report_exits(channels: dict[int, socket.socket]) -> None:
    """Reap every process that has ended, and send the exit code of each command that we started."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if channel := channels.pop(ended[0], None):
                with channel:
                    channel.send(str(os.waitstatus_to_exitcode(ended[1])).encode())
    except (ChildProcessError, BrokenPipeError):
        return


def serve(control: socket.socket) -> None:
    """Start and kill commands as the harness requests, until it closes the `control` socket."""
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only the signals that it handles
    channels: dict[int, socket.socket] = {}
    latest = 0
    while True:
        ready = select.select([control, woken], [], [])[0]
        if woken in ready:
            woken.recv(4096)
            report_exits(channels)
        if control in ready:
            message, descriptors, _, _ = socket.recv_fds(control, 16, 3)
            if message == b"start":
                channel = socket.socket(fileno=descriptors[0])
                latest = start(channel, *descriptors[1:])
                channels[latest] = channel
            elif message != b"end latest":
                return
            elif latest in channels:
                os.kill(latest, signal.SIGKILL)
                if os.getpgid(latest) == latest:  # it may not have got as far as `setsid`
                    os.killpg(latest, signal.SIGKILL)


if __name__ == "__main__":
    harness = socket.socket(fileno=int(sys.argv[1]))
    open_ports(harness, sys.argv[2:])
    serve(harness)
    os._exit(0)
