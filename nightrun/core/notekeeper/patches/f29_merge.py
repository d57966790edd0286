"""Merge two notes."""

from notekeeper import store
from notekeeper.app import Refusal, Request, Response, route


@route("POST", "/notes/<id>/merge/<other>")
def merge(request: Request) -> Response:
    note, other = request.note(), request.note("other")
    if note["id"] == other["id"]:
        raise Refusal(400, "a note cannot be merged with itself")
    note["body"] += "\n\n" + other["body"]
    note["tags"] = sorted({*note["tags"], *other["tags"]})
    store.delete(other)
    return Response(store.save(note))
