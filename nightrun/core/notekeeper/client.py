"""What a check is written with: an HTTP client and `expect`.

A failure's message goes back to the model, so it holds nothing that differs between two runs.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPMessage
from typing import Any

from ..types import CheckFailed


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise CheckFailed(f"{what}: expected {wanted!r}, got {got!r}")


@dataclass(frozen=True)
class Answer:
    request: str
    status: int
    headers: HTTPMessage
    body: bytes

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
    """One kept-alive connection to a loopback port. No proxy setting can capture it."""

    def __init__(self, port: int, timeout: float) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=timeout)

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
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            self._connection.request(method, target, data, headers or {})
            response = self._connection.getresponse()
            answer = Answer(name, response.status, response.headers, response.read())
        except (OSError, HTTPException) as error:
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
        self._connection.close()
