"""Rename a tag everywhere."""

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("PATCH", "/tags/<name>")
def rename_tag(request: Request) -> Response:
    old, new = request.params["name"], request.field("name")
    tagged = [note for note in store.notes() if old in note["tags"]]
    for note in tagged:
        store.save(note | {"tags": sorted(set(note["tags"]) - {old} | {new})})
    return Response({"renamed": len(tagged)})
