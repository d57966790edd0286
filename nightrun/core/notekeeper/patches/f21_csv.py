"""Export the notes as CSV."""

import csv
import io

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("GET", "/export.csv")
def export_csv(request: Request) -> Response:
    rows = [("title", "body"), *((note["title"], note["body"]) for note in store.notes())]
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return Response(out.getvalue(), kind="text/csv")
