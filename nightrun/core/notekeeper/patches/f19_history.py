"""Keep a note's earlier versions."""

from notekeeper import store
from notekeeper.app import Request, Response, route

store.db.execute("CREATE TABLE IF NOT EXISTS history (note INTEGER, body TEXT)")


@store.before_save
def remember(note: dict, old: dict | None) -> None:
    if old and old["body"] != note["body"]:
        store.db.execute("INSERT INTO history VALUES (?, ?)", (old["id"], old["body"]))


@route("GET", "/notes/<id>/history")
def history(request: Request) -> Response:
    note = request.note()
    rows = store.db.execute("SELECT body FROM history WHERE note = ? ORDER BY rowid", (note["id"],))
    return Response([body for (body,) in rows])
