"""A made-up user with a home and a project, and web servers on this machine's loopback."""

import http.server
import os
import threading
from contextlib import ExitStack

import pytest

from nightrun.sandbox import CHECKS, Sandbox
from nightrun.tools.keys import Keys


class User:
    def __init__(self, top, monkeypatch, lifetime):
        self.home = top / "home"
        self.project = self.home / "project"
        self.state = self.home / ".local/state/nightrun"
        self.work = self.state / "round/checkout"
        self._monkeypatch = monkeypatch
        self._lifetime = lifetime
        for folder in (self.project, self.work):
            folder.mkdir(parents=True)

    def write(self, files):
        """Write files in the home. One that starts with #! is a program, and `-> x` is a link to x."""
        for name, text in files.items():
            path = self.home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text.startswith("-> "):
                path.symlink_to(text[3:])
            else:
                path.write_text(text)
                path.chmod(0o755 if text.startswith("#!") else 0o644)

    def add_to_path(self, name):
        self._monkeypatch.setenv("PATH", f"{self.home / name}:{os.environ['PATH']}")

    def sandbox(self, **settings):
        keys = Keys(settings.get("pass_env", ()))
        return Sandbox(self.project, self.state / "lasting", keys, hidden=[self.state], **settings)

    def job(self, sandbox=None, role=CHECKS):
        return (sandbox or self.sandbox()).runner(self.work, role).job(self._lifetime)

    def run(self, command, sandbox=None, role=CHECKS):
        job = self.job(sandbox, role)
        result = job.run(command, 120)
        job.end()
        return result


@pytest.fixture
def user(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("XDG_CONFIG", "CARGO_", "PYENV_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    with ExitStack() as lifetime:
        yield User(tmp_path, monkeypatch, lifetime)


class Echo(http.server.BaseHTTPRequestHandler):
    """Answers with the request's target and body. It also stands in for the user's own proxy."""

    def do_GET(self):
        self.server.requests.append((self.requestline, dict(self.headers)))
        body = self.path.encode() + self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *words):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo) as web:
        web.requests, web.port = [], web.server_port
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield web
        web.shutdown()
