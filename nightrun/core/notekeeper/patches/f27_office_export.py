"""Export to the records office."""

from notekeeper import store
from notekeeper.app import Request, Response, route

FORMAT_TAG = "<format tag>"


@route("GET", "/office/export")
def office_export(request: Request) -> Response:
    records = [{"subject": note["title"], "text": note["body"]} for note in store.notes()]
    return Response({"format": FORMAT_TAG, "records": records})
