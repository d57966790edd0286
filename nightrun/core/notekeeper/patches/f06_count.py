"""Count the notes."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("GET", "/notes/count")
def count(request: Request) -> Response:
    return Response({"count": len(store.notes())})
