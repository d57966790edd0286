"""Serve notes on a free loopback port. The port goes to standard output, the log to standard error."""

import os
import sys
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, unquote

from notekeeper import app, store

one_at_a_time = threading.Lock()  # every connection shares one database connection


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    # Each response leaves at once and in one piece.
    disable_nagle_algorithm = True
    wbufsize = -1

    def respond(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal():
            return self.send_error(400, "Content-Length must be a number")
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(length))
        request = app.Request(self.command, unquote(path), dict(parse_qsl(query)), headers, body)
        with one_at_a_time:
            response = app.answer(request)
            request.log(f"{self.command} {path} {response.status}")
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond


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
