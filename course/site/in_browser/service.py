"""Runs notekeeper without a process or a socket. notekeeper's own code still handles each request."""

import contextlib
import importlib
import io
import sqlite3
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any


def run_in_process(target: ModuleType) -> None:
    """Replace the one method of the lab's `Notekeeper` that starts the service."""

    def start(self: Any) -> None:
        scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="notekeeper-")))
        database, self._log = scratch / "notes.db", scratch / "log"
        log = self._cleanup.enter_context(self._log.open("w", encoding="utf-8", buffering=1))
        try:
            server = _load(self.work, database)
        except SystemExit as error:
            print(error, file=log)
            raise target.CheckFailed(self._one_line(f"expected the service to start, got {error}")) from None
        self._cleanup.callback(server.store.db.close)
        client = target.Client(0, self.timeout)
        client._connect = lambda: _Stream(server, log)
        db = self._cleanup.enter_context(contextlib.closing(sqlite3.connect(database)))
        db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
        self._running, self.url = (client, db), "http://127.0.0.1:0"

    target.Notekeeper._start = start


def _load(work: Path, database: Path) -> Any:
    """Import the service from the current code in `work`, as a new process would, and return its module."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "notekeeper"]:
        del sys.modules[name]
    sys.path.insert(0, str(work))
    try:
        with contextlib.chdir(work):
            server = importlib.import_module("notekeeper.__main__")
            server.store.connect(str(database))
            server.app.load_features()
    finally:
        sys.path.remove(str(work))
    return server


class _Stream(io.BytesIO):
    """Replaces the client's socket. Writing a request calls the server, and reading returns its response."""

    def __init__(self, server: Any, log: io.TextIOBase) -> None:
        self._server, self._log = server, log

    def write(self, request: Any, /) -> int:
        handler = object.__new__(self._server.Handler)
        handler.rfile, handler.wfile = io.BytesIO(request), io.BytesIO()
        with contextlib.redirect_stdout(self._log), contextlib.redirect_stderr(self._log):
            handler.handle()
        super().__init__(handler.wfile.getvalue())
        return len(request)
