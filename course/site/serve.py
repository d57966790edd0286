"""Serves the site on this machine, and builds it again when a source changes."""

import errno
import socket
from collections.abc import Callable
from pathlib import Path

from mkdocs.livereload import LiveReloadServer

from nightrun.core.types import HarnessError

HOST = "127.0.0.1"
WATCHED = ("course", "docs", "grader", "labs", "nightrun", "site", "translations")


def require_free(port: int) -> None:
    """Raise HarnessError if the port cannot be used. Call this before the slow first build."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise HarnessError(f"Cannot serve on port {port}: {why}. Choose another with --port.") from error


def serve(folder: Path, port: int, rebuild: Callable[[], None], checkout: Path | None) -> None:
    """Serve `folder` until an exception such as KeyboardInterrupt. Open pages reload after each rebuild."""
    server = LiveReloadServer(builder=rebuild, host=HOST, port=port, root=str(folder))
    server.error_handler = lambda code: (folder / "404.html").read_bytes() if code == 404 else None
    for path in filter(Path.is_dir, [checkout / name for name in WATCHED] if checkout else []):
        server.watch(str(path))
    try:
        server.serve()  # type: ignore[no-untyped-call]
    finally:
        server.shutdown()
