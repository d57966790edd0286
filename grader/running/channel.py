"""Sends results out of the answer's process.

Each line is numbered and signed, because the answer can write to the same file.
"""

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

    def verified_messages(self, content: bytes) -> str:
        """Return the messages that `send` wrote, one per line. Stop at the first message that is missing."""
        messages: list[bytes] = []
        for line in content.split(b"\n", 100_000):
            signature, _, text = line.partition(b" ")
            if text and signature == self._signature(len(messages), text):
                messages.append(text)
        return b"\n".join(messages).decode()

    def _signature(self, number: int, text: bytes) -> bytes:
        return hmac.digest(self.key, b"%d %s" % (number, text), "sha256").hex().encode()
