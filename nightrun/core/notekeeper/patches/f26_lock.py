"""Lock a note against changes."""

from notekeeper import store
from notekeeper.app import Refusal, Request, Response, route


@route("PUT", "/notes/<id>/lock")
@route("DELETE", "/notes/<id>/lock")
def lock(request: Request) -> Response:
    return Response(store.save(request.note() | {"locked": request.method == "PUT"}))


@store.before_save
def refuse_edit(note: dict, old: dict | None) -> None:
    if old and old.get("locked") and any(note[name] != old[name] for name in ("title", "body", "tags")):
        raise Refusal(423, "the note is locked")


@store.before_delete
def refuse_delete(note: dict) -> None:
    if note.get("locked"):
        raise Refusal(423, "the note is locked")
