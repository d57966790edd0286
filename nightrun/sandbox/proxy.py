"""The network connections out of a sandbox: an HTTP proxy that applies `HostRules`, and forwarded ports.

The listening sockets belong to the sandbox's network, and threads of the harness serve them. The proxy never
looks inside TLS, and it makes no DNS lookup for a host that is not allowed.
"""

import base64
import contextlib
import ipaddress
import socket
import threading
import urllib.request
from collections.abc import Callable, Iterator
from urllib.parse import SplitResult, unquote, urlsplit

from .hosts import Host, HostRules, host_of

Handler = Callable[[socket.socket], None]

_OWN_LOOPBACK = "localhost,.localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,::1"
_HOP_HEADERS = (b"connection:", b"keep-alive:", b"proxy-connection:", b"proxy-authorization:")
_LONGEST_HEAD = 1 << 16
_CONNECT_SECONDS = 30


class _Refused(Exception):
    pass


def proxy_variables(port: int) -> dict[str, str]:
    """Return the variables that send a program to the proxy on `port`."""
    address = f"http://127.0.0.1:{port}"
    variables = {"http_proxy": address, "https_proxy": address, "no_proxy": _OWN_LOOPBACK}
    variables |= {name.upper(): value for name, value in variables.items()}
    return variables | {"YARN_HTTP_PROXY": address, "YARN_HTTPS_PROXY": address}


@contextlib.contextmanager
def serving(listener: socket.socket, handler: Handler) -> Iterator[None]:
    """Hand each connection to `handler`, in a thread of its own, until the block ends."""

    def handle(client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            handler(client)

    def accept() -> None:
        with listener, contextlib.suppress(OSError):
            while True:
                threading.Thread(target=handle, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)  # ends the wait in `accept`


def forward(host: Host, client: socket.socket) -> None:
    """Connect `client` to a service that the user has allowed."""
    with socket.create_connection((host.name, host.port), _CONNECT_SECONDS) as server:
        _relay(client, server)


def proxy(rules: HostRules, client: socket.socket) -> None:
    """Serve one request: a tunnel (`CONNECT`), or plain HTTP."""
    try:
        request_line, headers, early = _read_head(client)
        method, target, version = request_line.decode("ascii").split()
        is_tunnel = method == "CONNECT"
        host = host_of(f"https://{target}" if is_tunnel else target)
    except ValueError:
        _answer(
            client,
            "400 Bad Request",
            "This is the proxy of nightrun's sandbox. It accepts only HTTP requests.",
        )
        return
    try:
        upstream = _users_proxy(host, "https" if is_tunnel else "http")
        server = _connect(rules, host, upstream)
    except _Refused:
        rules.record.refuse(host)
        _answer(client, "403 Not in allow_hosts", f"nightrun's sandbox does not allow {host}.")
        return
    except (OSError, ValueError) as error:
        _answer(client, "502 Bad Gateway", f"nightrun's sandbox could not reach {host}: {error}")
        return
    with server:
        if is_tunnel and not upstream:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            headers = [line for line in headers if not line.lower().startswith(_HOP_HEADERS)]
            if not is_tunnel:
                headers.append(b"Connection: close")  # the next request may be for another host
                parts = urlsplit(target)
                path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
                target = f"http://{host}{path}" if upstream else path
            if upstream and upstream.username:
                login = unquote(f"{upstream.username}:{upstream.password or ''}")
                headers.append(b"Proxy-Authorization: Basic " + base64.b64encode(login.encode()))
            server.sendall(b"\r\n".join([f"{method} {target} {version}".encode(), *headers, b"", b""]))
        server.sendall(early)
        _relay(client, server)


def _users_proxy(host: Host, scheme: str) -> SplitResult | None:
    """Return the proxy through which the user's own programs would reach `host`."""
    address = urllib.request.getproxies_environment().get(scheme)
    if not address or host.is_loopback or urllib.request.proxy_bypass(str(host)):
        return None
    return urlsplit(address if "://" in address else f"http://{address}")


def _connect(rules: HostRules, host: Host, upstream: SplitResult | None) -> socket.socket:
    """Connect to `host`, or to the user's proxy. Raises _Refused."""
    names = [host.name]
    if not rules.trusts(host):
        if not rules.allows_if_public(host):
            raise _Refused
        if not upstream:
            found = socket.getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
            names = [str(entry[4][0]) for entry in found]  # a second look-up might give other addresses
            if not all(ipaddress.ip_address(name).is_global for name in names):
                raise _Refused
        rules.record.learned.add(host)
    if upstream:
        if upstream.scheme != "http":
            raise ValueError(
                f"your proxy uses {upstream.scheme}://, but nightrun can forward requests only to an "
                "http:// proxy"
            )
        return socket.create_connection((upstream.hostname, upstream.port or 80), _CONNECT_SECONDS)
    for name in names[:-1]:
        with contextlib.suppress(OSError):
            return socket.create_connection((name, host.port), _CONNECT_SECONDS)
    return socket.create_connection((names[-1], host.port), _CONNECT_SECONDS)


def _read_head(client: socket.socket) -> tuple[bytes, list[bytes], bytes]:
    """Return the request line, the header lines, and what has already arrived after them."""
    received = b""
    while b"\r\n\r\n" not in received:
        chunk = client.recv(_LONGEST_HEAD)
        received += chunk
        if not chunk or not received[:1].isalpha() or len(received) > 2 * _LONGEST_HEAD:
            raise ValueError("not an HTTP request")
    head, _, early = received.partition(b"\r\n\r\n")
    request_line, *headers = head.split(b"\r\n")
    return request_line, headers, early


def _answer(client: socket.socket, status: str, text: str) -> None:
    body = f"{text}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    client.sendall(head.encode() + body)
    client.shutdown(socket.SHUT_WR)
    while client.recv(1 << 16):  # to close with a body unread would reset the connection, and lose the answer
        pass


def _relay(client: socket.socket, server: socket.socket) -> None:
    """Copy bytes both ways, until both sides have finished."""
    server.settimeout(None)
    for end in (client, server):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    answers = threading.Thread(target=_copy, args=(server, client), daemon=True)
    answers.start()
    _copy(client, server)
    answers.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(1 << 16):
            target.sendall(chunk)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)
