"""Download a note as Markdown."""

from notekeeper.app import Request, Response, route


@route("GET", "/notes/<id>/markdown")
def markdown(request: Request) -> Response:
    note = request.note()
    return Response(f"# {note['title']}\n\n{note['body']}\n", kind="text/markdown")
