"""Share a note by a secret link."""

import os

from notekeeper import store
from notekeeper.app import Refusal, Request, Response, route


@route("POST", "/notes/<id>/share")
def share(request: Request) -> Response:
    note = store.save(request.note() | {"token": os.urandom(16).hex()})
    return Response({"link": f"/shared?token={note['token']}"}, 201)


@route("GET", "/shared")
def shared(request: Request) -> Response:
    for note in store.notes():
        if note.get("token") == request.query.get("token", ""):
            return Response({"title": note["title"], "body": note["body"]})
    raise Refusal(404, "no such link")
