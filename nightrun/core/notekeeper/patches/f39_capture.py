"""Capture plain text as a note."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("POST", "/capture")
def capture(request: Request) -> Response:
    title, _, body = request.body.decode(errors="replace").strip().partition("\n")
    note = {"title": title.strip(), "body": body.strip(), "tags": ["inbox"]}
    return Response(store.save(note), 201)
