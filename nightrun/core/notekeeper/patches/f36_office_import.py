"""Import from the records office."""

from notekeeper import store
from notekeeper.app import Refusal, Request, Response, route

FORMAT_TAG = "<format tag>"


@route("POST", "/office/import")
def office_import(request: Request) -> Response:
    if request.field("format") != FORMAT_TAG:
        raise Refusal(422, "unknown format tag")
    records = request.field("records", list)
    for record in records:
        if not isinstance(record, dict):
            raise Refusal(400, "a record has a subject and a text")
        store.save({"title": record.get("subject"), "body": record.get("text")})
    return Response({"imported": len(records)}, 201)
