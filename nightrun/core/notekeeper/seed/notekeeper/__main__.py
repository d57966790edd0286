"""Serve notes on a free loopback port. The port goes to standard output, the log to standard error."""

import os
import sys
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qsl

from notekeeper import app, store

MAX_BODY = 10_000_000

one_at_a_time = threading.Lock()  # every connection shares one database connection


class Handler(StreamRequestHandler):
    """The little of HTTP/1.1 that notes need. Importing `http.server` would double the time to start."""

    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            while request := self.receive():
                with one_at_a_time:
                    response = app.answer(request)
                    request.log(f"{request.method} {request.path} {response.status}")
                self.send(response)
                if request.headers.get("connection", "").lower() == "close":
                    break
        except ValueError:
            self.send(app.Response({"error": "not a request that notekeeper can read"}, 400))
        except ConnectionError:
            pass  # the client has left

    def receive(self) -> app.Request | None:
        if not (first := self.line()):
            return None
        method, target, version = first.split()
        headers = {"connection": "close"} if version == "HTTP/1.0" else {}
        for line in iter(self.line, ""):
            name, value = line.split(":", 1)
            headers[name.lower()] = value.strip()
        length = int(headers.get("content-length", 0))
        if not 0 <= length <= MAX_BODY or "transfer-encoding" in headers:
            raise ValueError("a body needs a length within the limit")
        path, _, query = target.partition("?")
        return app.Request(method, path, dict(parse_qsl(query)), headers, self.rfile.read(length))

    def line(self) -> str:
        return self.rfile.readline(65536).decode("latin-1").strip()

    def send(self, response: app.Response) -> None:
        headers = response.headers | {"Content-Length": len(response.body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {response.status} \r\n{head}\r\n".encode() + response.body)


def main(database: str) -> None:
    announce, sys.stdout = sys.stdout, sys.stderr  # whatever a feature prints belongs in the log

    @app.route("GET", "/health")
    def health(request: app.Request) -> app.Response:
        return app.Response({"database": os.path.realpath(database)})

    store.connect(database)
    app.load_features()
    server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    print(server.server_address[1], file=announce, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("notekeeper: expected one argument, the database file")
    main(sys.argv[1])
