"""Find the notes that link to a note."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("GET", "/notes/<id>/backlinks")
def backlinks(request: Request) -> Response:
    link = f"[[{request.note()['title']}]]"
    return Response([note for note in store.notes() if link in note["body"]])
