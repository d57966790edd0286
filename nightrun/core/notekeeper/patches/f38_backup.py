"""Download a backup of every note."""

import gzip
import json

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("GET", "/backup")
def backup(request: Request) -> Response:
    lines = "".join(json.dumps(note) + "\n" for note in store.notes())
    return Response(gzip.compress(lines.encode()), kind="application/gzip")
