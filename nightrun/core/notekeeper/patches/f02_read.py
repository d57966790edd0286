"""Read a note."""

from notekeeper.app import Request, Response, route


@route("GET", "/notes/<id>")
def read(request: Request) -> Response:
    return Response(request.note())
