"""What comes over the wire, streamed or not, as checked data. The SDKs check no reply's shape."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any

import httpx2
from pydantic import Field, TypeAdapter, ValidationError

from ...core.types import TransientError
from .failures import Failure

Json = dict[str, Any]

_OBJECT = TypeAdapter(Json)
_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, lt=10**9)])


class Torn(TransientError):
    def __init__(self) -> None:
        super().__init__("The stream ended before the reply did.")


def read_body(response: httpx2.Response, join: Callable[[Iterable[Json]], Json], seconds: float) -> Json:
    """Read the whole reply. `join` turns a stream into what the server would have sent without one."""
    if response.headers.get("content-type", "").startswith("text/event-stream"):
        body = join(_events(response, time.monotonic() + seconds))
    else:  # a server may ignore `stream`
        body = _OBJECT.validate_python(json.loads(response.read()))
    raise_any_error(body)
    return _OBJECT.validate_python(_encodable(body))


def raise_any_error(part: Json) -> None:
    """Raise Failure if the body holds an error.

    Once a server has sent its 200, it can report an error only in the body.
    """
    if part.get("error") or part.get("type") == "error":
        raise Failure(200, part.get("error") or part, {})


def tokens(usage: object, name: str) -> int | None:
    """Return a count, or None if there is no usable one. That is no reason to lose the reply."""
    try:
        return _COUNT.validate_python(usage.get(name)) if isinstance(usage, dict) else None
    except ValidationError:
        return None


def decoded(arguments: object) -> object:
    """Parse a call's arguments. What is not JSON stays as it is, and the model is told."""
    try:
        return _encodable(json.loads(arguments or "{}")) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def _events(response: httpx2.Response, deadline: float) -> Iterator[Json]:
    for event in httpx2.EventSource(response, max_event_size=None):
        if time.monotonic() > deadline:  # nobody is waiting any more, and each token costs
            raise Torn
        if event.data.strip() == "[DONE]":
            yield {"type": "done"}
            return
        if event.data.strip():
            raise_any_error(data := _OBJECT.validate_python(json.loads(event.data)))
            yield data


def _encodable(value: object) -> object:
    """Replace broken characters. JSON can spell half of a character, which no file or request can hold."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
