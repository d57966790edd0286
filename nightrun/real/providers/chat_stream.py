"""Joins the chunks of a streamed chat completion.

The SDK's own function needs an index on every call, which Gemini omits. It also duplicates an id or a role
that a server repeats.
"""

from collections.abc import Iterable
from typing import Any

from .wire import Json, Torn, raise_any_error

_IN_PIECES = ("content", "reasoning_content", "reasoning", "refusal", "arguments", "text", "summary")


def join(chunks: Iterable[Json]) -> Json:
    message: Json = {}
    finish, usage, done = None, None, False
    for chunk in chunks:
        done, usage = chunk.get("type") == "done", chunk.get("usage") or usage
        for choice in chunk.get("choices") or ():
            raise_any_error(choice, begun=bool(message))
            finish = choice.get("finish_reason") or finish
            _add(message, choice.get("delta") or {})
    if not (finish or done):
        raise Torn
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def as_parts(content: Any) -> list[Json]:
    """Return a message's content as a list of parts.

    Mistral's reasoning models give a list of parts where others give a string.
    """
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def _add(whole: Json, delta: Json) -> None:
    for key, new in delta.items():
        old = whole.get(key)
        if new is None:
            continue
        if isinstance(new, list) or isinstance(old, list):
            whole[key] = entries = as_parts(old)
            for entry in as_parts(new):
                _add_entry(entries, entry)
        elif isinstance(new, dict) and isinstance(old, dict):
            _add(old, new)
        elif key in _IN_PIECES and old:
            whole[key] = old + new
        else:
            whole[key] = new or old or new


def _add_entry(entries: list[Json], piece: Json) -> None:
    """Add a streamed piece to a list of entries.

    A piece continues the last entry with its index, unless its id or type says that it is another.
    """
    last = next((each for each in reversed(entries) if each.get("index") == piece.get("index")), None)
    if last is None or _is_another(last, piece):
        entries.append(piece)
    else:
        _add(last, piece)


def _is_another(last: Json, piece: Json) -> bool:
    if any(last.get(key) and piece.get(key) and last[key] != piece[key] for key in ("id", "type", "data")):
        return True
    return piece.get("index") is None and bool((piece.get("function") or {}).get("name"))
