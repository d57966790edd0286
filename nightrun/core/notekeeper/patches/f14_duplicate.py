"""Duplicate a note."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("POST", "/notes/<id>/copy")
def duplicate(request: Request) -> Response:
    note = request.note()
    copy = {"title": f"{note['title']} (copy)", "body": note["body"], "tags": note["tags"]}
    return Response(store.save(copy), 201)
