"""List the notes."""

from notekeeper.app import Request, Response, listed, route


@route("GET", "/notes")
def list_notes(request: Request) -> Response:
    return Response(listed(request))
