"""What a check is written with: an HTTP client and `expect`.

A failure's message goes back to the model, so it holds nothing that differs between two runs.
"""

import contextlib
import io
import json
import socket
import string
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ..types import CheckFailed

_LONGEST_LINE = 65536


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise CheckFailed(f"{what}: expected {wanted!r}, got {got!r}")


@dataclass(frozen=True)
class Answer:
    request: str
    status: int
    headers: Mapping[str, str]  # by name, in lower case
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError:
            raise CheckFailed(f"{self.request}: expected JSON, got something else") from None


class Client:
    """One kept-alive connection to a loopback port. No proxy setting can capture it.

    It speaks only as much HTTP as notekeeper does. A night sends thousands of requests, and
    `http.client` takes as long over each as the service.
    """

    def __init__(self, port: int, timeout: float) -> None:
        self._port = port
        self._timeout = timeout
        self._stream: io.BufferedIOBase | None = None

    def send(
        self,
        request: str,
        body: object = None,
        *,
        status: int | None = 200,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        """Send a request such as "GET /notes" and expect `status`, or any status if it is None."""
        method, target = request.split(" ", 1)
        name = request.partition("?")[0]  # a query may hold a random token
        if not isinstance(body, bytes):
            body = b"" if body is None else json.dumps(body).encode()
        fields = {"Host": "127.0.0.1", "Content-Length": len(body), **(headers or {})}
        head = f"{method} {quote(target, safe=string.punctuation)} HTTP/1.1\r\n"
        head += "".join(f"{field}: {value}\r\n" for field, value in fields.items())
        try:
            stream = self._stream = self._stream or self._connect()
            stream.write(f"{head}\r\n".encode() + body)
            stream.flush()
            answer = _read_answer(name, stream)
        except (OSError, ValueError) as error:
            self.close()
            came = "none in time" if isinstance(error, TimeoutError) else "a broken connection"
            raise CheckFailed(f"{name}: expected an answer, got {came}") from None
        if status is not None and answer.status != status:
            raise CheckFailed(f"{name}: expected status {status}, got {answer.status}")
        return answer

    def get(self, path: str) -> Any:
        return self.send(f"GET {path}").json

    def add(self, title: str, body: str = "", *tags: str) -> str:
        """Create a note and return its path."""
        note = self.send("POST /notes", {"title": title, "body": body, "tags": tags}, status=201).json
        return f"/notes/{note['id']}"

    def titles(self, path: str = "/notes") -> list[str]:
        return [note["title"] for note in self.get(path)]

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            with contextlib.suppress(OSError):  # it tries again to send what it could not
                stream.close()

    def _connect(self) -> io.BufferedIOBase:
        with socket.create_connection(("127.0.0.1", self._port), self._timeout) as connection:
            return connection.makefile("rwb")  # which keeps the connection open until it is closed too


def _read_answer(request: str, stream: io.BufferedIOBase) -> Answer:
    """Read one HTTP response. Raises ValueError if it is cut short, or is not as notekeeper writes one."""
    _version, status, *_ = stream.readline(_LONGEST_LINE).split()
    headers = {}
    while line := stream.readline(_LONGEST_LINE).decode("latin-1").strip():
        name, value = line.split(":", 1)
        headers[name.lower()] = value.strip()
    length = int(headers.get("content-length", ""))
    body = stream.read(length)
    if len(body) != length:
        raise ValueError("the body was cut short")
    return Answer(request, int(status), headers, body)
