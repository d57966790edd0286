"""Edit a note."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("PATCH", "/notes/<id>")
def edit(request: Request) -> Response:
    note = request.note()
    for name, kind in [("title", str), ("body", str), ("tags", list)]:
        note[name] = request.field(name, kind, note[name])
    return Response(store.save(note))
