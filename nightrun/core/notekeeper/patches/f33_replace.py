"""Find and replace in a note."""

from notekeeper import store
from notekeeper.app import Refusal, Request, Response, route


@route("POST", "/notes/<id>/replace")
def replace(request: Request) -> Response:
    note, old = request.note(), request.field("old")
    if not old:
        raise Refusal(400, "say what to replace")
    note["body"] = note["body"].replace(old, request.field("new"))
    return Response(store.save(note))
