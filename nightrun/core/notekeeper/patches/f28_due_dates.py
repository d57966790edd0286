"""Set due dates and list what is due."""

from datetime import date

from notekeeper import store
from notekeeper.app import FILTER, Refusal, Request, Response, list_step, route


def day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise Refusal(400, "write a date as YYYY-MM-DD") from None


@route("PUT", "/notes/<id>/due")
def set_due(request: Request) -> Response:
    return Response(store.save(request.note() | {"due": day(request.field("date"))}))


@list_step(FILTER)
def due_by(request: Request, notes: list[dict]) -> list[dict]:
    if "due" not in request.query:
        return notes
    last = day(request.query["due"])
    return [note for note in notes if "due" in note and note["due"] <= last]
