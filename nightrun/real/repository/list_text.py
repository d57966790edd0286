"""Writing ids and flags into a feature list's own text, so that its shape and layout stay the user's."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from ...disk.checklist import Entries

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,:]*")


class ListText:
    def __init__(self, text: str, wrapper: str | None, entries: Entries) -> None:
        """`text` is known to be valid, and to hold `entries`, under the key `wrapper` if it has one."""
        start = len(text) - len(text.lstrip())
        if wrapper is not None:
            start = _members(text, start)[wrapper][0]
        self._ids = [entry["id"] for entry in entries]
        self._pieces = [""]  # the text before the first flag, between the flags, and after the last
        done = 0
        for name, (_, begin, end) in zip(self._ids, _values(text, start), strict=True):
            before, _, after = _prepared(text[begin:end], name).partition("\0")
            self._pieces[-1] += text[done:begin] + before
            self._pieces.append(after)
            done = end
        self._pieces[-1] += text[done:]

    def with_flags(self, passing: Collection[str]) -> bytes:
        flags = [*("true" if name in passing else "false" for name in self._ids), ""]
        text = "".join(piece + flag for piece, flag in zip(self._pieces, flags, strict=True))
        return text.encode(errors="backslashreplace")


def _prepared(entry: str, name: str) -> str:
    """An entry's text with its id, and a NUL for its flag. New keys go first, laid out like the first."""
    written = json.loads(entry, strict=False)
    values = {"passes": "\0"}
    if not str("" if written.get("id") is None else written["id"]).strip():
        values["id"] = json.dumps(name)
    if "\r\n" in (written.get("check") or ""):  # as it is run, so that anyone can run it
        values["check"] = json.dumps(written["check"].replace("\r\n", "\n"), ensure_ascii=False)
    gap = entry[1 : entry.index('"')]
    for key, value in values.items():
        if key in written:
            begin, end = _members(entry.replace("\0", "0"), 0)[key]
            entry = entry[:begin] + value + entry[end:]
        else:
            entry = f'{{{gap}"{key}": {value},{"" if gap else " "}{entry[1:]}'
    return entry


def _members(text: str, start: int) -> dict[str, tuple[int, int]]:
    """Where each value lies in the object that opens at `start`."""
    found = list(_values(text, start))
    return {key: (begin, end) for (key, _, _), (_, begin, end) in zip(found[::2], found[1::2], strict=True)}


def _values(text: str, start: int) -> Iterator[tuple[Any, int, int]]:
    """Each item, key or value inside the bracket at `start`, with where it begins and ends."""
    end = start + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end(), end
