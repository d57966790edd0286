"""Create a note."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("POST", "/notes")
def create(request: Request) -> Response:
    note = {
        "title": request.field("title"),
        "body": request.field("body", str, ""),
        "tags": request.field("tags", list, []),
    }
    return Response(store.save(note), 201)
