"""Count the notes under each tag."""

from collections import Counter

from notekeeper import store
from notekeeper.app import Request, Response, route


@route("GET", "/tags")
def tag_counts(request: Request) -> Response:
    return Response(Counter(tag for note in store.notes() for tag in set(note["tags"])))
