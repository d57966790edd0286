"""Creates HTTP clients and validates their responses. The SDKs do not check a reply's format or size."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeVar

import httpx2
from pydantic import Field, TypeAdapter, ValidationError

from ...core.types import HarnessError
from .chat import LostReply
from .endpoints import Endpoint
from .failures import Failure

Json = dict[str, Any]
Client = TypeVar("Client", bound=httpx2.Client)

LONGEST_REPLY = 4_000_000  # bytes. It is also the limit for one line of a stream
LONGEST_STREAM = 100_000_000  # bytes. A stream wraps each token in a few hundred of them
_CONNECT_SECONDS = 30
_OPENING_EVENTS = 2  # a stream may send this many before the model has begun
# All that a server gets if it may not have a key. The SDKs take further headers from the environment.
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "user-agent", "content-type", "content-length"),
    *("anthropic-version", "x-stainless-raw-response"),  # the SDKs read the last one back themselves
}

_OBJECT = TypeAdapter(Json)
_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, lt=10**9)])


class Torn(LostReply):
    """The stream ended before the reply was complete."""

    def __init__(self, message: str = "The stream ended before the reply was complete.") -> None:
        super().__init__(message)  # it takes a message so that it can be pickled


def http_client(kind: Callable[..., Client], endpoint: Endpoint) -> Client:
    """Return a client for one server. It follows no redirect, since that could take the key elsewhere."""

    def drop_credentials(request: httpx2.Request) -> None:
        login = ["authorization"] if request.url.userinfo else []
        for name in set(request.headers) - {*_PLAIN_HEADERS, *login}:
            del request.headers[name]

    def limit_error(response: httpx2.Response) -> None:
        if not response.is_success:  # the SDKs would read an error of any length
            content = _read(response).decode(errors="replace")
            raise Failure(response.status_code, decoded(content), response.headers)

    hooks = {"request": [] if endpoint.key else [drop_credentials], "response": [limit_error]}
    is_local = endpoint.host in ("localhost", "127.0.0.1", "::1")  # which needs no proxy
    try:
        return kind(trust_env=not is_local, follow_redirects=False, event_hooks=hooks)
    except (ValueError, httpx2.InvalidURL) as error:
        names = " and ".join(sorted(name for name in os.environ if name.lower().endswith("_proxy")))
        raise HarnessError(
            f"The proxy settings cannot be used. Check {names or 'them'}: a proxy's address must start with "
            "http://, https://, socks5:// or socks5h://."
        ) from error


def timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))


def read_body(response: httpx2.Response, join: Callable[[Iterable[Json]], Json], seconds: float) -> Json:
    """Read the whole reply. `join` turns a stream into what the server would have sent without one."""
    kind, deadline = response.headers.get("content-type", ""), time.monotonic() + seconds
    if kind.startswith("text/event-stream"):
        events = httpx2.EventSource(response, max_event_size=LONGEST_REPLY)
        body = join(_parsed((event.data for event in events), deadline))
    elif kind.startswith("application/x-ndjson"):
        body = join(_parsed(_lines(response), deadline))
    else:  # a server may ignore `stream`
        body = _OBJECT.validate_python(json.loads(_read(response)))
    raise_any_error(body, begun=bool(body.get("output") or body.get("usage")))
    if len(json.dumps(body, ensure_ascii=False)) > LONGEST_REPLY:
        raise too_long()
    return _OBJECT.validate_python(_encodable(body))


def too_long(what: str = "reply, or one line of its stream,", limit: int = LONGEST_REPLY) -> LostReply:
    return LostReply(f"The server's {what} is longer than {limit // 10**6} MB, so nightrun discarded it.")


def raise_any_error(part: Json, begun: bool = False) -> None:
    """Raise Failure if the body holds an error.

    Once a server has sent its 200, it can report an error only in the body.
    """
    if part.get("error") or part.get("type") == "error":
        raise Failure(200, part.get("error") or part, {}, begun)


def tokens(usage: object, *path: str) -> int | None:
    """Return the token count at `path`, or None if it is missing or invalid."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    try:
        return _COUNT.validate_python(usage)
    except ValidationError:
        return None


def decoded(arguments: object) -> object:
    """Parse a call's arguments as JSON. If they are not JSON, return them unchanged."""
    try:
        return _encodable(json.loads(arguments or "{}")) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def _read(response: httpx2.Response) -> bytes:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > LONGEST_REPLY:
            raise too_long()
    return bytes(content)


def _lines(response: httpx2.Response) -> Iterator[str]:
    rest = ""
    for text in response.iter_text():
        *lines, rest = (rest + text).split("\n")
        yield from lines
        if len(rest) > LONGEST_REPLY:
            raise too_long()
    yield rest


def _parsed(events: Iterable[str], deadline: float) -> Iterator[Json]:
    size = 0
    for number, event in enumerate(events):
        if time.monotonic() > deadline:  # nobody is waiting any more, and each token costs
            raise Torn
        size += len(event)
        if size > LONGEST_STREAM:
            raise too_long("stream", LONGEST_STREAM)
        if event.strip() == "[DONE]":
            yield {"type": "done"}
            return
        if event.strip():
            data = _OBJECT.validate_python(json.loads(event))
            raise_any_error(data, begun=number > _OPENING_EVENTS)
            yield data


def _encodable(value: object) -> object:
    """Replace unpaired surrogates. JSON can encode them, but a file or a request cannot contain them."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
