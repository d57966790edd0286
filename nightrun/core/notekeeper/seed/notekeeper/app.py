"""What a feature plugs into: routes, steps of the list, and hooks on responses."""

import json
import os
import sys
from collections.abc import Callable
from urllib.parse import unquote

from notekeeper import store

FILTER, SORT, PAGE = range(3)  # the stages that the list of notes goes through

_routes: list[tuple[str, list[str], Callable]] = []
_list_steps: list[tuple[int, Callable]] = []
_response_hooks: list[Callable] = []


class Refusal(Exception):
    """Raise `Refusal(status, reason)` to answer with an error and undo the request's changes."""


class Response:
    def __init__(self, content: object = b"", status: int = 200, kind: str = "application/json") -> None:
        """Text and bytes are sent as they are, anything else as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        self.body = content.encode() if isinstance(content, str) else content
        self.status = status
        self.headers = {"Content-Type": f"{kind}; charset=utf-8" if kind.startswith("text/") else kind}


class Request:
    def __init__(self, method: str, path: str, query: dict, headers: dict, body: bytes) -> None:
        self.method, self.path, self.query, self.headers, self.body = method, path, query, headers, body
        self.params: dict[str, str] = {}  # the <parts> of the route

    def field(self, name: str, kind: type = str, default: object = None):
        """One field of the JSON body. It is required unless it has a default."""
        try:
            value = json.loads(self.body).get(name, default)
        except (ValueError, AttributeError):
            raise Refusal(400, "the body must be a JSON object") from None
        if type(value) is not kind:
            raise Refusal(400, f"{name} must be of type {kind.__name__}")
        return value

    def note(self, param: str = "id") -> dict:
        """The note that the path names."""
        if note := store.find(int(self.params[param])):
            return note
        raise Refusal(404, "no such note")

    def log(self, line: str) -> None:
        sys.stderr.write(line + "\n")


@store.before_save
def _require_text(note: dict, old: dict | None) -> None:
    if not all(isinstance(text, str) for text in [note["title"], note["body"], *note["tags"]]):
        raise Refusal(400, "the title, the body and each tag must be text")


def route(method: str, path: str) -> Callable:
    """Register `handler(request)`. In the path, <id> and <other> match numbers and <name> any segment."""

    def register(handler: Callable) -> Callable:
        _routes.append((method, path.split("/"), handler))
        return handler

    return register


def list_step(stage: int) -> Callable:
    """Register `step(request, notes)`, which returns the notes to list."""

    def register(step: Callable) -> Callable:
        _list_steps.append((stage, step))
        _list_steps.sort(key=lambda entry: entry[0])
        return step

    return register


def after_request(hook: Callable) -> Callable:
    """Register `hook(request, response)`, which may change the response."""
    _response_hooks.append(hook)
    return hook


def listed(request: Request) -> list[dict]:
    notes = store.notes()
    for _, step in _list_steps:
        notes = step(request, notes)
    return notes


def answer(request: Request) -> Response:
    try:
        with store.db:
            response = _handler(request)(request)
            for hook in _response_hooks:
                hook(request, response)
            return response
    except Refusal as refusal:
        status, reason = refusal.args
        return Response({"error": reason}, status)
    except Exception as error:
        request.log(f"{type(error).__name__}: {error}")
        return Response({"error": "the server failed; see its log"}, 500)


def _handler(request: Request) -> Callable:
    segments = request.path.split("/")
    for method, pattern, handler in _routes:
        if method == request.method and len(pattern) == len(segments) and all(map(_fits, pattern, segments)):
            pairs = zip(pattern, segments, strict=True)
            request.params = {part[1:-1]: unquote(text) for part, text in pairs if part.startswith("<")}
            return handler
    raise Refusal(404, "no such route")


def _fits(part: str, segment: str) -> bool:
    if part in ("<id>", "<other>"):
        return segment.isdecimal() and len(segment) < 19  # SQLite's integers end there
    return segment != "" if part == "<name>" else segment == part


def load_features() -> None:
    """Run each file in features/ from its source, so that old bytecode can never stand in for it."""
    for name in sorted(os.listdir("features")):
        if name.endswith(".py"):
            path = f"features/{name}"
            try:
                with open(path, "rb") as source:
                    exec(compile(source.read(), path, "exec"), {"__name__": name.removesuffix(".py")})
            except (Exception, SystemExit) as error:
                sys.exit(f"{path}: {type(error).__name__}: {error}")
