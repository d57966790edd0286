"""Restore a deleted note."""

import json

from notekeeper import store
from notekeeper.app import Refusal, Request, Response, route

store.db.execute("CREATE TABLE IF NOT EXISTS trash (id INTEGER PRIMARY KEY, data TEXT)")


@store.before_delete
def keep(note: dict) -> None:
    store.db.execute("REPLACE INTO trash VALUES (?, ?)", (note["id"], json.dumps(note)))


@route("POST", "/trash/<id>/restore")
def restore(request: Request) -> Response:
    row = store.db.execute("SELECT data FROM trash WHERE id = ?", (request.params["id"],)).fetchone()
    if not row:
        raise Refusal(404, "not in the trash")
    note = json.loads(row[0])
    store.db.execute("DELETE FROM trash WHERE id = ?", (note["id"],))
    return Response(store.save(note))
