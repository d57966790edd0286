"""Fitting the texts of a long night into one page.

A context repeats most of the one before it. So the events are taken in batches, and a batch stores each of
its lines once, with every text as a list of line numbers. That is then compressed. `unpack` in reader.js
reverses it.

If the result is still too large, the oldest contexts are left out. When only the newest contexts remain, the
oldest replies go too. Every event keeps its headline and its short texts.
"""

import base64
import json
import operator
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .timeline import Tone

LIMIT = 19_000_000  # bytes of packed text, so that the page stays under 20 MB
_MOST_GROWTH = 8  # the browser holds it all unpacked, which may take this many times the limit
_BATCH = 4_000_000  # characters
_NEWEST = 2  # batches whose contexts are worth more than old replies, since they show how the night ended
_SHORT = 200  # characters. A text of up to this length is stored with its event's headline


@dataclass(frozen=True)
class Item:
    """One event, as reader.js shows it."""

    kind: str
    step: int
    time: float | None
    label: str
    text: str
    tone: Tone
    parts: list[tuple[str, str]]  # titled texts. A step's first is its context, and a window's its opening


@dataclass(frozen=True)
class PackedLog:
    headlines: str
    batches: list[list[str]]  # for each, its replies and then its contexts, if those were kept
    contexts_left_out: int  # up to this step, or 0
    replies_left_out: int


@dataclass(frozen=True)
class _Packed:
    data: str
    cost: int  # how much of the limit it takes


@dataclass(frozen=True)
class _Layer:
    """The replies or the contexts of one batch. The contexts also refer to lines of the replies."""

    batch: int
    last_step: int
    packed: _Packed


_Text = tuple[int, int, str]  # the event's place in the log, the part's place in the event, and the text


def pack(items: Iterable[Item], limit: int = LIMIT) -> PackedLog:
    """Pack the items into about `limit` bytes. It holds only one batch of them at a time."""
    headlines: list[dict[str, Any]] = []
    replies, contexts = _Kept(), _Kept()

    for number, batch in enumerate(_batches(items)):
        texts: dict[_Kept, list[_Text]] = {replies: [], contexts: []}
        for item in batch:
            for place, (_, text) in enumerate(item.parts):
                if len(text) > _SHORT:
                    is_context = place == 0 and item.kind in ("step", "window")
                    texts[contexts if is_context else replies].append((len(headlines), place, text))
            parts = [(title, text if len(text) <= _SHORT else None) for title, text in item.parts]
            headlines.append(vars(item) | {"parts": parts})
        lines: dict[str, int] = {}
        for kept, own in texts.items():
            if own:
                kept.add(_Layer(number, headlines[own[-1][0]]["step"], _pack_texts(own, lines)))
        _make_room(replies, contexts, limit)

    index = _compress(headlines)
    _make_room(replies, contexts, limit - index.cost)
    batches: dict[int, list[str]] = {}
    for layer in (*replies.layers, *contexts.layers):
        batches.setdefault(layer.batch, []).append(layer.packed.data)
    return PackedLog(index.data, list(batches.values()), contexts.dropped_up_to, replies.dropped_up_to)


class _Kept:
    """The layers of one kind that are still in the page, oldest first."""

    def __init__(self) -> None:
        self.layers: deque[_Layer] = deque()
        self.cost = 0
        self.dropped_up_to = 0  # a step

    def add(self, layer: _Layer) -> None:
        self.layers.append(layer)
        self.cost += layer.packed.cost

    def drop_oldest(self) -> None:
        layer = self.layers.popleft()
        self.cost -= layer.packed.cost
        self.dropped_up_to = layer.last_step


def _make_room(replies: _Kept, contexts: _Kept, room: int) -> None:
    """Drop the layers that are worth least, until the others fit."""
    while (replies.layers or contexts.layers) and replies.cost + contexts.cost > room:
        # A batch's contexts need its replies' lines, so the contexts are dropped first.
        has_older_replies = replies.layers and (
            not contexts.layers or replies.layers[0].batch < contexts.layers[0].batch
        )
        if has_older_replies and len(contexts.layers) <= _NEWEST:
            replies.drop_oldest()
        else:
            contexts.drop_oldest()


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += sum(len(text) for _, text in item.parts)
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _pack_texts(texts: list[_Text], lines: dict[str, int]) -> _Packed:
    """Pack the texts as line numbers. Lines that are not yet in `lines` are added to it, and packed too."""
    known = len(lines)
    numbered = []
    for event, place, text in texts:
        numbers = [lines.setdefault(line, len(lines)) for line in text.split("\n")]
        # Each number is stored as its distance from the one before. Most are 1, which compresses well.
        numbered.append((event, place, list(map(operator.sub, numbers, [0, *numbers]))))
    return _compress({"lines": list(lines)[known:], "texts": numbered})


def _compress(document: object) -> _Packed:
    # Half of a surrogate pair cannot be UTF-8. Its replacement here is also its escape in JSON.
    plain = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    data = base64.b64encode(zlib.compress(plain, level=4)).decode()
    return _Packed(data, max(len(data), len(plain) // _MOST_GROWTH))
