"""Lets code in a sandbox call a model, over a Unix socket. The API key and the budget stay outside."""

import contextlib
import json
import pickle
import socket
import socketserver
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from nightrun.core.types import ModelError, Stop
from nightrun.real.providers.chat import Completion, PromptTooLong, Provider, Request


@dataclass(frozen=True)
class RelayedProvider:
    """The provider that code inside the sandbox uses. It sends each request to the relay's socket."""

    address: Path

    def complete(self, request: Request) -> Completion:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.connect(str(self.address))
            connection.sendall(json.dumps(asdict(request)).encode() + b"\n")
            answer: Completion | Exception = pickle.load(replies)
        if isinstance(answer, Exception):
            raise answer
        return answer


@contextlib.contextmanager
def relaying(address: Path, provider: Provider) -> Iterator[None]:
    """Forward each request that arrives at `address` to `provider`, until the block ends."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            # Requests use JSON because they come from the sandbox. Unpickling could run the sender's code.
            request = TypeAdapter(Request).validate_python(json.loads(self.rfile.readline()))
            answer: Completion | Exception
            try:
                answer = provider.complete(request)
            except (ModelError, PromptTooLong, Stop) as error:
                answer = error
            with contextlib.suppress(BrokenPipeError):  # the other side has stopped waiting
                self.wfile.write(pickle.dumps(answer))

    with socketserver.ThreadingUnixStreamServer(str(address), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
