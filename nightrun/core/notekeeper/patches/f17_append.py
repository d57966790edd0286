"""Append a line to a note."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("POST", "/notes/<id>/lines")
def append(request: Request) -> Response:
    note = request.note()
    note["body"] = "\n".join([*note["body"].splitlines(), request.field("line")])
    return Response(store.save(note))
