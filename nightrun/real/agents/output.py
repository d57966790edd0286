"""Records the agent's output as it arrives, for `nightrun log`. The event log keeps only a short excerpt."""

import contextlib
import json
import math
import re
import time
from collections.abc import Iterator
from pathlib import Path

from ...loop.printable import without_colour
from ...tools.keys import WITHHELD, Keys
from ...tools.runner import Watcher

OUTPUT_FILE = "output.jsonl"
OLDER_FILE = "output.old.jsonl"
FILE_LIMIT = 2_000_000  # bytes. Past it the file becomes the older one, and the one before that goes
_PAUSE = 0.2  # seconds between writes
_BURST = 1 << 17  # bytes kept of what comes in one pause, so that a flood costs little
_SECRET_LINE = 16  # characters, of a key that has several lines


@contextlib.contextmanager
def recording(home: Path, keys: Keys, feature_id: str) -> Iterator[Watcher]:
    """Yield a watcher that records the output of one call of the agent."""
    recorder = _Recorder(home, keys)
    recorder.write({"kind": "call", "feature": feature_id})
    try:
        yield recorder.take
    finally:
        recorder.flush(everything=True)


class _Recorder:
    """Writes output in whole lines only, so that no key is ever split between two writes."""

    def __init__(self, home: Path, keys: Keys) -> None:
        self._path = home / OUTPUT_FILE
        self._keys = keys
        pieces = (line for value in keys.values if "\n" in value for line in value.splitlines())
        self._pieces = [piece for piece in pieces if len(piece) >= _SECRET_LINE]
        self._held, self._dropped, self._written = bytearray(), 0, -math.inf

    def take(self, chunk: bytes) -> None:
        self._held += chunk
        self._dropped += max(len(self._held) - _BURST, 0)
        del self._held[:-_BURST]
        if time.monotonic() - self._written >= _PAUSE:
            self.flush()

    def flush(self, everything: bool = False) -> None:
        end = len(self._held) if everything else self._held.rfind(b"\n") + 1
        if not end:
            return
        content, notice = self._held[:end], ""
        if self._dropped:
            torn, _, content = content.partition(b"\n")  # it may begin with half of a key
            notice = f"[{self._dropped + len(torn):,} bytes left out]\n"
        del self._held[:end]
        self._dropped, self._written = 0, time.monotonic()
        text = self._keys.redact(without_colour(content.decode(errors="replace")))
        for piece in self._pieces:
            text = text.replace(piece, WITHHELD)
        # A progress bar draws one line many times over.
        lines = (line.rpartition("\r")[2] for line in re.split("\r?\n", text.rstrip("\r\n")))
        self.write({"kind": "output", "text": notice + "\n".join(lines)})

    def write(self, record: dict[str, str]) -> None:
        line = json.dumps({"time": round(time.time(), 3), **record}, ensure_ascii=False)
        with contextlib.suppress(OSError):  # it is only for watching, and not worth the call
            with self._path.open("ab") as file:
                file.write(f"{line}\n".encode(errors="replace"))
                full = file.tell() > FILE_LIMIT
            if full:
                self._path.replace(self._path.with_name(OLDER_FILE))
