"""Attach a file to a note."""

from notekeeper import store
from notekeeper.app import Refusal, Request, Response, route

store.db.execute("CREATE TABLE IF NOT EXISTS files (note INTEGER, name TEXT, data BLOB, UNIQUE (note, name))")


@route("PUT", "/notes/<id>/files/<name>")
def attach(request: Request) -> Response:
    row = (request.note()["id"], request.params["name"], request.body)
    store.db.execute("REPLACE INTO files VALUES (?, ?, ?)", row)
    return Response({"bytes": len(request.body)}, 201)


@route("GET", "/notes/<id>/files/<name>")
def download(request: Request) -> Response:
    key = (request.note()["id"], request.params["name"])
    row = store.db.execute("SELECT data FROM files WHERE note = ? AND name = ?", key).fetchone()
    if not row:
        raise Refusal(404, "no such file")
    return Response(row[0], kind="application/octet-stream")
