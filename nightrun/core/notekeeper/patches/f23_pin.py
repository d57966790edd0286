"""Pin a note to the top of the list."""

from notekeeper import store
from notekeeper.app import SORT, Request, Response, list_step, route


@route("PUT", "/notes/<id>/pin")
@route("DELETE", "/notes/<id>/pin")
def pin(request: Request) -> Response:
    return Response(store.save(request.note() | {"pinned": request.method == "PUT"}))


@list_step(SORT)
def pinned_first(request: Request, notes: list[dict]) -> list[dict]:
    return sorted(notes, key=lambda note: not note.get("pinned"))
