"""Delete a note."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("DELETE", "/notes/<id>")
def delete(request: Request) -> Response:
    store.delete(request.note())
    return Response(status=204)
