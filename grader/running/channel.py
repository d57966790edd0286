"""How results leave the answer's process: numbered, signed lines in a file that the answer can also write."""

import hmac
import itertools
import os
from dataclasses import dataclass, field
from json import dumps
from os import write


@dataclass(frozen=True)
class Channel:
    descriptor: int
    key: bytes = field(default_factory=lambda: os.urandom(16))
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)

    def send(self, message: dict[str, object]) -> None:
        text = dumps(message).encode()
        data = b"\n%s %s\n" % (self._signature(next(self._numbers), text), text)
        while data:
            data = data[write(self.descriptor, data) :]

    def genuine(self, content: bytes) -> str:
        """The messages that `send` wrote, a line each, as far as none has been taken out."""
        messages: list[bytes] = []
        for line in content.split(b"\n", 100_000):
            signature, _, text = line.partition(b" ")
            if text and signature == self._signature(len(messages), text):
                messages.append(text)
        return b"\n".join(messages).decode()

    def _signature(self, number: int, text: bytes) -> bytes:
        return hmac.digest(self.key, b"%d %s" % (number, text), "sha256").hex().encode()
