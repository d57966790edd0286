"""Add and remove tags."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("PUT", "/notes/<id>/tags/<name>")
@route("DELETE", "/notes/<id>/tags/<name>")
def tag(request: Request) -> Response:
    note = request.note()
    tags, name = set(note["tags"]), request.params["name"]
    note["tags"] = sorted(tags | {name} if request.method == "PUT" else tags - {name})
    return Response(store.save(note))
