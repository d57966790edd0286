"""Archive a note."""

from notekeeper import store
from notekeeper.app import FILTER, Request, Response, list_step, route


@route("PUT", "/notes/<id>/archive")
@route("DELETE", "/notes/<id>/archive")
def archive(request: Request) -> Response:
    return Response(store.save(request.note() | {"archived": request.method == "PUT"}))


@list_step(FILTER)
def hide_archived(request: Request, notes: list[dict]) -> list[dict]:
    wanted = request.query.get("archived") == "yes"
    return [note for note in notes if note.get("archived", False) == wanted]
